/* The native form's shorthands, names and wiring. */
#include "tests/unit/schemas/loading.h"

#define RULE "inputs: [a], expression: $1 < 0"
#define DROP "drop: {" RULE "}"
#define BRANCH(wiring) "branch: {" RULE wiring "}"
#define COPY "{inputs: [a], output: b}"
#define STEPS(steps) FLOW(IN, steps, OUT)
#define TWO_SINKS "{name: hot, " OUT "}, {name: cold, " OUT "}"
#define HEADERS(headers) FLOW(IN, "", "mqtt: {url: u, topic: out, headers: " headers "}")

static const struct row refused[] = {
    {STEPS("filter: {" RULE "}"), ":4:11: ", "\"drop\" discards a message when a rule is true"},
    {STEPS("runningTotal: [a]"), ":4:11: ", "expected options"},
    {STEPS("drop: {rules: [], " RULE "}"), ":4:29: ", "\"inputs\" belongs inside one of the rules"},
    {STEPS("keep: {filter: [{" RULE "}]}"), ":4:18: ", "unknown option \"filter\""},
    {STEPS("runningTotal: {readings: a}, runningTotal: {readings: b}"), ":4:40: ", "a \"name\" of its own"},
    {STEPS("drop: {inputs: ['a ? $last'], expression: $1}, drop: {inputs: ['b?$LAST'], expression: $1}"),
     ":4:58: ", "a \"name\" of its own"},
    {STEPS("{to: [mqt], " DROP "}"), ":4:17: ", "did you mean \"mqtt\"?"},
    {STEPS("{to: [[a]], " DROP "}"), ":4:17: ", "not an array"},
    {STEPS("{to: drop, " DROP "}"), ":5:8: ", "reached by no source"},
    {STEPS("{to: [drop, mqtt], " DROP "}"), ":4:11: ", "cycle"},
    {STEPS("{to: [], " DROP "}"), ":4:11: ", "leads nowhere"},
    {STEPS("{otherwise: mqtt, " DROP "}"), ":4:11: ", "is not a branch"},
    {STEPS("{name: mqtt, to: mqtt, " DROP "}"), ":4:24: ", "write steps/mqtt or to/mqtt"},
    {STEPS("{to: a, " BRANCH(", to: b") "}"), ":4:61: ", "\"to\" is given twice"},
    {FLOW(IN, BRANCH(", otherwise: cold"), TWO_SINKS), ":4:11: ", "must say which it feeds"},
    {STEPS("{to: [mqtt, mqtt-rejects], " DROP "}") "  rejects: [" OUT "]", ":6:13: ", "takes rejects"},
    {FLOW(IN, "", "{to: a, " OUT "}"), ":5:9: ", "no destination \"to\""},
    {HEADERS("[{actionType: Add, key: a}]"), ":5:46: ", "AddOrReplace"},
    {HEADERS("{a: }"), ":5:45: ", "needs a \"value\""},
    {HEADERS("a"), ":5:35: ", "expected fields"},

    {HEADERS("{a: '${env:SECRET}'}"), ":5:45: ", "\"SECRET\" is named like a secret"},
    {STEPS("drop: {inputs: [a], expression: '$1 == \"${file:secrets/trust/b}\"'}"),
     ":4:31: ", "like a secret"},
    {FLOW(IN, "", "mqtt: {url: u, topic: 'a/${env:API_KEY}'}"), ":5:23: ", "like a secret"},
    {FLOW("mqtt: {url: u, password: hunter2}", "", "mqtt: {url: u, topic: 'a/${env:WORD}'}"),
     ":5:23: ", "refers to the secret \"password\" of a.yaml:3"},
};

static void bad_items_name_place_and_cause(void **state)
{
    (void)state;
    expect_refusals(refused, WEIR_COUNT(refused), false);
}

static void a_branch_with_one_port_is_warned_of(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {STEPS(BRANCH("")), ":4:11: ", "nothing follows the false port"},
        {STEPS(BRANCH(", to: [], otherwise: mqtt")), ":4:11: ", "nothing follows the true port"},
        {.text = STEPS(BRANCH(", otherwise: mqtt"))},
    };
    expect_warnings(rows, WEIR_COUNT(rows), false);
}

static void shorthands_mean_the_long_form(void **state)
{
    (void)state;
    static const char *const same[][2] = {
        {STEPS(DROP), STEPS("drop: {rules: [{" RULE "}]}")},
        {STEPS(DROP), STEPS("drop: [{" RULE "}]")},
        {STEPS(DROP), STEPS("drop: {rules: {" RULE "}}")},
        {STEPS(DROP), STEPS("drop: {filter: [{type: Filter, " RULE "}]}")},
        {STEPS("map: {dialect: classic, inputs: [a], output: b}"),
         STEPS("map: {map: [" COPY "], dialect: Classic}")},
        {HEADERS("{a: 1}"), HEADERS("[{value: '1', key: a, actionType: addorreplace}]")},
        {HEADERS("{actionType: Remove, key: a}"),
         FLOW(IN, "", "{headers: [{actionType: Remove, key: a}], " OUT "}")},
        {STEPS(DROP ", " DROP ", {name: drop-2, " DROP "}"),
         STEPS("{name: drop, " DROP "}, {name: drop-3, " DROP "}, {name: drop-2, " DROP "}")},
    };
    for (size_t i = 0; i < WEIR_COUNT(same); i++)
        expect_same_plan(false, same[i][0], same[i][1]);
}

static void a_step_that_remembers_is_never_numbered(void **state)
{
    (void)state;
    expect_same_plan(
        false, STEPS("map: " COPY ", map: {inputs: ['a ? $last'], output: b}"),
        STEPS("{name: map-2, map: " COPY "}, {name: map, map: {inputs: ['a ? $last'], output: b}}"));
}

static void group_names_in_an_expression_are_not_substituted(void **state)
{
    (void)state;
    expect_loaded(STEPS("map: {inputs: [a], output: b, expression: "
                        "'str::regex_replace($1, \"(?P<NAME>${env:WORD})\", \"${NAME}$1\")'}"),
                  false);
    assert_contains(as_json(config.plan),
                    "str::regex_replace($1, \\\"(?P<NAME>hunter2)\\\", \\\"${NAME}$1\\\")");
    assert_int_equal(config.warnings.count, 0);
}

static void items_lead_where_they_say_or_else_to_the_next(void **state)
{
    (void)state;
    expect_loaded(FLOW(IN ", {name: direct, to: [to/cold, hot], " IN "}",
                       BRANCH(", otherwise: to/cold") ", {name: cold, to: hot, concatenate: }",
                       TWO_SINKS) "  rejects: [" OUT "]",
                  false);
    const char *plan = as_json(config.plan);
    assert_contains(plan, "\"name\":\"mqtt\",\"options\":{\"topics\":[\"in/#\"]},\"to\":[2]}");
    assert_contains(plan, "\"name\":\"direct\",\"options\":{\"topics\":[\"in/#\"]},\"to\":[5,4]}");
    assert_contains(plan, "\"to\":[3],\"otherwise\":[5]}");
    assert_contains(plan, "\"options\":{},\"to\":[4]}");
    assert_contains(plan, "\"name\":\"mqtt-rejects\",\"options\":{\"topic\":\"out\"},\"rejects\":true}");
    assert_string_equal(config.sinks[2].name, "f/mqtt-rejects");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_items_name_place_and_cause),
        cmocka_unit_test(a_branch_with_one_port_is_warned_of),
        cmocka_unit_test(shorthands_mean_the_long_form),
        cmocka_unit_test(a_step_that_remembers_is_never_numbered),
        cmocka_unit_test(group_names_in_an_expression_are_not_substituted),
        cmocka_unit_test(items_lead_where_they_say_or_else_to_the_next),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
