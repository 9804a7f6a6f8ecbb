/* Pages of the store that were read through LMDB's map count as the process's resident memory. The kernel
 * takes them back when it needs to, but to whoever watches that figure they look like a leak the size of the
 * store. */
#ifndef WEIR_STORAGE_RESIDENT_H
#define WEIR_STORAGE_RESIDENT_H

#include "storage/store.h"

/* Unmaps them. They stay in the page cache, and readers notice nothing. Only for the writer's thread. */
void weir_resident_shed(struct weir_store *store);

#endif
