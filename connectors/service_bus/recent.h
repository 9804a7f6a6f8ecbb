/* The messages that were logged lately, as 64 bits of each one's id, so that a redelivery is known.
 *
 * It is a ring, stored in chunks so that a commit writes only the chunks that grew. A chunk's position has
 * the key [tag, place in the ring] and the value [number of the chunk since the first ever, mark...]. */
#ifndef WEIR_CONNECTORS_SERVICE_BUS_RECENT_H
#define WEIR_CONNECTORS_SERVICE_BUS_RECENT_H

#include "connectors/source.h"

enum {
    WEIR_RECENT_CHUNK_SIZE = 64,
    WEIR_RECENT_CHUNK_COUNT = 128,
    WEIR_RECENT_SIZE = WEIR_RECENT_CHUNK_SIZE * WEIR_RECENT_CHUNK_COUNT,
};

/* Zeroed, it is empty. Marks are numbered from 1 as they come, and 0 is none. */
struct weir_recent {
    char tag;
    uint64_t count, saved_count;
    uint64_t marks[WEIR_RECENT_SIZE];
    /* Marks with the same low bits are chained, newest first. A chain ends where the ring has moved on. */
    uint64_t newest[WEIR_RECENT_SIZE / 4], older[WEIR_RECENT_SIZE];
};

uint64_t weir_recent_mark(struct weir_id id);

/* Loads the positions that have `tag`. */
enum weir_status weir_recent_load(struct weir_recent *recent, char tag, const struct weir_source_link *link,
                                  struct weir_error *err);
bool weir_recent_has(const struct weir_recent *recent, uint64_t mark);
void weir_recent_add(struct weir_recent *recent, uint64_t mark);

/* Adds those of the last `count` marks of `from` that `recent` lacks. */
void weir_recent_add_last(struct weir_recent *recent, const struct weir_recent *from, uint64_t count);

/* Has what was added since the last call committed with the inbox. */
void weir_recent_save(struct weir_recent *recent, struct weir_inbox *inbox);

#endif
