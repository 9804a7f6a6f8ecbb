/* What a join holds for one key, and sets of those in order of both key and age. All but a walk takes
 * logarithmic time. */
#ifndef WEIR_CORE_JOINS_ENTRY_SET_H
#define WEIR_CORE_JOINS_ENTRY_SET_H

#include "core/item.h"

/* Keys sort by their members in this order. An absent id is empty. */
struct weir_join_key {
    int64_t sampled_ms; /* 0 where time is no part of the key */
    struct weir_text piece_id, run_id;
};

struct weir_join_entry {
    struct weir_join_key key;
    int64_t since_ms;         /* when it arrived, or was completed */
    uint64_t fingerprints[2]; /* of the payloads seen, by side; 0 for a side not yet seen */
    struct weir_item *held;   /* the message, while it is pending */
    struct weir_text members; /* of a temperature: what it adds to an output, as JSON */
    uint8_t side;             /* of `held` */
    char bytes[];
};

/* Zeroed, a set is empty. An entry's key and `since_ms` must not change while it is in one. */
struct weir_entry_set {
    void *by_key, *by_age;
    size_t count;
};

/* `entry` has a key that is not yet in the set. */
void weir_entry_set_add(struct weir_entry_set *set, struct weir_join_entry *entry);
void weir_entry_set_remove(struct weir_entry_set *set, const struct weir_join_entry *entry);

/* Each is NULL if there is none. The floor has the greatest key that is at most `key`. Of entries that are
 * equally old, the oldest is the one with the least key. */
struct weir_join_entry *weir_entry_set_find(const struct weir_entry_set *set,
                                            const struct weir_join_key *key);
struct weir_join_entry *weir_entry_set_floor(const struct weir_entry_set *set,
                                             const struct weir_join_key *key);
struct weir_join_entry *weir_entry_set_first(const struct weir_entry_set *set);
struct weir_join_entry *weir_entry_set_oldest(const struct weir_entry_set *set);

/* When the oldest entry has been there for `age_ms`; WEIR_NEVER if there is none. */
int64_t weir_entry_set_aged_ms(const struct weir_entry_set *set, int64_t age_ms);

/* Frees the entries too, and leaves the set unusable. */
void weir_entry_set_free(struct weir_entry_set *set);

/* Visits the items of a tsearch tree, such as `by_key`, in order. */
void weir_tree_each(const void *root, void (*visit)(void *context, const void *item), void *context);

#endif
