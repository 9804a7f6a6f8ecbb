#include "tests/unit/unit.h"

#include "schemas/document.h"

static const struct good {
    const char *file, *text, *documents;
} good[] = {
    {"a.yaml", "a: 007\nb: 1.10\nc: no\nd: 0x1f\ne: '1'\nf: True\ng: ~\nh:\ni: !!str 2",
     "[{\"a\":\"007\",\"b\":1.10,\"c\":\"no\",\"d\":\"0x1f\",\"e\":\"1\",\"f\":true,\"g\":null,\"h\":null,"
     "\"i\":\"2\"}]"},
    {"a.yaml", "---\na: 1\n---\n---\nb: [x/#]\n", "[{\"a\":1},null,{\"b\":[\"x/#\"]}]"},
    {"a.yaml", "\xef\xbb\xbf# note\r\na: |\r\n  x\r\n  y\r\nb: # none\r\n",
     "[{\"a\":\"x\\ny\\n\",\"b\":null}]"},
    {"a.yaml", "a: #\n  b: 1", "[{\"a\":{\"b\":1}}]"},
    {"a.yaml", "", "[]"},
    {"a.JSON", "\xef\xbb\xbf{\"a\": [1, 2, /* , */ ], // \"b\": 1\r\n}", "[{\"a\":[1,2]}]"},
    {"a.json", "{\"a\": \"http://x/*,]\\\"//\",}", "[{\"a\":\"http://x/*,]\\\"//\"}]"},
};

static const struct bad {
    const char *file, *text, *place, *cause;
} bad[] = {
    {"a.yaml", "a: 1\nb: 2\na: 3", "a.yaml:3:1: ", "\"a\" is given twice; the first is on line 1"},
    {"a.yaml", "a:\n  - *\n", "a.yaml:2:6: ", "an unquoted * starts an alias"},
    {"a.yaml", "a: *.hunter2", "a.yaml:1:5: ", "an unquoted * starts an alias"},
    {"a.yaml", "a: *hunter2", "a.yaml:1:4: ", "aliases"},
    {"a.yaml", "a: &hunter2", "a.yaml:1:4: ", "anchors"},
    {"a.yaml", "a: !hunter2", "a.yaml:1:4: ", "tags"},
    {"a.yaml", "é: é\r\ntopics: #\r\n", "a.yaml:2:8: ", "write \"#\""},
    {"a.yaml", "topics:\n  - #\n", "a.yaml:2:4: ", "write \"#\""},
    {"a.yaml", "topics: [#]\nb: 1\n", "a.yaml:3:1: ", "write \"#\""},
    {"a.yaml", "a: {b: ${env:X}}", "a.yaml:1:9: ", "${...} must be in quotes"},
    {"a.yaml", "a:\n\tb: 1", "a.yaml:2:1: ", "not tabs"},
    {"a.yaml", "a: \"hunter2\nb: 1", "a.yaml:2:5: ", "that starts on line 1"},
    {"a.yaml", "a: 1\nb: caf\xe9 x", "a.yaml:2:8: ", "UTF-8"},
    {"a.yaml", "```yaml\na: 1\n```", "a.yaml:1:1: ", "remove the ``` lines"},
    {"a.yaml", "a:\u00a0x\nb: 2", "a.yaml:2:2: ", "no-break space"},
    {"a.yaml", "a: {{ x }}", "a.yaml:1:5: ", "a key must be text"},
    {"a.yaml", "%TAG !a! x\n%TAG !b! x\n---\n", "a.yaml:2:1: ", "%TAG"},
    {"a.json", "{\"é\": 1, /* é\n */ \"é\": 2}", "a.json:2:5: ", "given twice"},
    {"a.json", "{\r\n\"a\": hunter2}", "a.json:2:6: ", "expected a value"},
    {"a.json", "[,]", "a.json:1:2: ", "expected a value"},
    {"a.json", "[1,,]", "a.json:1:3: ", "not JSON"},
    {"a.json", "{} /* x", "a.json:1:4: ", "never closed"},
    {"a.json", "\"\\", "a.json:1:", "not JSON"},
    {"a.json", "", "a.json:1:1: ", "empty"},
};

static void documents_are_read_as_typed(void **state)
{
    (void)state;
    for (size_t i = 0; i < WEIR_COUNT(good); i++) {
        struct weir_arena arena = {0};
        struct weir_buffer out = {0};
        struct weir_error err;
        struct weir_json *documents;
        assert_ok(weir_document_read(good[i].file, weir_text_of(good[i].text), &arena, &documents, &err));
        weir_json_write(&out, documents);
        assert_text(weir_buffer_text(&out), good[i].documents);
        weir_buffer_free(&out);
        weir_arena_free(&arena);
    }
}

static void expect_refusal(const struct bad *row)
{
    struct weir_arena arena = {0};
    struct weir_error err = {0};
    struct weir_json *documents;
    enum weir_status status =
        weir_document_read(row->file, weir_text_of(row->text), &arena, &documents, &err);
    assert_contains(err.message, row->cause);
    assert_contains(err.message, row->place);
    assert_null(strstr(err.message, "hunter2"));
    assert_int_equal(status, WEIR_CONFIG);
    weir_arena_free(&arena);
}

static void bad_documents_name_place_and_cause(void **state)
{
    (void)state;
    for (size_t i = 0; i < WEIR_COUNT(bad); i++)
        expect_refusal(&bad[i]);
}

/* Read to its end, this would keep libyaml busy for hours. */
static void deep_nesting_is_refused_at_the_limit(void **state)
{
    (void)state;
    static char brackets[4 << 20];
    memset(brackets, '[', sizeof brackets - 1);
    expect_refusal(&(struct bad){"a.yaml", brackets, "a.yaml:1:65: ", "64 levels"});
    expect_refusal(&(struct bad){"a.json", brackets, "a.json:1:65: ", "64 levels"});
}

static void mangled_documents_are_read_or_refused_with_a_place(void **state)
{
    (void)state;
    static const char bytes[] = "{}[],:#*&!\"'\\/$ \t\r\n-a1\xc3";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct weir_arena arena = {0};
        const struct good *row = &good[unit_random(&seed, WEIR_COUNT(good))];
        struct weir_text text = weir_arena_copy(&arena, weir_text_of(row->text));
        for (int edit = 0; edit < 3 && text.size > 0; edit++)
            ((char *)text.data)[unit_random(&seed, (uint32_t)text.size)] =
                bytes[unit_random(&seed, sizeof bytes)];
        struct weir_error err;
        struct weir_json *documents;
        if (weir_document_read(row->file, text, &arena, &documents, &err) != WEIR_OK)
            assert_true(weir_text_starts(weir_text_of(err.message), weir_text_of(row->file)));
        weir_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(documents_are_read_as_typed),
        cmocka_unit_test(bad_documents_name_place_and_cause),
        cmocka_unit_test(deep_nesting_is_refused_at_the_limit),
        cmocka_unit_test(mangled_documents_are_read_or_refused_with_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
