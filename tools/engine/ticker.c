#include "tools/engine/ticker.h"

enum {
    DRY_MS = 1000
};

/* Timer time if the input's own times had gone on; INT64_MIN if it brought none. */
static int64_t carried_on_ms(const struct weir_ticker *ticker, const struct weir_clock *clock, int64_t now_ms)
{
    return weir_clock_is_read_here(clock) ? INT64_MIN : clock->timer_ms + (now_ms - ticker->moved_ms);
}

int64_t weir_ticker_due_ms(const struct weir_ticker *ticker, const struct weir_journal *journal,
                           int64_t now_ms)
{
    const struct weir_clock *clock = &journal->writer.manifest.clock;
    int64_t timer_ms = weir_graph_due_ms(journal->graph);
    if (timer_ms == WEIR_NEVER)
        return WEIR_NEVER;
    int64_t machine_ms = weir_journal_now_ms(journal), carried_ms = carried_on_ms(ticker, clock, now_ms);
    int64_t due_ms = now_ms + (timer_ms - WEIR_MAX(machine_ms, carried_ms));
    return weir_clock_is_read_here(clock) ? due_ms : WEIR_MAX(due_ms, ticker->input_ms + DRY_MS);
}

void weir_ticker_stage(struct weir_ticker *ticker, struct weir_journal *journal, struct weir_tally *tally,
                       int64_t now_ms)
{
    const struct weir_clock *clock = &journal->writer.manifest.clock;
    if (weir_ticker_due_ms(ticker, journal, now_ms) > now_ms)
        return;
    struct weir_entry entry = {.record.kind = WEIR_RECORD_TICK};
    struct weir_outcome outcome;
    if (carried_on_ms(ticker, clock, now_ms) > weir_journal_now_ms(journal)) {
        struct weir_arrival arrival = {.record = entry.record, .has_time = true};
        arrival.record.wall_ms = clock->wall_ms + (now_ms - ticker->moved_ms);
        weir_journal_receive(journal, (struct weir_text){0}, &arrival, &entry, &outcome);
    } else {
        weir_journal_submit(journal, &entry, &outcome);
    }
    ticker->moved_ms = now_ms;
    weir_tally_add(tally, &entry, &outcome);
}
