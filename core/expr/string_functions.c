/* The functions whose names start with str::. */
#include <inttypes.h>

#include "core/expr/characters.h"
#include "core/expr/functions.h"
#include "core/expr/regex.h"

void weir_builder_add_value(struct weir_builder *builder, const struct weir_value *value)
{
    if (value->type == WEIR_VALUE_STRING) {
        weir_builder_add(builder, value->string);
        return;
    }
    /* Any number fits in this room, so only a tuple needs the heap. */
    char room[WEIR_FLOAT_PLAIN_BYTES_MAX];
    bool is_short = weir_value_is_number(value) || value->type == WEIR_VALUE_BOOL;
    struct weir_buffer text = {is_short ? room : NULL, 0, is_short ? sizeof room : 0};
    weir_value_write_text(&text, value);
    weir_builder_add(builder, weir_buffer_text(&text));
    if (!is_short)
        weir_buffer_free(&text);
}

static enum weir_status build(const struct weir_call *call, struct weir_value *result, struct weir_error *err)
{
    struct weir_builder builder = {call->evaluation->arena, .bytes_max = WEIR_EXPRESSION_STRING_BYTES_MAX};
    *result = call->arguments[0];
    if (call->function->variant == 'a')
        weir_characters_lower(&builder, result->string);
    else if (call->function->variant == 'A')
        weir_characters_upper(&builder, result->string);
    else if (result->type == WEIR_VALUE_STRING)
        return WEIR_OK;
    else
        weir_builder_add_value(&builder, result);
    result->type = WEIR_VALUE_STRING;
    return weir_builder_text(&builder, &result->string, err);
}

static enum weir_status trim(const struct weir_call *call, struct weir_value *result, struct weir_error *err)
{
    (void)err;
    *result = weir_value_string(weir_characters_trim(call->arguments[0].string));
    return WEIR_OK;
}

static enum weir_status substring(const struct weir_call *call, struct weir_value *result,
                                  struct weir_error *err)
{
    struct weir_text whole = call->arguments[0].string, from = whole;
    int64_t start = call->arguments[1].integer, end = call->count > 2 ? call->arguments[2].integer : start;
    if (start < 0 || !weir_characters_skip(&from, (uint64_t)start))
        return weir_fail(err, WEIR_INVALID, "the start, %" PRId64 ", is outside a string of %zu characters",
                         start, weir_characters_count(whole));
    if (end < start)
        return weir_fail(err, WEIR_INVALID, "the end, %" PRId64 ", is before the start, %" PRId64, end,
                         start);
    struct weir_text after = from;
    if (!weir_characters_skip(&after, (uint64_t)(end - start)))
        return weir_fail(err, WEIR_INVALID, "the end, %" PRId64 ", is outside a string of %zu characters",
                         end, weir_characters_count(whole));
    from.size -= call->count > 2 ? after.size : 0;
    *result = weir_value_string(from);
    return WEIR_OK;
}

static enum weir_status search(const struct weir_call *call, struct weir_value *result,
                               struct weir_error *err)
{
    struct weir_arena *arena = call->evaluation->arena;
    struct weir_text subject = call->arguments[0].string;
    const struct weir_regex *regex = call->regex;
    if (regex == NULL)
        TRY(weir_regex_compile(call->arguments[1].string, WEIR_REGEX_RUST, arena, &regex, err));
    if (call->count == 2) {
        result->type = WEIR_VALUE_BOOL;
        return weir_regex_matches(regex, subject, arena, &result->boolean, &(size_t){0}, err);
    }
    result->type = WEIR_VALUE_STRING;
    return weir_regex_replace(regex, subject, call->arguments[2].string, WEIR_EXPRESSION_STRING_BYTES_MAX,
                              arena, &result->string, err);
}

const struct weir_function weir_string_functions[] = {
    {"str::from", "A", .apply = build},
    {"str::to_lowercase", "S", build, .variant = 'a'},
    {"str::to_uppercase", "S", build, .variant = 'A'},
    {"str::trim", "S", .apply = trim},
    {"str::substring", "SII", substring, .last_is_optional = true},
    {"str::regex_matches", "SP", .apply = search},
    {"str::regex_replace", "SPS", .apply = search},
    {0},
};
