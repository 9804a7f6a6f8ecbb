#include "storage/recovery.h"

#include <inttypes.h>

#include "storage/blob.h"
#include "storage/block.h"
#include "storage/log.h"

enum {
    PROGRESS_EVERY = 16384
};

struct page_fetch {
    const struct weir_checkpoint *checkpoint;
    uint64_t number;
    struct weir_buffer stored;
    struct weir_manifest manifest;
};

static enum weir_status fetch_page(struct weir_txn *txn, void *context, struct weir_error *err)
{
    struct page_fetch *fetch = context;
    TRY(weir_txn_read_manifest(txn, &fetch->manifest, err));
    bool listed = false;
    for (size_t i = 0; i < fetch->manifest.checkpoint_count; i++)
        listed |= fetch->manifest.checkpoints[i].first_page == fetch->checkpoint->first_page;
    if (!listed)
        return weir_fail(err, WEIR_EXPIRED, "the checkpoint at offset %" PRIu64 " is no longer kept",
                         fetch->checkpoint->offset);

    uint64_t found = fetch->number;
    enum weir_status status = weir_blob_get(txn, WEIR_TABLE_CHECKPOINTS, &found, false, &fetch->stored, err);
    if (status == WEIR_END || (status == WEIR_OK && found != fetch->number))
        return weir_fail(err, WEIR_CORRUPT, "a page is missing");
    return status;
}

enum weir_status weir_checkpoint_load(struct weir_store *store, const struct weir_checkpoint *checkpoint,
                                      struct weir_graph *graph, struct weir_error *err)
{
    struct page_fetch fetch = {.checkpoint = checkpoint};
    struct weir_buffer page = {0};
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    WEIR_ASSERT(zstd != NULL);
    enum weir_status status = WEIR_OK;
    for (uint64_t i = 0; i < checkpoint->page_count && status == WEIR_OK; i++) {
        fetch.number = checkpoint->first_page + i;
        status = weir_database_read(store, fetch_page, &fetch, err);
        if (status == WEIR_OK && !weir_decompress(zstd, weir_buffer_text(&fetch.stored), &page))
            status = weir_fail(err, WEIR_CORRUPT, "a page cannot be decompressed");
        if (status == WEIR_OK)
            status = weir_graph_load(graph, weir_buffer_text(&page), err);
    }
    ZSTD_freeDCtx(zstd);
    weir_buffer_free(&page);
    weir_buffer_free(&fetch.stored);
    weir_manifest_free(&fetch.manifest);
    if (status == WEIR_CORRUPT)
        return weir_wrap(err, "the checkpoint at offset %" PRIu64 " is damaged", checkpoint->offset);
    return status;
}

/* Loads the latest usable checkpoint at or before `offset`, and says where the log takes over. */
static enum weir_status load_nearest(struct weir_store *store, const struct weir_manifest *manifest,
                                     uint64_t offset, struct weir_recovery *recovery, uint64_t *from,
                                     struct weir_error *err)
{
    enum weir_status status = WEIR_END;
    for (size_t i = manifest->checkpoint_count; i-- > 0;) {
        const struct weir_checkpoint *checkpoint = &manifest->checkpoints[i];
        if (checkpoint->offset > offset)
            continue;
        *from = checkpoint->offset;
        recovery->checkpoints = i + 1;
        status = weir_checkpoint_load(store, checkpoint, recovery->graph, err);
        if (status != WEIR_CORRUPT && status != WEIR_EXPIRED)
            return status;
        if (status == WEIR_CORRUPT && recovery->damage.status == WEIR_OK)
            recovery->damage = *err;
        weir_graph_close(recovery->graph);
        recovery->graph = weir_graph_open();
    }
    *from = 0;
    recovery->checkpoints = 0;
    if (manifest->log_start == 0)
        return WEIR_OK;
    if (status == WEIR_END)
        return weir_fail(err, WEIR_EXPIRED, "the state at offset %" PRIu64 " is no longer kept", offset);
    return status;
}

static enum weir_status replay(struct weir_store *store, uint64_t from, uint64_t end,
                               struct weir_recovery *recovery, struct weir_error *err)
{
    struct weir_log_reader *reader = weir_log_open(store, WEIR_LOG_STATE, from);
    struct weir_arena arena = {0};
    const struct weir_entry *stored;
    enum weir_status status;
    while ((status = weir_log_next(reader, end, &stored, err)) == WEIR_OK) {
        if (weir_record_is_bookkeeping(&stored->record))
            continue;
        struct weir_entry entry = {.record = stored->record};
        weir_arena_reset(&arena);
        if (weir_graph_step(recovery->graph, &entry, &arena, &(struct weir_outcome){0}, err) != WEIR_OK) {
            status = weir_fail(err, WEIR_FAILED, "cannot replay offset %" PRIu64 ": %s", entry.record.offset,
                               err->message);
            break;
        }
        if (++recovery->replayed % PROGRESS_EVERY == 0 && recovery->progress != NULL)
            recovery->progress(recovery->context, entry.record.offset - from, end - from);
    }
    weir_arena_free(&arena);
    weir_log_close(reader);
    return status == WEIR_END ? WEIR_OK : status;
}

enum weir_status weir_recover(struct weir_store *store, const struct weir_manifest *manifest, uint64_t offset,
                              struct weir_recovery *recovery, struct weir_error *err)
{
    WEIR_ASSERT(offset <= manifest->log_end);
    recovery->graph = weir_graph_open();
    recovery->replayed = 0;
    recovery->damage.status = WEIR_OK;
    uint64_t from;
    enum weir_status status = load_nearest(store, manifest, offset, recovery, &from, err);
    if (status == WEIR_OK)
        status = replay(store, from, offset, recovery, err);
    if (status != WEIR_OK) {
        weir_graph_close(recovery->graph);
        recovery->graph = NULL;
    }
    return status;
}
