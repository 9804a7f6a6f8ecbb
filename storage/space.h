/* Takes disk space ahead of need. LMDB needs free pages even to delete, so a store that met a full disk in
 * the middle of a commit might never get out again. */
#ifndef WEIR_STORAGE_SPACE_H
#define WEIR_STORAGE_SPACE_H

#include "storage/writer.h"

/* Makes sure of room for a commit of `bytes`, beyond a reserve that is left to commits that only move
 * cursors and delete. Call it with nothing staged. WEIR_FULL names the cause: the disk is full, or a stalled
 * reader would make the file outgrow `budget`. */
enum weir_status weir_space_reserve(struct weir_writer *writer, uint64_t bytes, uint64_t budget,
                                    struct weir_error *err);

#endif
