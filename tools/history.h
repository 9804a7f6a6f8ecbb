/* What the commands that look into the past share. */
#ifndef WEIR_TOOLS_HISTORY_H
#define WEIR_TOOLS_HISTORY_H

#include "storage/recovery.h"

/* Offsets from `start` up to, and without, `end`. */
struct weir_range {
    uint64_t start, end;
};

/* Reads the flags --from and --to, or --at as `to`. Each is an offset or a time, or NULL for that end of the
 * kept log, and both ends are included. WEIR_CONFIG if one cannot be read; WEIR_EXPIRED if it is no longer
 * kept. */
enum weir_status weir_history_range(struct weir_store *store, const struct weir_manifest *manifest,
                                    const char *from, const char *to, struct weir_range *range,
                                    struct weir_error *err);

/* weir_recover, showing progress and reporting a damaged checkpoint that it passed over. */
enum weir_status weir_history_recover(struct weir_store *store, const struct weir_manifest *manifest,
                                      uint64_t offset, struct weir_graph **graph, struct weir_error *err);

/* Finds the rejects that have been fed in again, so that they are shown as such and not retried twice. */
struct weir_retried;
enum weir_status weir_retried_find(struct weir_store *store, const struct weir_manifest *manifest,
                                   struct weir_retried **retried, struct weir_error *err);
/* Whether a RETRY record is about that offset, for that flow. */
bool weir_retried_has(const struct weir_retried *retried, uint64_t offset, struct weir_text flow);
void weir_retried_free(struct weir_retried *retried);

#endif
