/* An expression's text, cut into tokens. */
#ifndef WEIR_CORE_EXPR_TOKENS_H
#define WEIR_CORE_EXPR_TOKENS_H

#include "core/expr/value.h"

enum weir_token_kind {
    /* Binary operators come first, from the loosest to the tightest. */
    WEIR_TOKEN_OR,
    WEIR_TOKEN_AND,
    WEIR_TOKEN_EQUAL,
    WEIR_TOKEN_UNEQUAL,
    WEIR_TOKEN_AT_MOST,
    WEIR_TOKEN_AT_LEAST,
    WEIR_TOKEN_LESS,
    WEIR_TOKEN_GREATER,
    WEIR_TOKEN_PLUS,
    WEIR_TOKEN_MINUS,
    WEIR_TOKEN_TIMES,
    WEIR_TOKEN_DIVIDE,
    WEIR_TOKEN_REMAINDER,
    WEIR_TOKEN_POWER,
    WEIR_TOKEN_NOT,
    WEIR_TOKEN_OPEN,
    WEIR_TOKEN_CLOSE,
    WEIR_TOKEN_COMMA,

    WEIR_TOKEN_NUMBER,
    WEIR_TOKEN_STRING,
    WEIR_TOKEN_INPUT,
    WEIR_TOKEN_NAME,
    WEIR_TOKEN_END,
    WEIR_TOKEN_BAD,
};

struct weir_token {
    enum weir_token_kind kind;
    struct weir_text text; /* as written */
    const char *fault;     /* why it is bad */
};

/* Takes spaces, comments and one token off the front of `rest`, which is UTF-8. */
struct weir_token weir_token_take(struct weir_text *rest);

/* How an operator is written. */
const char *weir_token_symbol(enum weir_token_kind kind);

/* The n of $n, or SIZE_MAX if it is vast. */
size_t weir_token_input(const struct weir_token *token);

/* Of a number or a string. False for a hexadecimal number that does not fit. */
bool weir_token_value(const struct weir_token *token, struct weir_arena *arena, struct weir_value *value);

#endif
