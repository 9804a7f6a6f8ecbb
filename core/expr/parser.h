/* What the two halves of the parser share: compile.c reads operators and values, and calls.c names. */
#ifndef WEIR_CORE_EXPR_PARSER_H
#define WEIR_CORE_EXPR_PARSER_H

#include "core/expr/tree.h"

struct weir_parser {
    struct weir_text text, rest;
    struct weir_token token; /* the next one to use */
    unsigned depth;
    const struct weir_json *at;
    const struct weir_expression_setting *setting;
    struct weir_arena *arena;
    struct weir_error *err;
};

static inline struct weir_token weir_parser_advance(struct weir_parser *parser)
{
    struct weir_token used = parser->token;
    parser->token = weir_token_take(&parser->rest);
    return used;
}

static inline bool weir_parser_accept(struct weir_parser *parser, enum weir_token_kind kind)
{
    if (parser->token.kind != kind)
        return false;
    weir_parser_advance(parser);
    return true;
}

static inline struct weir_term *weir_parser_add_operand(struct weir_parser *parser, struct weir_term *term)
{
    term->operands = weir_arena_push(parser->arena, term->operands, term->count, sizeof *term->operands);
    return &term->operands[term->count++];
}

/* WEIR_CONFIG, at the token's column. */
enum weir_status weir_parser_fail(const struct weir_parser *parser, const struct weir_token *token,
                                  const char *cause);
#define weir_parser_failf(parser, token, ...) \
    weir_parser_fail((parser), (token), weir_arena_format((parser)->arena, __VA_ARGS__).data)

/* What follows an opening bracket, as the operands of a tuple. */
enum weir_status weir_parse_list(struct weir_parser *parser, struct weir_term *list);

/* What a list means in brackets. A list of constants is built once, at load. */
struct weir_term weir_term_bracketed(struct weir_term list, struct weir_arena *arena);

/* The index, from 0, of a $n that exists. */
enum weir_status weir_parser_input(const struct weir_parser *parser, const struct weir_token *token,
                                   size_t *index);

/* `name` has just been used up. */
enum weir_status weir_parse_name(struct weir_parser *parser, const struct weir_token *name,
                                 struct weir_term *term);

#endif
