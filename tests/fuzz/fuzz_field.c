/* Field paths. The first line is a field, and the rest a payload to read it from and write it into. */
#include "core/rules/field.h"
#include "tests/fuzz/fuzz.h"

static enum weir_status parse(struct weir_text text, struct weir_arena *arena, struct weir_field *field)
{
    struct weir_error err;
    return weir_field_parse(weir_json_new(arena, WEIR_JSON_STRING, text), arena, field, &err);
}

/* Its name alone is the same field, without the suffixes. */
static void read_back_name(const struct weir_field *field, struct weir_arena *arena)
{
    struct weir_field same;
    WEIR_ASSERT(parse(field->name, arena, &same) == WEIR_OK && !same.remembers && same.fallback == NULL);
    WEIR_ASSERT(same.origin == field->origin && same.wildcard == field->wildcard &&
                same.segment_count == field->segment_count && weir_text_equal(same.dataset, field->dataset));
    for (size_t i = 0; i < field->segment_count; i++)
        WEIR_ASSERT(weir_text_equal(same.segments[i], field->segments[i]));
}

static void put_and_find(const struct weir_field *field, const struct weir_json *payload,
                         struct weir_arena *arena)
{
    uint64_t fingerprint = weir_json_fingerprint(payload);
    const struct weir_json *value = weir_json_new(arena, WEIR_JSON_STRING, field->name);
    struct weir_json root = *payload;
    weir_field_find(field, payload);
    weir_field_put(field, &root, value, arena);
    WEIR_ASSERT(weir_field_find(field, &root)->text.data == value->text.data);
    WEIR_ASSERT(weir_json_fingerprint(payload) == fingerprint);
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_field field;
    struct weir_json *payload;
    struct weir_error err;
    if (parse(fuzz_cut(&input, "\n"), arena, &field) != WEIR_OK)
        return;
    read_back_name(&field, arena);
    if (field.segment_count > 0 && field.wildcard == WEIR_NO_WILDCARD &&
        weir_json_parse(input, WEIR_JSON_DEPTH_MAX, arena, &payload, NULL, &err) == WEIR_OK)
        put_and_find(&field, payload, arena);
}
