/* What each keyword of JSON Schema takes, and what it applies to. */
#ifndef WEIR_CORE_SHAPES_KEYWORDS_H
#define WEIR_CORE_SHAPES_KEYWORDS_H

#include "core/shapes/json_schema.h"

enum weir_operand {
    /* These only say whether a value fits. */
    WEIR_OPERAND_TYPES,
    WEIR_OPERAND_VALUE,
    WEIR_OPERAND_VALUES,
    WEIR_OPERAND_NUMBER,
    WEIR_OPERAND_DIVISOR,
    WEIR_OPERAND_COUNT,
    WEIR_OPERAND_PATTERN,
    WEIR_OPERAND_SWITCH,
    WEIR_OPERAND_NAMES,
    /* These can lead to a default. */
    WEIR_OPERAND_DEFAULT,
    WEIR_OPERAND_ADDRESS,
    WEIR_OPERAND_SCHEMA,
    WEIR_OPERAND_SCHEMAS,
    WEIR_OPERAND_SCHEMA_OR_SCHEMAS,
    WEIR_OPERAND_NAMED_SCHEMAS,
};

struct weir_keyword_facts {
    const char *name;
    enum weir_operand operand;
    unsigned types;     /* of the values that it says something about; 0 for all */
    const char *demand; /* completes "it must", with the operand after it */
    bool in_place;      /* its schemas apply to the same value, and not to one inside it */
};
extern const struct weir_keyword_facts weir_keywords[WEIR_KEYWORD_COUNT];

/* WEIR_KEYWORD_COUNT if it is none of them. */
enum weir_keyword weir_keyword_named(struct weir_text name);

/* For a member that is no keyword of ours: WEIR_OK if it only describes, and otherwise WEIR_CONFIG. */
enum weir_status weir_keyword_allow_annotation(const struct weir_json *member, struct weir_arena *arena,
                                               struct weir_error *err);

/* Whether `operand` has the form that the keyword takes; and the error if not. */
bool weir_keyword_takes(enum weir_keyword keyword, const struct weir_json *operand);
enum weir_status weir_keyword_refuse_operand(enum weir_keyword keyword, const struct weir_json *operand,
                                             struct weir_error *err);

/* The set that a `type` names; 0 if any name is unknown. */
unsigned weir_types_named(const struct weir_json *operand);

#endif
