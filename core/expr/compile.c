/* From tokens to a tree, by recursive descent. */
#include "core/expr/characters.h"
#include "core/expr/functions.h"
#include "core/expr/parser.h"
#include "core/options.h"

enum level {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_EQUALITY,
    LEVEL_ORDER,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
    LEVEL_POWER,
    LEVEL_EXPONENT, /* a sign again, for 2^-1 */
    LEVEL_VALUE,
};

static const enum level levels[WEIR_TOKEN_BAD + 1] = {
    [WEIR_TOKEN_OR] = LEVEL_OR,
    [WEIR_TOKEN_AND] = LEVEL_AND,
    [WEIR_TOKEN_EQUAL] = LEVEL_EQUALITY,
    [WEIR_TOKEN_UNEQUAL] = LEVEL_EQUALITY,
    [WEIR_TOKEN_AT_MOST] = LEVEL_ORDER,
    [WEIR_TOKEN_AT_LEAST] = LEVEL_ORDER,
    [WEIR_TOKEN_LESS] = LEVEL_ORDER,
    [WEIR_TOKEN_GREATER] = LEVEL_ORDER,
    [WEIR_TOKEN_PLUS] = LEVEL_SUM,
    [WEIR_TOKEN_MINUS] = LEVEL_SUM,
    [WEIR_TOKEN_TIMES] = LEVEL_PRODUCT,
    [WEIR_TOKEN_DIVIDE] = LEVEL_PRODUCT,
    [WEIR_TOKEN_REMAINDER] = LEVEL_PRODUCT,
    [WEIR_TOKEN_POWER] = LEVEL_POWER,
};

static enum weir_status parse(struct weir_parser *parser, enum level level, struct weir_term *term);

enum weir_status weir_parser_fail(const struct weir_parser *parser, const struct weir_token *token,
                                  const char *cause)
{
    struct weir_text before = {parser->text.data, (size_t)(token->text.data - parser->text.data)};
    if (parser->at != NULL && parser->at->concealed)
        cause = "a mistake, which is not quoted because the text may be secret";
    if (parser->setting->like_sql) /* the user never saw this text */
        return weir_fail_at(parser->err, parser->at, "query: %s", cause);
    return weir_fail_at(parser->err, parser->at, "column %zu of the expression: %s",
                        weir_characters_count(before) + 1, cause);
}

static enum weir_status fail_expecting(const struct weir_parser *parser, const char *expected)
{
    const struct weir_token *token = &parser->token;
    if (token->kind == WEIR_TOKEN_BAD)
        return weir_parser_fail(parser, token, token->fault);
    if (token->kind == WEIR_TOKEN_END)
        return weir_parser_failf(parser, token, "it ends where %s should follow", expected);
    const char *habit = weir_function_habit(token->text);
    if (habit != NULL)
        return weir_parser_fail(parser, token, habit);
    if (token->kind == WEIR_TOKEN_STRING)
        return weir_parser_failf(parser, token, "expected %s, but found a string", expected);
    return weir_parser_failf(parser, token, "expected %s, but found \"%.*s\"", expected,
                             (int)WEIR_MIN(token->text.size, 40), token->text.data);
}

static enum weir_status parse_nested(struct weir_parser *parser, enum level level, struct weir_term *parent)
{
    if (parser->depth == WEIR_EXPRESSION_DEPTH_MAX)
        return weir_parser_failf(parser, &parser->token, "it is nested deeper than the limit of %d",
                                 WEIR_EXPRESSION_DEPTH_MAX);
    parser->depth++;
    TRY(parse(parser, level, weir_parser_add_operand(parser, parent)));
    parser->depth--;
    return WEIR_OK;
}

enum weir_status weir_parse_list(struct weir_parser *parser, struct weir_term *list)
{
    *list = (struct weir_term){.kind = WEIR_TERM_TUPLE};
    if (weir_parser_accept(parser, WEIR_TOKEN_CLOSE))
        return WEIR_OK;
    do {
        TRY(parse_nested(parser, LEVEL_OR, list));
    } while (weir_parser_accept(parser, WEIR_TOKEN_COMMA));
    return weir_parser_accept(parser, WEIR_TOKEN_CLOSE) ? WEIR_OK
                                                        : fail_expecting(parser, "an operator or \")\"");
}

static struct weir_term constant(struct weir_value value)
{
    return (struct weir_term){WEIR_TERM_CONSTANT, .constant = value};
}

struct weir_term weir_term_bracketed(struct weir_term list, struct weir_arena *arena)
{
    if (list.count < 2)
        return list.count == 1 ? list.operands[0] : constant((struct weir_value){.type = WEIR_VALUE_EMPTY});
    struct weir_value *items = weir_arena_take(arena, list.count * sizeof *items);
    for (size_t i = 0; i < list.count; i++) {
        if (list.operands[i].kind != WEIR_TERM_CONSTANT)
            return list;
        items[i] = list.operands[i].constant;
    }
    return constant((struct weir_value){WEIR_VALUE_TUPLE, .tuple = {items, list.count}});
}

enum weir_status weir_parser_input(const struct weir_parser *parser, const struct weir_token *token,
                                   size_t *index)
{
    size_t number = weir_token_input(token), count = parser->setting->input_count;
    if (number == 0)
        return weir_parser_fail(parser, token, "there is no $0: the first input is $1");
    if (number > count)
        return weir_parser_failf(parser, token, "there is no %.*s: \"inputs\" lists %zu",
                                 (int)WEIR_MIN(token->text.size, 40), token->text.data, count);
    *index = number - 1;
    return WEIR_OK;
}

static enum weir_status parse_value(struct weir_parser *parser, struct weir_term *term)
{
    struct weir_token token = parser->token;
    *term = (struct weir_term){.kind = WEIR_TERM_CONSTANT};
    if (weir_parser_accept(parser, WEIR_TOKEN_NUMBER) || weir_parser_accept(parser, WEIR_TOKEN_STRING)) {
        bool fits = weir_token_value(&token, parser->arena, &term->constant);
        return fits ? WEIR_OK
                    : weir_parser_fail(parser, &token, "this number does not fit in a signed 64-bit integer");
    }
    if (weir_parser_accept(parser, WEIR_TOKEN_INPUT)) {
        *term = (struct weir_term){WEIR_TERM_INPUT, .input = {0, false}};
        TRY(weir_parser_input(parser, &token, &term->input.index));
        if (parser->setting->inputs_need_binding)
            return weir_parser_failf(parser, &token,
                                     "here an input must stand alone in an aggregate, as in average($%zu)",
                                     term->input.index + 1);
        return WEIR_OK;
    }
    if (weir_parser_accept(parser, WEIR_TOKEN_OPEN)) {
        TRY(weir_parse_list(parser, term));
        *term = weir_term_bracketed(*term, parser->arena);
        return WEIR_OK;
    }
    if (!weir_parser_accept(parser, WEIR_TOKEN_NAME))
        return fail_expecting(parser, "a value");
    return weir_parse_name(parser, &token, term);
}

static enum weir_status parse_signed(struct weir_parser *parser, enum level level, struct weir_term *term)
{
    bool negates = weir_parser_accept(parser, WEIR_TOKEN_MINUS);
    if (!negates && !weir_parser_accept(parser, WEIR_TOKEN_NOT))
        return parse(parser, level + 1, term);
    *term = (struct weir_term){.kind = negates ? WEIR_TERM_NEGATE : WEIR_TERM_NOT};
    TRY(parse_nested(parser, level, term));
    const struct weir_value *value = &term->operands->constant;
    if (negates && term->operands->kind == WEIR_TERM_CONSTANT && weir_value_is_number(value))
        *term = constant(value->type == WEIR_VALUE_INT ? weir_value_int(-value->integer)
                                                       : weir_value_float(-value->real));
    return WEIR_OK;
}

static enum weir_status parse(struct weir_parser *parser, enum level level, struct weir_term *term)
{
    if (level == LEVEL_VALUE)
        return parse_value(parser, term);
    if (level == LEVEL_SIGN || level == LEVEL_EXPONENT)
        return parse_signed(parser, level, term);
    TRY(parse(parser, level + 1, term));
    if (levels[parser->token.kind] != level)
        return WEIR_OK;
    struct weir_term chain = {.kind = level <= LEVEL_AND ? WEIR_TERM_LOGIC : WEIR_TERM_CHAIN};
    *weir_parser_add_operand(parser, &chain) = *term;
    while (levels[parser->token.kind] == level) {
        enum weir_token_kind joined_by = weir_parser_advance(parser).kind;
        struct weir_term *operand = weir_parser_add_operand(parser, &chain);
        TRY(parse(parser, level + 1, operand));
        operand->joined_by = joined_by;
    }
    *term = chain;
    return WEIR_OK;
}

enum weir_status weir_expression_compile(struct weir_text text, const struct weir_json *at,
                                         const struct weir_expression_setting *setting,
                                         struct weir_arena *arena, const struct weir_expression **expression,
                                         struct weir_error *err)
{
    if (!weir_text_is_utf8(text))
        return weir_fail_at(err, at, "the expression is not UTF-8");
    struct weir_expression *compiled = weir_arena_array(arena, 1, sizeof *compiled);
    compiled->text = weir_arena_copy(arena, text);
    compiled->like_sql = setting->like_sql;
    struct weir_parser parser = {compiled->text,     compiled->text, .at = at,
                                 .setting = setting, .arena = arena, .err = err};
    weir_parser_advance(&parser);
    if (parser.token.kind == WEIR_TOKEN_END)
        return weir_fail_at(err, at, "the expression is empty");
    TRY(parse(&parser, LEVEL_OR, &compiled->root));
    if (parser.token.kind == WEIR_TOKEN_COMMA)
        return weir_parser_fail(&parser, &parser.token,
                                "a list goes in brackets, as (a, b), and a fraction has a point, as 1.5");
    if (parser.token.kind == WEIR_TOKEN_CLOSE)
        return weir_parser_fail(&parser, &parser.token, "this \")\" closes nothing");
    if (parser.token.kind != WEIR_TOKEN_END)
        return fail_expecting(&parser, "an operator");
    *expression = compiled;
    return WEIR_OK;
}
