#include "storage/resident.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "storage/database.h"

/* LMDB does not say where its map is. It is the read-only shared mapping of our file with our size. */
void weir_resident_shed(struct weir_store *store)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps == NULL)
        return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        void *start, *end;
        if (strstr(line, " r--s ") == NULL || strstr(line, "/" WEIR_DATA_FILE "\n") == NULL ||
            sscanf(line, "%p-%p", &start, &end) != 2)
            continue;
        size_t size = (size_t)((char *)end - (char *)start);
        if (size >= store->map_bytes && size - store->map_bytes < 1 << 16) /* rounded up to pages */
            madvise(start, size, MADV_DONTNEED);
    }
    free(line);
    fclose(maps);
}
