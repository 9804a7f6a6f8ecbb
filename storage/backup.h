/* Copies a store that may be running.
 *
 * One long read transaction would be simpler, but it keeps the service from using freed pages again, for as
 * long as a slow destination takes. Blobs never change and arrive in key order, so they are copied a little
 * at a time, and the transaction that finds no more of them also takes the manifest and the positions. */
#ifndef WEIR_STORAGE_BACKUP_H
#define WEIR_STORAGE_BACKUP_H

#include "storage/backup_target.h"

/* `manifest`, zeroed or used, becomes the copy's. WEIR_CORRUPT if the store is damaged. After any failure,
 * nothing is left at or beside `destination`. */
enum weir_status weir_backup(struct weir_store *store, const char *destination,
                             weir_target_progress *progress, struct weir_manifest *manifest,
                             struct weir_error *err);

#endif
