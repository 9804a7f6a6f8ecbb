/* Parsing names: true, false and calls. */
#include "core/expr/functions.h"
#include "core/expr/metadata.h"
#include "core/expr/parser.h"
#include "core/expr/regex.h"

static enum weir_status fail_on_name(const struct weir_parser *parser, const struct weir_token *name,
                                     bool is_called)
{
    return weir_parser_fail(
        parser, name,
        weir_function_advice(name->text, is_called, parser->setting->bind != NULL, parser->arena));
}

/* After `name(`. Uses nothing up unless the setting takes the call. */
static enum weir_status offer_call(struct weir_parser *parser, struct weir_text name, struct weir_term *term)
{
    struct weir_parser ahead = *parser;
    size_t input = WEIR_NO_INPUT, slot;
    if (weir_parser_accept(&ahead, WEIR_TOKEN_INPUT))
        TRY(weir_parser_input(parser, &parser->token, &input));
    if (weir_parser_accept(&ahead, WEIR_TOKEN_CLOSE) &&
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

static enum weir_status parse_metadata(struct weir_parser *parser, struct weir_term *term)
{
    struct weir_token token = weir_parser_advance(parser);
    struct weir_value path;
    if (token.kind == WEIR_TOKEN_BAD)
        return weir_parser_fail(parser, &token, token.fault);
    if (token.kind != WEIR_TOKEN_STRING || !weir_parser_accept(parser, WEIR_TOKEN_CLOSE))
        return weir_parser_fail(
            parser, &token,
            "here GetMetadataPropertyValue takes only a path in quotes, such as \"[User].[line]\"");
    weir_token_value(&token, parser->arena, &path);
    *term = (struct weir_term){.kind = WEIR_TERM_METADATA};
    if (weir_metadata_compile(path.string, NULL, parser->arena, &term->metadata, parser->err) != WEIR_OK)
        return weir_parser_failf(parser, &token, "%s", parser->err->message);
    return WEIR_OK;
}

static enum weir_status finish_call(struct weir_parser *parser, const struct weir_token *name,
                                    const struct weir_function *function, struct weir_term *term)
{
    if (function->gathers && term->count > 1) {
        struct weir_term tuple = weir_term_bracketed(*term, parser->arena);
        term->count = 0;
        *weir_parser_add_operand(parser, term) = tuple;
    }
    size_t most = strlen(function->takes), least = most - function->last_is_optional;
    if (term->count < least || term->count > most)
        return weir_parser_failf(parser, name, "%s takes %zu%s argument%s, not %zu", function->name, least,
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
            return weir_parser_failf(parser, name, "%s: %s", function->name, parser->err->message);
    return WEIR_OK;
}

static bool is_named(const struct weir_parser *parser, const struct weir_token *token, const char *name)
{
    return parser->setting->like_sql ? weir_text_is_like(token->text, name) : weir_text_is(token->text, name);
}

static enum weir_status parse_call(struct weir_parser *parser, const struct weir_token *name,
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
    TRY(weir_parse_list(parser, term));
    if (function != NULL)
        return finish_call(parser, name, function, term);
    if (term->count != 3)
        return weir_parser_failf(
            parser, name, "if takes 3 arguments, not %zu: if(condition, then, otherwise)", term->count);
    term->kind = WEIR_TERM_IF;
    return WEIR_OK;
}

enum weir_status weir_parse_name(struct weir_parser *parser, const struct weir_token *name,
                                 struct weir_term *term)
{
    bool is_true = is_named(parser, name, "true");
    if (is_true || is_named(parser, name, "false")) {
        *term = (struct weir_term){WEIR_TERM_CONSTANT, .constant = weir_value_bool(is_true)};
        return WEIR_OK;
    }
    return weir_parser_accept(parser, WEIR_TOKEN_OPEN) ? parse_call(parser, name, term)
                                                       : fail_on_name(parser, name, false);
}
