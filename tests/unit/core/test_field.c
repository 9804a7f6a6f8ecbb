#include "core/rules/field.h"
#include "tests/unit/unit.h"

static enum weir_status parse(const char *text, struct weir_arena *arena, struct weir_field *field,
                              struct weir_error *err)
{
    return weir_field_parse(weir_json_new(arena, WEIR_JSON_STRING, weir_text_of(text)), arena, field, err);
}

static void put_in_words(const struct weir_field *field, struct weir_buffer *out)
{
    static const char *const origins[] = {"", "context", "topic", "property", "content type"};
    weir_buffer_format(out, "%s%s%.*s", origins[field->origin], field->dataset.size ? " " : "",
                       WEIR_TEXT_ARG(field->dataset));
    for (size_t i = 0; i < field->segment_count; i++)
        weir_buffer_format(out, i == field->wildcard ? "<%.*s>" : "[%.*s]",
                           WEIR_TEXT_ARG(field->segments[i]));
    weir_buffer_format(out, "%s%s", field->remembers ? " last" : "", field->fallback ? " or " : "");
    if (field->fallback != NULL)
        weir_json_write(out, field->fallback);
}

static void paths_are_read(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Pump.Inlet pressure", "[Pump][Inlet pressure]"},
        {"Data.\"Tag.7\".Value", "[Data][Tag.7][Value]"},
        {"\"ns=http://plant.example/ua;s=Speed\"", "[ns=http://plant.example/ua;s=Speed]"},
        {"Note.said \"stop\" twice", "[Note][said \"stop\" twice]"},
        {"Note.said \"no. stop\"", "[Note][said \"no][ stop\"]"},
        {"a[0].0.b\\", "[a[0]][0][b\\]"},
        {"\"\"", "[]"},
        {"\"*\".*.\"a*\"", "[*]<*>[a*]"},
        {"@\"a.b\"", "[a.b]"},
        {"@$metadata.topic", "topic"},
        {"@timestamp", "[@timestamp]"},
        {"$source.$metadata.topic", "[$metadata][topic]"},
        {"\"$metadata\".topic", "[$metadata][topic]"},
        {"$price", "[$price]"},
        {"$context.id", "context[id]"},
        {"$context(a.b).c.*", "context a.b[c]<*>"},
        {"$metadata.user_property.\"a.b\"", "property[a.b]"},
        {"$metadata.user_properties.topic", "property[topic]"},
        {"$metadata.header.k", "property[k]"},
        {"$metadata.k", "property[k]"},
        {"$metadata.system_property.content_type", "content type"},
        {"t?$LAST", "[t] last"},
        {"a b  ?  $last  ??  -1.50 ", "[a b] last or -1.50"},
        {"\"a\" ?? \"x.y ?? z\"", "[a] or \"x.y ?? z\""},
        {"a??null", "[a] or null"},
        {"\"a ?? 1\"", "[a ?? 1]"},
        {"ready?.now?", "[ready?][now?]"},
        {"$metadata.topic ?? true", "topic or true"},
    };
    struct weir_arena arena = {0};
    struct weir_buffer words = {0};
    struct weir_error err;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct weir_field field;
        assert_ok(parse(cases[i][0], &arena, &field, &err));
        words.size = 0;
        put_in_words(&field, &words);
        assert_text(weir_buffer_text(&words), cases[i][1]);
    }
    weir_buffer_free(&words);
    weir_arena_free(&arena);
}

static void bad_paths_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"a.\"b", "not closed"},
        {"\"a\"b", "a dot must follow"},
        {"a..b", "path 'a..b': a name is empty"},
        {"a.", "a name is empty"},
        {"?? 1", "a name is empty"},
        {"Temp*", "whole segment"},
        {"*.a.*", "only one *"},
        {"a.* ? $last", "takes neither"},
        {"* ?? 1", "takes neither"},
        {"a ? $lats", "expected $last"},
        {"a ? $last 1", "only ??"},
        {"a ?? 1 ? $last", "must be followed by"},
        {"a ?? b", "must be followed by"},
        {"a ?? []", "must be followed by"},
        {"$context(a", "expected $context("},
        {"$context().a", "expected $context("},
        {"$metadata.*", "takes no *"},
        {"$metadata.header", "user_property.KEY"},
        {"$metadata.header.a.b", "in double quotes"},
        {"$metadata.system_property.qos", "only system property"},
    };
    struct weir_arena arena = {0};
    struct weir_error err;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct weir_field field;
        assert_int_equal(parse(cases[i][0], &arena, &field, &err), WEIR_CONFIG);
        assert_contains(err.message, cases[i][1]);
    }
    weir_arena_free(&arena);
}

static void putting_leaves_its_values_alone(void **state)
{
    (void)state;
    struct weir_arena arena = {0};
    struct weir_buffer out = {0};
    struct weir_error err;
    struct weir_json *value, *root = weir_json_new(&arena, WEIR_JSON_OBJECT, (struct weir_text){0});
    assert_ok(weir_json_parse(WEIR_TEXT("{\"x\":1,\"y\":2,\"x\":3}"), 2, &arena, &value, NULL, &err));
    static const char *const paths[] = {"a", "b", "a.x.z"};
    struct weir_field field;
    for (size_t i = 0; i < WEIR_COUNT(paths); i++) {
        assert_ok(parse(paths[i], &arena, &field, &err));
        weir_field_put(&field, root, i < 2 ? value : value->last, &arena);
    }
    weir_json_write(&out, root);
    assert_text(weir_buffer_text(&out), "{\"a\":{\"x\":{\"z\":3},\"y\":2},\"b\":{\"x\":1,\"y\":2,\"x\":3}}");
    assert_text(weir_field_find(&field, root)->text, "3");
    assert_null(weir_field_find(&field, value));
    weir_buffer_free(&out);
    weir_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(paths_are_read),
                                       cmocka_unit_test(bad_paths_are_refused),
                                       cmocka_unit_test(putting_leaves_its_values_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
