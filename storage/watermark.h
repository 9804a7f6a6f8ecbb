/* How far the store has got, in a small file outside LMDB. If LMDB's newest meta page is damaged it quietly
 * uses the one before, and a data file that is deleted or replaced leaves no trace in itself.
 *
 * The mark is written after each commit is durable, and never synced. So after a power cut it may be old,
 * torn, empty or absent, all of which are fine, but it is never ahead.
 *
 *   the fields below in the machine's byte order, then the XXH3 of them (8) */
#ifndef WEIR_STORAGE_WATERMARK_H
#define WEIR_STORAGE_WATERMARK_H

#include "storage/manifest.h"

#define WEIR_WATERMARK_FILE "data.mark"

struct weir_watermark {
    struct weir_id store_id;
    uint64_t commit, log_start, log_end;
    /* LMDB's number for that commit and a checksum of its accounts of pages, or 0 for both if unknown. */
    uint64_t transaction, accounts;
};

/* The mark of a store whose last commit wrote `manifest`. A copy of a store needs one of its own. */
struct weir_watermark weir_watermark_of(const struct weir_manifest *manifest);

/* False, and zeroed, if the folder has no whole mark. Beside a running writer, read it before the store. */
bool weir_watermark_read(const char *folder, struct weir_watermark *mark);

/* `fd` is the open file. False with errno if it failed. */
bool weir_watermark_write(int fd, const struct weir_watermark *mark);

/* WEIR_CORRUPT, naming what is lost, if the manifest is behind the mark or is another store's. */
enum weir_status weir_watermark_check(const struct weir_watermark *mark, const struct weir_manifest *manifest,
                                      struct weir_error *err);

#endif
