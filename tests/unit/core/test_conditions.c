/* drop, keep, branch and concatenate, and the last values that they and map remember. */
#include "tests/unit/core/rules_rig.h"

#define TWO_RULES WHEN("'a'", "$1 < 0") "," WHEN("'b'", "$1 < 0")
#define OVER_MAX WHEN("'v','$context(d).max'", "$1 > $2")

static void messages_go_where_the_rules_say(void **state)
{
    static const struct {
        const char *type, *options, *payload;
        const char *start; /* of the result; NULL for the payload, unchanged */
    } cases[] = {
        {"drop", GRAPH(TWO_RULES), "{'a': 1, 'b': 1}", NULL},
        {"drop", GRAPH(TWO_RULES), "{'a':1,'b':-1}", ""},
        {"drop", GRAPH(TWO_RULES), "{'a':-1}", ""},
        {"drop", GRAPH(TWO_RULES), "{'a':1}", "rule 2: b is missing"},
        {"drop", GRAPH(TWO_RULES), "<a/>", "f/s invalid: "},
        {"drop", GRAPH(""), "<a/>", NULL},
        {"drop", GRAPH(WHEN("'$metadata.topic'", "$1 == \\'u\\'")), "<a/>", NULL},
        {"drop", GRAPH(WHEN("'$metadata.k'", "$1 == ()")), "{}", "rule 1: $metadata.k is missing"},
        {"drop", GRAPH(WHEN("'a'", "$1 == ()")), "{}", "rule 1: a is missing"},
        {"drop", GRAPH(WHEN("'a'", "$1 == ()")), "{'a':null}", ""},
        {"drop", GRAPH(WHEN("'a ?? null'", "$1 == ()")), "{}", ""},
        {"drop", CLASSIC(WHEN("'a'", "$1 == ()")), "{}", ""},
        {"drop", CLASSIC(TWO_RULES), "{}", "rule 1: a is missing: "},
        {"drop", CLASSIC(WHEN("'a'", "$1")), "{'a':1}",
         "rule 1: the result must be true or false, not an integer"},
        {"drop", BY_ID GRAPH(OVER_MAX), "{'id':1,'v':6}", ""},
        {"drop", BY_ID GRAPH(OVER_MAX), "{'id':2,'v':6}", NULL},
        {"drop", BY_ID CLASSIC(OVER_MAX), "{'id':2,'v':6}", "rule 1: $context(d).max is missing"},
        {"drop", BY_ID CLASSIC(OVER_MAX), "{'id':3,'v':6}", NULL},
        {"drop", "'datasets':[{'key':'other'}]", "{}", "dataset 'other' was never loaded"},
        {"keep", GRAPH(TWO_RULES), "{'a':-1,'b':-1}", NULL},
        {"keep", GRAPH(TWO_RULES), "{'a':-1,'b':1}", ""},
        {"keep", GRAPH(TWO_RULES), "{'a':1}", ""},
        {"keep", BY_ID GRAPH(OVER_MAX), "{'id':3,'v':6}", NULL},
        {"keep", BY_ID GRAPH(WHEN("'$context(d).id ?? null'", "$1 != ()")), "{'id':3}", ""},
        {"branch", "'inputs':'a','expression':'$1 > 0'", "{'a': 1}", NULL},
        {"branch", "'inputs':'a','expression':'$1 > 0'", "{'a': 0}", "f/else t {'a': 0}"},
        {"branch", "'inputs':'a','expression':'$1 > 0','description':'hot'", "{}",
         "rule 1 'hot': a is missing"},
        {"branch", BY_ID "'inputs':'$context(d).max','expression':'$1 > 0'", "{'id':3}", "f/else t "},
        {"concatenate", "", "<a/>", NULL},
    };
    struct rig *rig = *state;
    rules_plan(rig, "concatenate", "");
    rules_load_rows(rig);
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        rules_plan(rig, cases[i].type, cases[i].options);
        const char *result = rules_send(rig, cases[i].payload);
        const char *start = cases[i].start ? cases[i].start : cases[i].payload;
        if (strncmp(result, start, strlen(start)) != 0 || rig->outcome.drops != (*start == '\0') ||
            rig->outcome.drops + rig->entry.output_count + rig->entry.reject_count != 1)
            fail_msg("%s %s on %s gave \"%s\"", cases[i].type, cases[i].options, cases[i].payload, result);
    }
}

static void the_message_comes_before_the_last_value_and_that_before_the_default(void **state)
{
    struct rig *rig = *state;
    rules_plan(rig, "map", CLASSIC(COPY("a ? $last ?? 0", "a") "," COPY("b ? $last", "b")));
    assert_string_equal(rules_send(rig, "{}"), "{'a':0}");
    assert_string_equal(rules_send(rig, "{'a':null,'b':null}"), "{'a':0,'b':null}");
    assert_string_equal(rules_send(rig, "{'a':1.50,'b':{'c':[1]}}"), "{'a':1.50,'b':{'c':[1]}}");
    assert_string_equal(rules_send(rig, "{'a':null}"), "{'a':1.50,'b':{'c':[1]}}");
    assert_string_equal(rules_send(rig, "{'a':1.50}"), "{'a':1.50,'b':{'c':[1]}}");
    assert_string_equal(rig_send(rig, "u", "{'b':2}"), "f/out u {'a':1.50,'b':2}");
}

static void a_dropped_message_is_remembered_even_by_rules_that_were_not_tried(void **state)
{
    struct rig *rig = *state;
    rules_plan(rig, "drop", GRAPH(WHEN("'a ?? 0'", "$1 < 0") "," WHEN("'b ? $last'", "$1 < 0")));
    assert_string_equal(rules_send(rig, "{'a':-1,'b':1}"), "");
    assert_string_equal(rules_send(rig, "{}"), "{}");
}

static void a_message_rejected_here_or_further_on_is_not_remembered(void **state)
{
    static const char *const steps[] = {
        "'type':'map','options':{" GRAPH(ALL SET("'a ? $last'", "1 / $1", "b")) "}",
        "'type':'keep','options':{" GRAPH(WHEN("'a ? $last'", "1 / $1 >= 0")) "}",
        "'type':'branch','options':{'inputs':'a ? $last','expression':'1 / $1 >= 0'}"};
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(steps); i++) {
        rig_plan(rig,
                 weir_arena_format(
                     &rig->arena,
                     RIG_PLAN(RIG_FLOW(
                         "f", RIG_SOURCE("in", "", "1") "{'role':'step','name':'s',%s,'to':[2]}," RIG_SINK(
                                  "out", "'topic':'${payload.to}'"))),
                     steps[i])
                     .data);
        assert_contains(rules_send(rig, "{'a':0,'to':'t'}"), "rule ");
        assert_false(rig->outcome.changed_state);
        assert_contains(rules_send(rig, "{'a':1}"), "noTopic");
        assert_false(rig->outcome.changed_state);
        rules_send(rig, "{'a':1,'to':'t'}");
        assert_true(rig->outcome.changed_state);
    }
}

static size_t count_last_values(const struct rig *rig)
{
    struct weir_state_owner owner = {0};
    size_t next = 0;
    return weir_graph_next_owner(rig->graph, &next, &owner) ? owner.count : 0;
}

static void last_values_follow_their_fields_into_a_new_plan(void **state)
{
    struct rig *rig = *state;
    rules_plan(rig, "map",
               CLASSIC(COPY("a ? $last", "a") "," COPY("b ? $last", "b") "," COPY("\\'b\\'?$last", "c")));
    assert_int_equal(count_last_values(rig), 0);
    rules_send(rig, "{'a':1,'b':2}");
    assert_int_equal(count_last_values(rig), 2);
    rules_plan(rig, "map", CLASSIC(COPY("$metadata.b ? $last", "m") "," COPY("$source.b ? $last", "b")));
    assert_string_equal(rules_send(rig, "{}"), "{'b':2}");
    rules_plan(rig, "map", CLASSIC(COPY("a ? $last", "a")));
    assert_string_equal(rules_send(rig, "{}"), "{}");
}

static void a_row_and_what_finds_it_can_be_remembered(void **state)
{
    struct rig *rig = *state;
    rules_plan(rig, "map", BY_ID GRAPH(COPY("$context(d).max ? $last", "max")));
    rules_load_rows(rig);
    assert_string_equal(rules_send(rig, "{'id':3}"), "{}");
    assert_string_equal(rules_send(rig, "{'id':1}"), "{'max':5}");
    assert_string_equal(rules_send(rig, "{'id':3}"), "{'max':5}");
    rules_plan(rig, "map",
               "'datasets':[{'key':'set.1','inputs':['$context(set.1).id','id ? $last'],'expression':'$1 == "
               "$2'}]," GRAPH(COPY("$context(set.1).max", "max")));
    assert_string_equal(rules_send(rig, "{'id':1}"), "{'max':5}");
    assert_string_equal(rules_send(rig, "{}"), "{'max':5}");
}

static void conditions_are_checked_and_put_into_words(void **state)
{
    assert_contains(rules_check(*state, "drop", GRAPH(WHEN("'heat'", "$1 < 0"))),
                    "step s drops when heat < 0");
    assert_contains(rules_check(*state, "keep", GRAPH(TWO_RULES)), "\n    rule 2: drops unless b < 0\n");
    assert_contains(rules_check(*state, "drop", BY_ID GRAPH(OVER_MAX)),
                    "$context(d) is the first row of dataset 'set.1' where id == $context.id");
    assert_contains(rules_check(*state, "drop", GRAPH(WHEN("'*'", "$1 < 0"))),
                    "only the inputs of a map rule");
    assert_contains(rules_check(*state, "drop", GRAPH("{'inputs':'a'}")), "'expression' is required");
    assert_contains(rules_check(*state, "keep", GRAPH(COPY("a", "b"))), "unknown option 'output'");
    assert_contains(rules_check(*state, "branch", "'inputs':'a'"), "'expression' is required");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(messages_go_where_the_rules_say),
        rig_test(the_message_comes_before_the_last_value_and_that_before_the_default),
        rig_test(a_dropped_message_is_remembered_even_by_rules_that_were_not_tried),
        rig_test(a_message_rejected_here_or_further_on_is_not_remembered),
        rig_test(last_values_follow_their_fields_into_a_new_plan),
        rig_test(a_row_and_what_finds_it_can_be_remembered),
        rig_test(conditions_are_checked_and_put_into_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
