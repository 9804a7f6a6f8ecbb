/* Expressions, and through them regular expressions and doubles. */
#include "core/expr/expression.h"
#include "tests/fuzz/fuzz.h"

enum {
    INPUT_COUNT = 4
};

/* What is written must read back as the same value. */
static void read_back(const struct weir_value *value, struct weir_arena *arena, struct weir_buffer *out)
{
    struct weir_error err;
    const struct weir_json *json;
    if (weir_value_to_json(value, arena, &json, &err) != WEIR_OK)
        return;
    out->size = 0;
    weir_json_write(out, json);
    struct weir_json *parsed;
    WEIR_ASSERT(weir_json_parse(weir_buffer_text(out), 4 * WEIR_JSON_DEPTH_MAX, arena, &parsed, NULL, &err) ==
                WEIR_OK);
    struct weir_value same = weir_value_from_json(parsed, arena);
    WEIR_ASSERT(same.type == value->type && weir_value_equal(&same, value));
    WEIR_ASSERT(weir_value_hash(&same, 0) == weir_value_hash(value, 0));
}

static void run(struct weir_text text, const struct weir_value *inputs, bool like_sql,
                struct weir_arena *arena, struct weir_buffer *out)
{
    struct weir_error err;
    const struct weir_expression *expression;
    struct weir_expression_setting setting = {INPUT_COUNT, .like_sql = like_sql};
    if (weir_expression_compile(text, NULL, &setting, arena, &expression, &err) != WEIR_OK) {
        WEIR_ASSERT(err.status == WEIR_CONFIG);
        return;
    }
    out->size = 0;
    weir_expression_describe(expression, NULL, out);
    WEIR_ASSERT(weir_text_is_printable(weir_buffer_text(out)));

    struct weir_evaluation evaluation = {inputs, .arena = arena};
    struct weir_value result;
    if (weir_expression_evaluate(expression, &evaluation, &result, &err) != WEIR_OK) {
        WEIR_ASSERT(err.status == WEIR_INVALID);
        return;
    }
    struct weir_equalities equalities = weir_expression_equalities(expression, arena);
    for (size_t i = 0; i < equalities.count && result.type == WEIR_VALUE_BOOL && result.boolean; i++)
        WEIR_ASSERT(weir_value_equal(&inputs[equalities.pairs[i].left], &inputs[equalities.pairs[i].right]));
    read_back(&result, arena, out);
}

/* A line of JSON for each input, then the expression. */
void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_value inputs[INPUT_COUNT];
    for (size_t i = 0; i < INPUT_COUNT; i++) {
        struct weir_json *json;
        enum weir_status status = weir_json_parse(fuzz_cut(&input, "\n"), WEIR_JSON_DEPTH_MAX, arena, &json,
                                                  NULL, &(struct weir_error){0});
        inputs[i] = weir_value_from_json(status == WEIR_OK ? json : NULL, arena);
    }
    struct weir_buffer out = {0};
    run(input, inputs, false, arena, &out);
    run(input, inputs, true, arena, &out);
    weir_buffer_free(&out);
}
