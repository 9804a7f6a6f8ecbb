/* A data directory. One process writes it; any number read it, whether it is running, stopped or crashed.
 * No call leaves a read transaction open, since that would make the file grow. */
#ifndef WEIR_STORAGE_STORE_H
#define WEIR_STORAGE_STORE_H

#include "storage/manifest.h"

struct weir_store;

enum weir_store_mode {
    WEIR_STORE_READ,
    WEIR_STORE_WRITE,  /* WEIR_BUSY if another process is writing it */
    WEIR_STORE_CREATE, /* the same, and creates it if there is none */
};

enum weir_status weir_store_open(const char *folder, enum weir_store_mode mode, struct weir_store **store,
                                 struct weir_error *err);
void weir_store_close(struct weir_store *store);

bool weir_store_exists(const char *folder);

/* Whether `path` names one of the store's files, or would once the store is created. */
bool weir_store_owns(const char *folder, const char *path);

bool weir_store_was_created(const struct weir_store *store);

/* A new id from the system's random source. */
struct weir_id weir_id_random(void);

/* The latest committed manifest, into a zeroed or used one. Any thread may call it. */
enum weir_status weir_store_read_manifest(struct weir_store *store, struct weir_manifest *manifest,
                                          struct weir_error *err);

/* In bytes. */
struct weir_store_usage {
    uint64_t file, used; /* `used` is what counts against the budget */
    uint64_t log, rejects, checkpoints;
};
enum weir_status weir_store_usage(struct weir_store *store, struct weir_store_usage *usage,
                                  struct weir_error *err);

#endif
