/* Logs a clock tick when a step's timer is due, and at no other time. Times here are on the steady clock.
 *
 * Where input brings its own times, no tick comes until that input has run dry. The machine's clock then
 * takes over. If it cannot, because those times are ahead of it or over a year behind, they are carried on
 * instead. */
#ifndef WEIR_TOOLS_ENGINE_TICKER_H
#define WEIR_TOOLS_ENGINE_TICKER_H

#include "tools/engine/journal.h"
#include "tools/engine/tally.h"

struct weir_ticker {
    int64_t input_ms; /* when input last waited, or the engine started */
    int64_t moved_ms; /* the same, or the last tick if that is later */
};

static inline void weir_ticker_note_input(struct weir_ticker *ticker, int64_t now_ms)
{
    ticker->input_ms = ticker->moved_ms = now_ms;
}

/* WEIR_NEVER if no timer is set. */
int64_t weir_ticker_due_ms(const struct weir_ticker *ticker, const struct weir_journal *journal,
                           int64_t now_ms);

/* Logs a tick if one is still due, which input that was staged meanwhile may have changed. */
void weir_ticker_stage(struct weir_ticker *ticker, struct weir_journal *journal, struct weir_tally *tally,
                       int64_t now_ms);

#endif
