/* Checks every byte that a store depends on, and says which offsets each piece of damage affects. */
#ifndef WEIR_STORAGE_VERIFICATION_H
#define WEIR_STORAGE_VERIFICATION_H

#include "storage/manifest.h"

struct weir_finding {
    const char *part;    /* "file", "manifest", "log", "rejects", "checkpoint" or "freeList" */
    uint64_t first, end; /* offsets; equal if no record is affected */
    struct weir_text detail;
    uint64_t faults; /* neighbouring ones share a finding, and `detail` is the first's */
};

struct weir_verification {
    /* Optional. It is called while a snapshot is held, so it must not wait. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;

    /* Results. */
    struct weir_finding *findings;
    size_t finding_count;
    uint64_t log_start, log_end, checkpoints, bytes;
    bool has_watermark;
    struct weir_arena arena; /* holds the findings; the caller frees it */
};

/* Works on a running store, which this process must not have open. Damage is a finding, not a failure. */
enum weir_status weir_verify(const char *folder, struct weir_verification *result, struct weir_error *err);

#endif
