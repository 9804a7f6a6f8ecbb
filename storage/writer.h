/* Collects a commit in memory and writes it as one transaction. One a store, used by one thread. */
#ifndef WEIR_STORAGE_WRITER_H
#define WEIR_STORAGE_WRITER_H

#include "core/graph.h"
#include "storage/block.h"
#include "storage/positions.h"

struct weir_writer {
    struct weir_store *store;
    /* As the next commit will leave it. Change it freely; a commit moves all that it points to. */
    struct weir_manifest manifest;
    struct weir_store_usage usage; /* as of the last commit */
    bool has_garbage;              /* the manifest has let go of more than the last commit could delete */
    /* Set-aside rejects past this many bytes are given up, oldest first. 0 for no limit. */
    uint64_t aside_bytes_max;
    bool has_trimmed_aside;
    /* Timer time. A record that left the clock alone is this young, and its reject must not expire early. */
    int64_t now_ms;

    /* Private. */
    struct weir_block_builder block, twin;
    struct weir_entry gap; /* a run of set-aside records that may yet grow */
    struct weir_buffer gap_reason;
    size_t gaps_in_a_row;
    int64_t latest_reject_ms;
    uint64_t shed_at_bytes;      /* of log and checkpoints ever written */
    struct weir_buffer finished; /* blocks, each after a struct finished_block */
    struct weir_positions positions;
    struct weir_arena arena;
    ZSTD_CCtx *zstd;
};

/* Close it whatever the result. That leaves the store open. */
enum weir_status weir_writer_open(struct weir_writer *writer, struct weir_store *store,
                                  struct weir_error *err);
void weir_writer_close(struct weir_writer *writer);

/* Adds an entry, whose offset must be the manifest's `log_end`. It keeps no pointer. With `set_aside` the
 * entry must be a reject that changed nothing, and can be given up before its neighbours are. */
void weir_writer_append(struct weir_writer *writer, const struct weir_entry *entry, bool set_aside);

/* An empty value deletes the position. */
void weir_writer_put_position(struct weir_writer *writer, struct weir_stored_position position);

/* Writes everything since the last commit, all or nothing, with a checkpoint of `graph` unless that is NULL,
 * and deletes some of what the manifest no longer lists. On WEIR_OK it survives a power cut, and only then
 * may a source acknowledge it. After anything else, it may or may not be there: reload. */
enum weir_status weir_writer_commit(struct weir_writer *writer, const struct weir_graph *graph,
                                    struct weir_error *err);

/* Forgets all that is not committed, and opens the database afresh. */
enum weir_status weir_writer_reload(struct weir_writer *writer, struct weir_error *err);

#endif
