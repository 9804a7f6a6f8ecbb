/* What the files behind scope.h share. */
#ifndef WEIR_CORE_RULES_SCOPE_PARTS_H
#define WEIR_CORE_RULES_SCOPE_PARTS_H

#include "core/rules/scope.h"

enum {
    WEIR_RULE_QUOTED_BYTES_MAX = 200
};

struct weir_lookup {
    struct weir_text key, alias; /* the alias is the key where none was given */
    struct weir_inputs inputs;
    const struct weir_expression *expression; /* NULL: the first row matches */
    const struct weir_match *match;
};

struct weir_memory {
    struct weir_input input;
    struct weir_text identity; /* the same however the field is spelled. Checkpoints store it. */
};

struct weir_scope {
    struct weir_lookup *lookups;
    size_t lookup_count;
    struct weir_list keys;
    struct weir_memory *memories;
    size_t memory_count;
    bool reads_payload;
};

/* A copy in `arena`; NULL if there is none yet. */
const struct weir_json *weir_last_values_get(const struct weir_last_values *last, size_t memory,
                                             struct weir_arena *arena);

/* `json` is the value as text. False if it was already so. */
bool weir_last_values_set(struct weir_last_values *last, const struct weir_scope *scope, size_t memory,
                          struct weir_text json);

#endif
