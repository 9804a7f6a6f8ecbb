/* Ranges of sequences that were passed over and never counted, so that a reject fed in again can still be
 * counted, once. Zeroed, there are none. Past either limit the oldest range is forgotten. */
#ifndef WEIR_CORE_RUNNING_TOTAL_GAPS_H
#define WEIR_CORE_RUNNING_TOTAL_GAPS_H

#include "core/operator.h"

enum {
    WEIR_GAPS_PER_ASSET_MAX = 4096,
    WEIR_GAPS_MAX = 262144,
};

struct weir_gap {
    uint64_t first, last; /* both included */
    uint32_t asset;
    bool missed; /* it is part of missedSequences, unlike what lies below the asset's first reading */
};

/* Ranges are numbered from 1, and 0 ends a list. */
struct weir_gap_list {
    uint32_t first, last, count;
};

struct weir_gaps {
    struct weir_gap_node *nodes;
    size_t node_count, node_capacity;
    uint32_t unused; /* a chain of nodes to use again */
    struct weir_gap_list by_age;
    struct weir_gap_list *by_asset; /* each in the order of its sequences */
    size_t asset_count, asset_capacity;
};

/* The range must overlap no other of its asset. */
void weir_gaps_add(struct weir_gaps *gaps, struct weir_gap gap);

/* The range that holds `sequence`, or NULL. Valid until the next change. */
const struct weir_gap *weir_gaps_find(const struct weir_gaps *gaps, uint32_t asset, uint64_t sequence);

/* Takes `sequence` out of the range that was found for it. */
void weir_gaps_fill(struct weir_gaps *gaps, const struct weir_gap *gap, uint64_t sequence);

/* As for the retry memory. */
enum weir_status weir_gaps_save(const struct weir_gaps *gaps, unsigned row_kind, struct weir_rows *rows,
                                struct weir_error *err);
void weir_gaps_load(struct weir_gaps *gaps, struct weir_items *row, uint32_t asset_count);

void weir_gaps_free(struct weir_gaps *gaps);

#endif
