/* The two halves of alignByTime: taking input, and releasing speeds. */
#ifndef WEIR_CORE_JOINS_ALIGN_H
#define WEIR_CORE_JOINS_ALIGN_H

#include "core/joins/join.h"

struct weir_align_config {
    struct weir_join_config join;
    int64_t lateness_ms, context_age_ms, future_skew_ms, temperatures_max;
};

static inline int64_t weir_align_watermark_ms(const struct weir_align_config *config,
                                              const struct weir_join_asset *asset)
{
    return asset->greatest_ms - config->lateness_ms;
}

/* When a release has something to send or refuse for this asset. */
int64_t weir_align_due_ms(const void *config, const struct weir_join_asset *asset);

/* Discards the temperatures that no speed can take any more, and arms the asset. */
void weir_align_settle(struct weir_step *step, struct weir_join_asset *asset);

/* Sends or refuses every speed that is due. `cause` is the message in hand, or NULL for a clock tick.
 * `in_hand` is that message's entry if it has just become pending. */
void weir_align_release(struct weir_step *step, const struct weir_item *cause,
                        const struct weir_join_entry *in_hand);

#endif
