/* An output whose destination's topic could not be made leaves only a reject. This makes such outputs again,
 * by replaying the log so that a resend can address them anew. */
#ifndef WEIR_STORAGE_UNADDRESSED_H
#define WEIR_STORAGE_UNADDRESSED_H

#include "core/graph.h"
#include "storage/store.h"

struct weir_unaddressed {
    struct weir_graph *graph;
    struct weir_arena arena;
    struct weir_entry entry;
};

/* Loads the state before `offset` into a zeroed struct. Close it whatever the result. */
enum weir_status weir_unaddressed_open(struct weir_unaddressed *replay, struct weir_store *store,
                                       uint64_t offset, struct weir_error *err);
void weir_unaddressed_close(struct weir_unaddressed *replay);

/* Give it every entry from that offset on. Replaces `*entry` with a copy, valid until the next call, in which
 * the stored outputs are followed by those that were never addressed. */
enum weir_status weir_unaddressed_add(struct weir_unaddressed *replay, const struct weir_entry **entry,
                                      struct weir_error *err);

#endif
