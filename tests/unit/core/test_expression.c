#include <stdio.h>

#include "core/expr/functions.h"
#include "tests/unit/core/rig.h"

/* `expected` is JSON, or the start of one of "load: ", "error: " and "empty: ", then a part of the cause. */
struct row {
    const char *text, *expected;
};

static struct weir_arena arena;

static const char inputs_json[] = "[10, 2.5, 'ab', null, [1, 2.0, null], {'a':1}, [[{}]], [], 0]";
enum {
    INPUT_COUNT = 9,
    BOUND_SLOT = INPUT_COUNT,
};

static const char *run(const char *text, struct weir_expression_setting setting)
{
    struct weir_error err;
    struct weir_json *json;
    assert_ok(weir_json_parse(rig_json(&arena, inputs_json), WEIR_JSON_DEPTH_MAX, &arena, &json, NULL, &err));
    struct weir_value inputs[INPUT_COUNT + 1], result;
    WEIR_JSON_EACH (element, json)
        inputs[setting.input_count++] = weir_value_from_json(element, &arena);
    inputs[INPUT_COUNT - 1] = (struct weir_value){WEIR_VALUE_FAULT, .string = WEIR_TEXT("no readings")};
    inputs[BOUND_SLOT] = weir_value_int(100);

    const struct weir_expression *expression;
    enum weir_status status =
        weir_expression_compile(weir_text_of(text), NULL, &setting, &arena, &expression, &err);
    if (status != WEIR_OK) {
        assert_int_equal(status, WEIR_CONFIG);
        return weir_arena_format(&arena, "load: %s", err.message).data;
    }
    struct weir_property property = {WEIR_TEXT("line"), WEIR_TEXT("7")};
    struct weir_record record = {.message = {.properties = &property, .property_count = 1}};
    struct weir_item item = {.message = record.message};
    struct weir_evaluation evaluation = {inputs, &record, &item, &arena, .failed_on_empty = true};
    const struct weir_json *written;
    if (weir_expression_evaluate(expression, &evaluation, &result, &err) != WEIR_OK ||
        weir_value_to_json(&result, &arena, &written, &err) != WEIR_OK) {
        assert_int_equal(err.status, WEIR_INVALID);
        return weir_arena_format(&arena, "%s: %s", evaluation.failed_on_empty ? "empty" : "error",
                                 err.message)
            .data;
    }
    struct weir_buffer out = {0};
    weir_json_write(&out, written);
    const char *copy = weir_arena_copy(&arena, weir_buffer_text(&out)).data;
    weir_buffer_free(&out);
    return copy;
}

static void check(const char *text, struct weir_expression_setting setting, const char *expected)
{
    const char *got = run(text, setting), *colon = strstr(expected, ": ");
    bool is_failure = colon != NULL && expected[0] >= 'a';
    if (is_failure ? strncmp(got, expected, (size_t)(colon - expected)) != 0 || !strstr(got, colon + 2)
                   : strcmp(got, expected) != 0)
        fail_msg("%.200s\ngot      %.200s\nexpected %s", text, got, expected);
}

static const struct weir_expression_setting plain = {0};

/* ` stands for " in both columns. */
static const char *quoted(const char *text)
{
    char *copy = (char *)weir_arena_copy(&arena, weir_text_of(text)).data;
    for (char *at = copy; (at = strchr(at, '`')) != NULL;)
        *at = '"';
    return copy;
}

#define CHECK(rows, setting)                      \
    for (size_t i = 0; i < WEIR_COUNT(rows); i++) \
    check(quoted((rows)[i].text), (setting), quoted((rows)[i].expected))

static void test_values(void **state)
{
    static const struct row rows[] = {
        {"42, 1", "load: a list goes in brackets"},
        {"(42, 007, 0x1F, 0x7fffffffffffffff)", "[42,7,31,9223372036854775807]"},
        {"(1.5, .5, 5., 1e3, 2e-3, 5.E+1, 00.10, 0.)", "[1.5,0.5,5.0,1000.0,0.002,50.0,0.1,0.0]"},
        {"(9223372036854775808, -9223372036854775807 - 1)", "[9.223372036854776e18,-9223372036854775808]"},
        {"(true, false, (), (1), ((1, 2), $1))", "[true,false,null,1,[[1,2],10]]"},
        {"(`a\\`\\\\`, 'b\\'`', ``, `//`)", "[`a\\`\\\\`,`b'\\``,``,`//`]"},
        {"1 /* a */ + // b\r\n\t2\u00a0/**/", "3"},
        {"($1, $2, $3, $4, $5, $8)", "[10,2.5,`ab`,null,[1,2.0,null],[]]"},
        {"(typeof($1), typeof($2), typeof($3), typeof($4), typeof($5), typeof(true))",
         "[`int`,`float`,`string`,`empty`,`tuple`,`boolean`]"},
        {"if(true, $6, 0)", "{`a`:1}"},
        {"$6 == ()", "error: $6 is an object"},
        {"typeof($6)", "error: $6 is an object"},
        {"str::from($6)", "error: $6 is an object"},
        {"(1, $6)", "error: $6 is an object"},
        {"len($7)", "error: $7 is an array that holds an object"},
        {"$9 + $4", "error: no readings"},
        {"if(true, 1, $9)", "1"},
        {"1e999", "error: infinite"},
        {"(1, 0.0 / 0)", "error: NaN"},
    };
    (void)state;
    CHECK(rows, plain);
}

static void test_operators(void **state)
{
    static const struct row rows[] = {
        {"(2^3^2, 2^-1, -2^2, 2^-1^2, 2*3^2, 2^2*3)", "[64.0,0.5,-4.0,0.25,18.0,12.0]"},
        {"(1+2*3, 10-2-3, 12/2/3, 2*7%4, 1- -1, --$1, -$2*2)", "[7,5,2,2,2,10,-5.0]"},
        {"(1<2 == 2<3, true || false && false, !false && false, $1*$2<100)", "[true,true,false,true]"},
        {"(7/2, -7/2, 7/2.0, -7%3, 7%-3, 7.5%2, -7.5%2)", "[3,-3,3.5,-1,1,1.5,-1.5]"},
        {"9223372036854775807 + 1", "error: integer overflow: 9223372036854775807 + 1"},
        {"-9223372036854775807 - 2", "error: overflow"},
        {"4294967296 * 4294967296", "error: overflow"},
        {"shl(1, 63) / -1", "error: overflow"},
        {"shl(1, 63) % -1", "error: overflow"},
        {"-shl(1, 63)", "error: overflow"},
        {"$1 / 0", "error: division by zero: 10 / 0"},
        {"$1 % 0", "error: division by zero"},
        {"(1.0 / 0 > 1e308, math::is_nan(1.0 % 0))", "[true,true]"},
        {"(1 + 2 + `a` + 1 + 2.0 + true, false + $3, `` + `` + 1, 0.5 + ``)",
         "[`3a12true`,`falseab`,`1`,`0.5`]"},
        {"$3 + ($3 + 1) + $3", "`abab1ab`"},
        {"$3 + $5", "error: $5 is an array"},
        {"true + 1", "error: the left side is a boolean"},
        {"$3 + 1 - 1", "error: `-` needs two numbers, but the left side is a string"},
        {"$3 * $1", "error: `*` needs two numbers, but $3 is a string and $1 is an integer"},
        {"-$3", "error: `-` needs a number, but $3 is a string"},
        {"(1<=1, 1<1, 1>=1.0, 2>1.5, `B`<`a`, `10`<`9`, false<true)",
         "[true,false,true,true,true,true,true]"},
        {"(`150`>100, 1<`1.5e0`, `9007199254740993`>9007199254740992)", "[true,true,true]"},
        {"` 1` > 0", "error: needs two numbers, two strings or two booleans"},
        {"true > 0", "error: a boolean"},
        {"$5 < $5", "error: $5 is an array"},
        {"(0.0/0 < 1, 0.0/0 >= 1, 0.0/0 == 0.0/0, 0.0/0 != 1)", "[false,false,false,true]"},
        {"(1 == 1.0, `1` == 1, $4 == (), 0 == (), true != 1, 0 == -0.0)",
         "[true,false,true,false,true,true]"},
        {"($5 == (1.0, 2, ()), $5 == (1, 2), $8 == ())", "[true,false,false]"},
        {"(9007199254740993 == 9007199254740992.0, 9007199254740992.0 < 9007199254740993)", "[false,true]"},
        {"(9223372036854775807 < 9223372036854775808, 9223372036854775808 > 9223372036854775807)",
         "[true,true]"},
        {"(false && 1/0, true || 1/0, if($4 == (), $1, $1 * $4))", "[false,true,10]"},
        {"true && $1", "error: `&&` needs true or false, but $1 is an integer"},
        {"!0", "error: `!` needs true or false"},
        {"if($3, 1, 2)", "error: `if` needs true or false"},
    };
    (void)state;
    CHECK(rows, plain);
}

static void test_failures_on_empty_are_told_apart(void **state)
{
    static const struct row rows[] = {
        {"$4 * 2", "empty: $4 is missing or null"},
        {"$3 + $4", "empty: $4"},
        {"1 < $4", "empty: $4"},
        {"-$4", "empty: $4"},
        {"!$4", "empty: $4"},
        {"false || $4", "empty: $4"},
        {"if($4, 1, 2)", "empty: $4"},
        {"1 + cToF($4)", "empty: `cToF` needs a number, but $4 is missing or null"},
        {"math::pow($3, $4)", "empty: $4"},
        {"min(1, $4)", "empty: missing or null"},
        {"max($5)", "empty: missing or null"},
        {"len($4)", "empty: $4"},
        {"contains($4, 1)", "empty: $4"},
        {"contains($3, $4)", "error: $3 is a string"},
        {"if($4 == (), 1 / 0, 0)", "error: division by zero"},
    };
    (void)state;
    CHECK(rows, plain);
}

static void test_number_functions(void **state)
{
    static const struct row rows[] = {
        {"(cToF(100), fToC(100), cToF(36.6))", "[212.0,37.77777777777778,97.88000000000001]"},
        {"(psiToBar(1), inToCm(1), ftToM(1), lbToKg(1), galToL(1))",
         "[0.0689476,2.54,0.3048,0.453592,3.78541]"},
        {"(barToPsi(0.0689476), cmToIn(2.54), mToFt(0.3048), kgToLb(0.453592), lToGal(3.78541))",
         "[1.0,1.0,1.0,1.0,1.0]"},
        {"(scale(24, 4, 20, 0, 100), scale(1, 0, 4, 100, 0))", "[125.0,75.0]"},
        {"scale(1, 2, 2.0, 0, 1)", "error: scale: the range"},
        {"(round_n(1.2345, 2), round_n(5, 0), round_n(-0.125, 2), round_n(0.1, 15))", "[1.23,5.0,-0.13,0.1]"},
        {"round_n(1, 16)", "error: must be 0 to 15, not 16"},
        {"round_n(1, -1)", "error: must be 0 to 15"},
        {"round_n(1, 2.0)", "error: needs an integer, but argument 2 is a float"},
        {"(floor(-1.5), ceil(1.2), round(2.5), round(-2.5), round(3))", "[-2.0,2.0,3.0,-3.0,3.0]"},
        {"(abs(-3), math::abs(-3.0), abs(3))", "[3,3.0,3]"},
        {"abs(shl(1, 63))", "error: overflow"},
        {"(math::sqrt(9), math::log2(8), math::log10(100), math::exp2(3), math::pow(2, 5), math::hypot(3, "
         "4))",
         "[3.0,3.0,2.0,8.0,32.0,5.0]"},
        {"(math::is_nan(1), math::is_finite(0), math::is_finite(1e999), math::is_infinite(-1e999))",
         "[false,true,false,true]"},
        {"(math::is_normal(1), math::is_normal(0), math::is_normal(1e-310))", "[true,false,false]"},
        {"(bitand(6, 3), bitor(6, 3), bitxor(6, 3), bitnot(0), shl(-1, 2), shr(-8, 1))", "[2,7,5,-1,-4,-4]"},
        {"bitand(1.0, 1)", "error: needs an integer"},
        {"shl(1, 64)", "error: must be 0 to 63"},
        {"shr(1, -1)", "error: must be 0 to 63"},
        {"(min(3), min(2, 1.5), max(2, 1.5), min(1, 1.0), max(1.0, 1), max((1, $1)), max(0.0/0, 1, 0.0/0))",
         "[3,1.5,2,1.0,1.0,10,1]"},
        {"min($8)", "error: the array is empty"},
        {"max(1, $3)", "error: value 2 is a string"},
        {"max($3)", "error: needs numbers or an array"},
    };
    static const char *const rounded[][2] = {
        {"cbrt(0.5)", "0.794"},     {"ln(0.5)", "-0.693"},   {"exp(0.5)", "1.649"},   {"sin(0.5)", "0.479"},
        {"cos(0.5)", "0.878"},      {"tan(0.5)", "0.546"},   {"asin(0.5)", "0.524"},  {"acos(0.5)", "1.047"},
        {"atan(0.5)", "0.464"},     {"sinh(0.5)", "0.521"},  {"cosh(0.5)", "1.128"},  {"tanh(0.5)", "0.462"},
        {"asinh(0.5)", "0.481"},    {"acosh(1.5)", "0.962"}, {"atanh(0.5)", "0.549"}, {"log(0.5, 4)", "-0.5"},
        {"atan2(0.5, 2)", "0.245"},
    };
    (void)state;
    CHECK(rows, plain);
    for (size_t i = 0; i < WEIR_COUNT(rounded); i++)
        check(weir_arena_format(&arena, "round_n(math::%s, 3)", rounded[i][0]).data, plain, rounded[i][1]);
}

static void test_string_and_tuple_functions(void **state)
{
    static const struct row rows[] = {
        {"(len(`äö€😀`), len($5), len($8), len(1, $1, 3), len(``))", "[4,3,0,3,0]"},
        {"len(1)", "error: needs a string or an array"},
        {"(contains($5, 2), contains($5, `1`), contains($5, ()), contains($8, 1))",
         "[true,false,true,false]"},
        {"(contains_any($5, (7, 1.0)), contains_any($5, (7, 8)), contains_any($5, $8))",
         "[true,false,false]"},
        {"contains_any($5, 1)", "error: argument 2 is an integer"},
        {"(str::from($3), str::from(2.0), str::from(1e21), str::from(-1.5e-7), str::from(()), "
         "str::from(1.0/0))",
         "[`ab`,`2`,`1000000000000000000000`,`-0.00000015`,`()`,`inf`]"},
        {"str::from((1, `a`, (true, ())))", "`(1, \\`a\\`, (true, ()))`"},
        {"(len(str::from(-5e-324)), len(str::from(-1.7e308)))", "[327,310]"},
        {"(str::to_uppercase(`äßıﬁ`), str::to_lowercase(`ÄI ΟΔΟΣ Σ ΑΣΑ`))", "[`ÄSSIFI`,`äi οδος σ ασα`]"},
        {"len(str::to_lowercase(`İ`))", "2"},
        {"(str::trim(`\u00a0\t a b\u3000\n`), str::trim(` `))", "[`a b`,``]"},
        {"str::trim(1)", "error: needs a string"},
        {"(str::substring(`äöü`, 1, 2), str::substring(`äöü`, 3), str::substring(`äöü`, 0, 3))",
         "[`ö`,``,`äöü`]"},
        {"str::substring(`äöü`, 4)", "error: the start, 4, is outside a string of 3 characters"},
        {"str::substring($3, -1)", "error: the start, -1"},
        {"str::substring($3, 0, 3)", "error: the end, 3"},
        {"str::substring($3, 2, 1)", "error: is before the start"},
        {"str::regex_matches(`cab`, $3 + `$`)", "true"},
        {"str::regex_matches($3, $3 + `(`)", "error: not a regular expression"},
        {"str::regex_matches($3, `(`)", "load: not a regular expression"},
        {"getmetadatapropertyvalue('[User].[line]') > 6", "true"},
        {"GetMetadataPropertyValue(`User`)", "{`line`:`7`}"},
        {"GetMetadataPropertyValue(`User.other`)", "null"},
    };
    (void)state;
    CHECK(rows, plain);
}

static void test_load_errors(void **state)
{
    static const struct row rows[] = {
        {" // nothing", "load: is empty"},
        {"`ä` + * 2", "load: column 7 of the expression: expected a value, but found `*`"},
        {"1 +", "load: it ends where a value should follow"},
        {"(1", "load: `)` should follow"},
        {"1)", "load: closes nothing"},
        {"(1,)", "load: expected a value"},
        {"1 2", "load: expected an operator"},
        {"+1", "load: expected a value"},
        {"`a", "load: never closed"},
        {"`a\\", "load: never closed"},
        {"1 /*/", "load: never closed"},
        {"`\\d`", "load: is written \\\\d"},
        {"1.2.3", "load: not a number"},
        {"1e", "load: not a number"},
        {"0x", "load: not a number"},
        {"0x8000000000000000", "load: does not fit"},
        {"$0", "load: the first input is $1"},
        {"$10", "load: there is no $10: `inputs` lists 9"},
        {"$18446744073709551617", "load: there is no $1844"},
        {"$metadata.topic", "load: belong in `inputs`"},
        {"$1.a", "load: a path belongs in `inputs`"},
        {"$1 = 1", "load: write =="},
        {"$1 += 1", "load: no assignment"},
        {"1; 2", "load: there is no `;`"},
        {"random()", "load: a replay must give the same results"},
        {"true AND false", "load: write &&"},
        {"(true or false)", "load: write ||"},
        {"not(true)", "load: write !"},
        {"$1 <> 2", "load: write !="},
        {"$1 == null", "load: write ()"},
        {"True", "load: small letters"},
        {"\u201ca\u201d", "load: straight quotes"},
        {"\xff", "load: not UTF-8"},
        {"heat > 1", "load: unknown name `heat`"},
        {"round", "load: needs its arguments"},
        {"ctof(1)", "load: did you mean `cToF`?"},
        {"sqrt(1)", "load: did you mean `math::sqrt`?"},
        {"math::round(1)", "load: did you mean `round`?"},
        {"IF(true, 1, 2)", "load: did you mean `if`?"},
        {"average($1)", "load: in a window's rules"},
        {"if(false, nothing(1), 2)", "load: unknown function `nothing`"},
        {"if(true, 1)", "load: if takes 3 arguments, not 2"},
        {"cToF(1, 2)", "load: cToF takes 1 argument, not 2"},
        {"scale(1, 2, 3, 4, 5, 6)", "load: scale takes 5 arguments, not 6"},
        {"min()", "load: min takes 1 or more arguments, not 0"},
        {"str::substring($3)", "load: takes 2 or 3 arguments, not 1"},
        {"GetMetadataPropertyValue($3)", "load: only a path in quotes"},
        {"GetMetadataPropertyValue(`EventHub.Ofset`)", "load: did you mean `Offset`?"},
    };
    (void)state;
    CHECK(rows, plain);
}

static void test_secret_text_is_not_quoted(void **state)
{
    (void)state;
    struct weir_error err;
    const struct weir_expression *expression;
    assert_int_equal(weir_expression_compile(WEIR_TEXT("hunter2"), &(struct weir_json){.concealed = true},
                                             &plain, &arena, &expression, &err),
                     WEIR_CONFIG);
    assert_null(strstr(err.message, "hunter2"));
}

static void test_like_sql(void **state)
{
    static const struct row rows[] = {
        {"($4 + 1, -$4, $4 == $4, 1 != $4, CTOF($4), str::from($4), Min(1, $4), $3 + $4 + $3)",
         "[null,null,null,null,null,null,null,null]"},
        {"($4 && false, $4 && true, $4 || true, false || $4, !$4)", "[false,null,true,null,null]"},
        {"(contains($5, 1), contains($5, 7), contains((1, 2), 7), contains($5, $4))",
         "[true,null,false,null]"},
        {"(contains_any($5, (1, ())), contains_any($5, (7, ())))", "[true,null]"},
        {"(TYPEOF($4), typeof($6), IF($4, 1, 2))", "[`empty`,`object`,2]"},
        {"$3 * 2", "error: $3 is a string"},
    };
    (void)state;
    CHECK(rows, (struct weir_expression_setting){.like_sql = true});
}

static bool bind(void *context, struct weir_text name, size_t input, size_t *slot)
{
    (void)context;
    *slot = BOUND_SLOT;
    return input == WEIR_NO_INPUT ? weir_text_is(name, "count") : input == 1 && weir_text_is(name, "max");
}

static void test_binding(void **state)
{
    static const struct row free_rows[] = {
        {"(max( $2 ), max($1), max($2, 1), count() + $1)", "[100,10,2.5,110]"},
        {"max($10)", "load: there is no $10"},
    };
    static const struct row strict_rows[] = {
        {"cToF(max($2)) - max(1, 2)", "210.0"},
        {"max($2) + $1", "load: as in average($1)"},
        {"max($2 + 1)", "load: must stand alone in an aggregate"},
        {"average($1 + $2)", "load: on one input alone"},
        {"avrage($1)", "load: did you mean `average`?"},
    };
    (void)state;
    CHECK(free_rows, (struct weir_expression_setting){.bind = bind});
    CHECK(strict_rows, ((struct weir_expression_setting){.bind = bind, .inputs_need_binding = true}));
}

static const char *repeat(const char *before, const char *middle, const char *after, size_t count)
{
    struct weir_builder text = {&arena, .bytes_max = SIZE_MAX};
    for (size_t i = 0; i < 2 * count + 1; i++)
        weir_builder_add(&text, weir_text_of(i < count ? before : i == count ? middle : after));
    weir_builder_add(&text, (struct weir_text){"", 1});
    return text.data;
}

static void test_limits(void **state)
{
    (void)state;
    check(repeat("$1 == 0 || ", "true", "", 20000), plain, "true");
    check(repeat("1 + ", "1", "", 20000), plain, "20001");
    check(repeat("(", "1", ")", WEIR_EXPRESSION_DEPTH_MAX), plain, "1");
    check(repeat("abs(", "1", ")", WEIR_EXPRESSION_DEPTH_MAX + 1), plain,
          "load: deeper than the limit of 64");
    check(repeat("(", "", "", 100000), plain, "load: deeper");
    check(repeat("!", "true", "", 100000), plain, "load: deeper");

    const char *part = weir_arena_format(&arena, "'%s' + ", repeat("x", "", "", 1024)).data;
    check(weir_arena_format(&arena, "len(%s)", repeat(part, "''", "", 1024)).data, plain, "1048576");
    check(repeat(part, "1", "", 1024), plain, "error: longer than the limit of 1048576 bytes");

    const char *ones = repeat("1, ", "7", "", 50000), *twos = repeat("2, ", "", "", 50000);
    check(weir_arena_format(&arena, "contains_any((%s), (%s 7.0))", ones, twos).data, plain, "true");
    check(weir_arena_format(&arena, "contains_any((%s), (%s 8))", ones, twos).data, plain, "false");
}

static const struct weir_expression *compile(const char *text)
{
    struct weir_error err;
    const struct weir_expression *expression;
    assert_ok(weir_expression_compile(weir_text_of(text), NULL,
                                      &(struct weir_expression_setting){.input_count = 4}, &arena,
                                      &expression, &err));
    return expression;
}

static void test_equalities(void **state)
{
    static const struct row rows[] = {
        {"$2 == $1", "10 all"},
        {"($1 == $2) && ($3 == $4 && $1 == $4)", "01 23 03 all"},
        {"$1 > 0 && $3 == $4 && $1 == 2", "23 "},
        {"$1 == $2 || $3 == $4", ""},
        {"$1 == $2 == $3", ""},
        {"!($1 == $2) && $1 != $3", ""},
    };
    (void)state;
    for (size_t i = 0; i < WEIR_COUNT(rows); i++) {
        struct weir_equalities found = weir_expression_equalities(compile(rows[i].text), &arena);
        const char *text = "";
        for (size_t j = 0; j < found.count; j++)
            text =
                weir_arena_format(&arena, "%s%zu%zu ", text, found.pairs[j].left, found.pairs[j].right).data;
        assert_text(weir_arena_format(&arena, "%s%s", text, found.are_all ? "all" : ""), rows[i].expected);
    }
}

static void test_describe(void **state)
{
    (void)state;
    struct weir_buffer out = {0};
    const struct weir_text names[] = {WEIR_TEXT("heat"), WEIR_TEXT("a\033b")};
    weir_expression_describe(compile(" abs($1)<0 // cold\n  || $2 == '$1\n' "), names, &out);
    assert_text(weir_buffer_text(&out), "abs(heat)<0 || a\\x1bb == '$1\\x0a'");
    weir_buffer_free(&out);
}

static void test_manual(void **state)
{
    (void)state;
    FILE *file = fopen(MANUAL, "r");
    assert_non_null(file);
    static char page[64 * 1024];
    assert_in_range(fread(page, 1, sizeof page - 1, file), 1, sizeof page - 2);
    fclose(file);

    const struct weir_function *tables[] = {weir_number_functions, weir_string_functions,
                                            weir_tuple_functions};
    for (size_t i = 0; i < WEIR_COUNT(tables); i++)
        for (const struct weir_function *function = tables[i]; function->name; function++)
            if (strstr(page, weir_arena_format(&arena, "`%s(", function->name).data) == NULL)
                fail_msg("the manual lacks %s", function->name);

    size_t examples = 0;
    for (char *rest = page, *line; (line = strsep(&rest, "\n")) != NULL;) {
        char *arrow = strstr(line, " → ");
        if (arrow == NULL)
            continue;
        const char *expected = arrow + strlen(" → ");
        *arrow = '\0';
        if (strncmp(expected, "error: ", strlen("error: ")) == 0)
            assert_contains(run(line, plain), expected + strlen("error: "));
        else
            check(line, plain, expected);
        examples++;
    }
    assert_true(examples > 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values),
        cmocka_unit_test(test_operators),
        cmocka_unit_test(test_failures_on_empty_are_told_apart),
        cmocka_unit_test(test_number_functions),
        cmocka_unit_test(test_string_and_tuple_functions),
        cmocka_unit_test(test_load_errors),
        cmocka_unit_test(test_secret_text_is_not_quoted),
        cmocka_unit_test(test_like_sql),
        cmocka_unit_test(test_binding),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_equalities),
        cmocka_unit_test(test_describe),
        cmocka_unit_test(test_manual),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    weir_arena_free(&arena);
    return failures;
}
