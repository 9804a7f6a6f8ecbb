/* The state at any kept offset: the nearest checkpoint, and a replay of the log after it. */
#ifndef WEIR_STORAGE_RECOVERY_H
#define WEIR_STORAGE_RECOVERY_H

#include "core/graph.h"
#include "storage/store.h"

struct weir_recovery {
    /* Optional: called now and then with how many of the records are replayed. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;

    /* Results. */
    struct weir_graph *graph; /* the caller closes it; NULL after a failure */
    size_t checkpoints;       /* how many of the manifest's there are up to the one that was loaded */
    uint64_t replayed;        /* records */
    struct weir_error damage; /* WEIR_OK, or what is wrong with a checkpoint that was passed over */
};

/* The state after every record below `offset`, which lies from the manifest's `log_start` to its `log_end`.
 */
enum weir_status weir_recover(struct weir_store *store, const struct weir_manifest *manifest, uint64_t offset,
                              struct weir_recovery *recovery, struct weir_error *err);

/* Loads one checkpoint into a new graph, which the caller closes whatever the result. */
enum weir_status weir_checkpoint_load(struct weir_store *store, const struct weir_checkpoint *checkpoint,
                                      struct weir_graph *graph, struct weir_error *err);

#endif
