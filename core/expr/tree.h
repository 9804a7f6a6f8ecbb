/* A compiled expression, as the files of this folder share it. */
#ifndef WEIR_CORE_EXPR_TREE_H
#define WEIR_CORE_EXPR_TREE_H

#include "core/expr/expression.h"
#include "core/expr/tokens.h"

enum weir_term_kind {
    WEIR_TERM_CONSTANT,
    WEIR_TERM_INPUT,
    WEIR_TERM_METADATA,
    WEIR_TERM_NEGATE,
    WEIR_TERM_NOT,
    /* Operands joined by operators of one level, from left to right. Flat, so that length costs no depth. */
    WEIR_TERM_CHAIN,
    WEIR_TERM_LOGIC, /* the same for && or || */
    WEIR_TERM_TUPLE,
    WEIR_TERM_IF,
    WEIR_TERM_CALL,
};

struct weir_term {
    enum weir_term_kind kind;
    enum weir_token_kind joined_by; /* in a chain, the operator before this operand */
    struct weir_term *operands;
    size_t count;
    union {
        struct weir_value constant;
        struct {
            size_t index;
            bool is_bound; /* the result of a call that the setting took */
        } input;
        const struct weir_metadata_path *metadata;
        struct {
            const struct weir_function *function;
            const struct weir_regex *regex; /* if its pattern is constant */
        } call;
    };
};

struct weir_expression {
    struct weir_term root;
    struct weir_text text;
    bool like_sql;
};

#endif
