/* A map works on a message in three passes. Each rule is expanded into instances, one for each run of keys
 * that its wildcard captures. They are evaluated from the last rule to the first, because a later instance
 * can cancel an earlier one, which must then not fail the message. What is left is written. */
#ifndef WEIR_CORE_RULES_MAP_H
#define WEIR_CORE_RULES_MAP_H

#include "core/rules/path_tree.h"
#include "core/rules/rule.h"

enum {
    WEIR_MAP_RULES_MAX = 10000,
    WEIR_MAP_GROWTH_BYTES_MAX = 16 << 20, /* by which an output may exceed its input */
    WEIR_MAP_REREAD_BYTES_MAX = 64 << 20, /* a rule's plain inputs, times its captures */
};

struct weir_instance {
    struct weir_instance *next;
    size_t rule;
    unsigned rank;            /* the keys captured */
    struct weir_path *target; /* NULL for metadata */
    bool writes;
    const struct weir_json *result; /* NULL for () */
    struct weir_path *reads[]; /* by input; NULL for metadata, and for a plain input that nothing needs */
};

/* One rule's part in it. */
struct weir_rule_run {
    struct weir_operands operands;
    struct weir_instance *instances;
    size_t instance_count;
    unsigned claimed_rank; /* the lowest of its instances that have claimed its plain inputs, plus one */
    bool failed;
    const char *cause; /* of the failure; NULL if `operands.absent` says it all */
};

struct weir_map_run {
    const struct weir_rules *rules;
    struct weir_step *step;
    const struct weir_item *item;
    struct weir_sight *sight;
    struct weir_path **roots; /* of the payload, then of each dataset's row; made when first needed */
    struct weir_path *output;
    struct weir_rule_run *runs;
};

/* map_options.c */
extern const struct weir_option weir_map_options[];
enum weir_status weir_map_check(void *config, const struct weir_json *written, struct weir_arena *arena,
                                struct weir_error *err);
void weir_map_describe(const void *config, struct weir_buffer *out);
void weir_map_advise(const void *config, bool mixes_topics, struct weir_buffer *out);

/* map_instances.c. Expanding a removal marks what it removes, and makes no instance. */
void weir_map_expand(struct weir_map_run *map, size_t number);
bool weir_map_is_cancelled(const struct weir_map_run *map, const struct weir_instance *instance);
/* Lets an instance cancel the earlier ones of higher rank whose fields it reads. */
void weir_map_claim(struct weir_map_run *map, const struct weir_instance *instance);

/* map_output.c. False if it has rejected the message. */
bool weir_map_output(struct weir_map_run *map, struct weir_item *output);

static inline bool weir_field_has_wildcard(const struct weir_field *field)
{
    return field->wildcard != WEIR_NO_WILDCARD;
}

static inline bool weir_field_is_metadata(const struct weir_field *field)
{
    return field->origin != WEIR_FIELD_PAYLOAD && field->origin != WEIR_FIELD_CONTEXT;
}

#endif
