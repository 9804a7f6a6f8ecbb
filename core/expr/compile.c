/* From tokens to a tree, by recursive descent. */
#include "core/expr/characters.h"
#include "core/expr/functions.h"
#include "core/expr/metadata.h"
#include "core/expr/regex.h"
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

struct parser {
    struct weir_text text, rest;
    struct weir_token token; /* the next one to use */
    unsigned depth;
    const struct weir_json *at;
    const struct weir_expression_setting *setting;
    struct weir_arena *arena;
    struct weir_error *err;
};

static enum weir_status parse(struct parser *parser, enum level level, struct weir_term *term);

static enum weir_status fail(const struct parser *parser, const struct weir_token *token, const char *cause)
{
    struct weir_text before = {parser->text.data, (size_t)(token->text.data - parser->text.data)};
    if (parser->at != NULL && parser->at->concealed)
        cause = "a mistake, which is not quoted because the text may be secret";
    return weir_fail_at(parser->err, parser->at, "column %zu of the expression: %s",
                        weir_characters_count(before) + 1, cause);
}

#define FAIL(parser, token, ...) fail((parser), (token), weir_arena_format((parser)->arena, __VA_ARGS__).data)

static enum weir_status fail_on_name(const struct parser *parser, const struct weir_token *name,
                                     bool is_called)
{
    return fail(parser, name,
                weir_function_advice(name->text, is_called, parser->setting->bind != NULL, parser->arena));
}

static enum weir_status fail_expecting(const struct parser *parser, const char *expected)
{
    const struct weir_token *token = &parser->token;
    if (token->kind == WEIR_TOKEN_BAD)
        return fail(parser, token, token->fault);
    if (token->kind == WEIR_TOKEN_END)
        return FAIL(parser, token, "it ends where %s should follow", expected);
    const char *habit = weir_function_habit(token->text);
    if (habit != NULL)
        return fail(parser, token, habit);
    if (token->kind == WEIR_TOKEN_STRING)
        return FAIL(parser, token, "expected %s, but found a string", expected);
    return FAIL(parser, token, "expected %s, but found \"%.*s\"", expected,
                (int)WEIR_MIN(token->text.size, 40), token->text.data);
}

static struct weir_token advance(struct parser *parser)
{
    struct weir_token used = parser->token;
    parser->token = weir_token_take(&parser->rest);
    return used;
}

static bool accept(struct parser *parser, enum weir_token_kind kind)
{
    if (parser->token.kind != kind)
        return false;
    advance(parser);
    return true;
}

static struct weir_term *add_operand(struct parser *parser, struct weir_term *term)
{
    term->operands = weir_arena_push(parser->arena, term->operands, term->count, sizeof *term->operands);
    return &term->operands[term->count++];
}

static enum weir_status parse_nested(struct parser *parser, enum level level, struct weir_term *parent)
{
    if (parser->depth == WEIR_EXPRESSION_DEPTH_MAX)
        return FAIL(parser, &parser->token, "it is nested deeper than the limit of %d",
                    WEIR_EXPRESSION_DEPTH_MAX);
    parser->depth++;
    TRY(parse(parser, level, add_operand(parser, parent)));
    parser->depth--;
    return WEIR_OK;
}

/* What follows an opening bracket, as the operands of a tuple. */
static enum weir_status parse_list(struct parser *parser, struct weir_term *list)
{
    *list = (struct weir_term){.kind = WEIR_TERM_TUPLE};
    if (accept(parser, WEIR_TOKEN_CLOSE))
        return WEIR_OK;
    do {
        TRY(parse_nested(parser, LEVEL_OR, list));
    } while (accept(parser, WEIR_TOKEN_COMMA));
    return accept(parser, WEIR_TOKEN_CLOSE) ? WEIR_OK : fail_expecting(parser, "an operator or \")\"");
}

static struct weir_term constant(struct weir_value value)
{
    return (struct weir_term){WEIR_TERM_CONSTANT, .constant = value};
}

/* What a list means in brackets. A list of constants is built once, here. */
static struct weir_term bracketed(struct weir_term list, struct weir_arena *arena)
{
    if (list.count < 2)
        return list.count == 1 ? list.operands[0] : constant((struct weir_value){WEIR_VALUE_EMPTY});
    struct weir_value *items = weir_arena_take(arena, list.count * sizeof *items);
    for (size_t i = 0; i < list.count; i++) {
        if (list.operands[i].kind != WEIR_TERM_CONSTANT)
            return list;
        items[i] = list.operands[i].constant;
    }
    return constant((struct weir_value){WEIR_VALUE_TUPLE, .tuple = {items, list.count}});
}

static enum weir_status read_input(const struct parser *parser, const struct weir_token *token, size_t *index)
{
    size_t number = weir_token_input(token), count = parser->setting->input_count;
    if (number == 0)
        return fail(parser, token, "there is no $0: the first input is $1");
    if (number > count)
        return FAIL(parser, token, "there is no %.*s: \"inputs\" lists %zu",
                    (int)WEIR_MIN(token->text.size, 40), token->text.data, count);
    *index = number - 1;
    return WEIR_OK;
}

/* After `name(`. Uses nothing up unless the setting takes the call. */
static enum weir_status offer_call(struct parser *parser, struct weir_text name, struct weir_term *term)
{
    struct parser ahead = *parser;
    size_t input = WEIR_NO_INPUT, slot;
    if (accept(&ahead, WEIR_TOKEN_INPUT))
        TRY(read_input(parser, &parser->token, &input));
    if (accept(&ahead, WEIR_TOKEN_CLOSE) &&
        parser->setting->bind(parser->setting->context, name, input, &slot)) {
        *term = (struct weir_term){WEIR_TERM_INPUT, .input = {slot, true}};
        *parser = ahead;
    }
    return WEIR_OK;
}

static bool is_constant_string(const struct weir_term *term)
{
    return term->kind == WEIR_TERM_CONSTANT && term->constant.type == WEIR_VALUE_STRING;
}

static enum weir_status parse_metadata(struct parser *parser, struct weir_term *term)
{
    struct weir_token token = advance(parser);
    struct weir_value path;
    if (token.kind == WEIR_TOKEN_BAD)
        return fail(parser, &token, token.fault);
    if (token.kind != WEIR_TOKEN_STRING || !accept(parser, WEIR_TOKEN_CLOSE))
        return fail(parser, &token,
                    "here GetMetadataPropertyValue takes only a path in quotes, such as \"[User].[line]\"");
    weir_token_value(&token, parser->arena, &path);
    *term = (struct weir_term){.kind = WEIR_TERM_METADATA};
    if (weir_metadata_compile(path.string, NULL, parser->arena, &term->metadata, parser->err) != WEIR_OK)
        return FAIL(parser, &token, "%s", parser->err->message);
    return WEIR_OK;
}

static enum weir_status finish_call(struct parser *parser, const struct weir_token *name,
                                    const struct weir_function *function, struct weir_term *term)
{
    if (function->gathers && term->count > 1) {
        struct weir_term tuple = bracketed(*term, parser->arena);
        term->count = 0;
        *add_operand(parser, term) = tuple;
    }
    size_t most = strlen(function->takes), least = most - function->last_is_optional;
    if (term->count < least || term->count > most)
        return FAIL(parser, name, "%s takes %zu%s argument%s, not %zu", function->name, least,
                    function->gathers ? " or more"
                    : least < most    ? weir_arena_format(parser->arena, " or %zu", most).data
                                      : "",
                    most > 1 || function->gathers ? "s" : "", term->count);
    term->kind = WEIR_TERM_CALL;
    term->call.function = function;
    term->call.regex = NULL;
    for (size_t i = 0; i < term->count; i++)
        if (function->takes[i] == 'P' && is_constant_string(&term->operands[i]) &&
            weir_regex_compile(term->operands[i].constant.string, WEIR_REGEX_RUST, parser->arena,
                               &term->call.regex, parser->err) != WEIR_OK)
            return FAIL(parser, name, "%s: %s", function->name, parser->err->message);
    return WEIR_OK;
}

static bool is_named(const struct parser *parser, const struct weir_token *token, const char *name)
{
    return parser->setting->like_sql ? weir_text_is_like(token->text, name) : weir_text_is(token->text, name);
}

static enum weir_status parse_call(struct parser *parser, const struct weir_token *name,
                                   struct weir_term *term)
{
    *term = (struct weir_term){.kind = WEIR_TERM_CALL};
    if (parser->setting->bind != NULL)
        TRY(offer_call(parser, name->text, term));
    if (term->kind == WEIR_TERM_INPUT)
        return WEIR_OK;
    if (weir_text_is_like(name->text, "GetMetadataPropertyValue"))
        return parse_metadata(parser, term);
    const struct weir_function *function = weir_function_find(name->text, parser->setting->like_sql);
    if (function == NULL && !is_named(parser, name, "if"))
        return fail_on_name(parser, name, true);
    TRY(parse_list(parser, term));
    if (function != NULL)
        return finish_call(parser, name, function, term);
    if (term->count != 3)
        return FAIL(parser, name, "if takes 3 arguments, not %zu: if(condition, then, otherwise)",
                    term->count);
    term->kind = WEIR_TERM_IF;
    return WEIR_OK;
}

static enum weir_status parse_value(struct parser *parser, struct weir_term *term)
{
    struct weir_token token = parser->token;
    *term = (struct weir_term){.kind = WEIR_TERM_CONSTANT};
    if (accept(parser, WEIR_TOKEN_NUMBER) || accept(parser, WEIR_TOKEN_STRING)) {
        bool fits = weir_token_value(&token, parser->arena, &term->constant);
        return fits ? WEIR_OK : fail(parser, &token, "this number does not fit in a signed 64-bit integer");
    }
    if (accept(parser, WEIR_TOKEN_INPUT)) {
        *term = (struct weir_term){WEIR_TERM_INPUT, .input = {0, false}};
        TRY(read_input(parser, &token, &term->input.index));
        if (parser->setting->inputs_need_binding)
            return FAIL(parser, &token, "here an input must stand alone in an aggregate, as in average($%zu)",
                        term->input.index + 1);
        return WEIR_OK;
    }
    if (accept(parser, WEIR_TOKEN_OPEN)) {
        TRY(parse_list(parser, term));
        *term = bracketed(*term, parser->arena);
        return WEIR_OK;
    }
    if (!accept(parser, WEIR_TOKEN_NAME))
        return fail_expecting(parser, "a value");
    if (is_named(parser, &token, "true") || is_named(parser, &token, "false")) {
        term->constant = weir_value_bool(is_named(parser, &token, "true"));
        return WEIR_OK;
    }
    return accept(parser, WEIR_TOKEN_OPEN) ? parse_call(parser, &token, term)
                                           : fail_on_name(parser, &token, false);
}

static enum weir_status parse_signed(struct parser *parser, enum level level, struct weir_term *term)
{
    bool negates = accept(parser, WEIR_TOKEN_MINUS);
    if (!negates && !accept(parser, WEIR_TOKEN_NOT))
        return parse(parser, level + 1, term);
    *term = (struct weir_term){.kind = negates ? WEIR_TERM_NEGATE : WEIR_TERM_NOT};
    TRY(parse_nested(parser, level, term));
    const struct weir_value *value = &term->operands->constant;
    if (negates && term->operands->kind == WEIR_TERM_CONSTANT && weir_value_is_number(value))
        *term = constant(value->type == WEIR_VALUE_INT ? weir_value_int(-value->integer)
                                                       : weir_value_float(-value->real));
    return WEIR_OK;
}

static enum weir_status parse(struct parser *parser, enum level level, struct weir_term *term)
{
    if (level == LEVEL_VALUE)
        return parse_value(parser, term);
    if (level == LEVEL_SIGN || level == LEVEL_EXPONENT)
        return parse_signed(parser, level, term);
    TRY(parse(parser, level + 1, term));
    if (levels[parser->token.kind] != level)
        return WEIR_OK;
    struct weir_term chain = {.kind = level <= LEVEL_AND ? WEIR_TERM_LOGIC : WEIR_TERM_CHAIN};
    *add_operand(parser, &chain) = *term;
    while (levels[parser->token.kind] == level) {
        enum weir_token_kind joined_by = advance(parser).kind;
        struct weir_term *operand = add_operand(parser, &chain);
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
    struct parser parser = {compiled->text,     compiled->text, .at = at,
                            .setting = setting, .arena = arena, .err = err};
    advance(&parser);
    if (parser.token.kind == WEIR_TOKEN_END)
        return weir_fail_at(err, at, "the expression is empty");
    TRY(parse(&parser, LEVEL_OR, &compiled->root));
    if (parser.token.kind == WEIR_TOKEN_COMMA)
        return fail(&parser, &parser.token,
                    "a list goes in brackets, as (a, b), and a fraction has a point, as 1.5");
    if (parser.token.kind == WEIR_TOKEN_CLOSE)
        return fail(&parser, &parser.token, "this \")\" closes nothing");
    if (parser.token.kind != WEIR_TOKEN_END)
        return fail_expecting(&parser, "an operator");
    *expression = compiled;
    return WEIR_OK;
}
