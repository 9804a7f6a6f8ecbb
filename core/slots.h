/* What the hash tables in core share. */
#ifndef WEIR_CORE_SLOTS_H
#define WEIR_CORE_SLOTS_H

#include <stdint.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A seed that a publisher cannot know, and so cannot choose ids that pile up under. It comes from where the
 * system placed the heap and the stack. It may decide a table's layout, and never a result. */
static inline uint64_t weir_slots_seed(const void *slots)
{
    uintptr_t places[] = {(uintptr_t)slots, (uintptr_t)&slots};
    return XXH3_64bits(places, sizeof places);
}

/* The least power of two that is at least `needed`. */
static inline size_t weir_slots_count(size_t needed)
{
    size_t count = 16;
    while (count < needed)
        count *= 2;
    return count;
}

#endif
