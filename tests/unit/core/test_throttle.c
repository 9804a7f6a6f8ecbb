#include <stdlib.h>

#include "tests/unit/core/rig.h"

#define LIMIT(topic, rate) "{'topic':'" topic "','maxMessagesPerSecond':" #rate "}"

static const char *plan_of(struct rig *rig, const char *limits, const char *sink_options)
{
    return weir_arena_format(&rig->arena,
                             RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("in", "", "1") "%s" RIG_SINK("out", "%s"))),
                             weir_arena_format(&rig->arena,
                                               "{'role':'step','name':'t','type':'throttle','to':[2],"
                                               "'options':{'perTopicThrottles':[%s]}},",
                                               limits)
                                 .data,
                             sink_options)
        .data;
}

/* `traffic` is words of the form TOPIC@MS. Returns those that came out. */
static const char *run(struct rig *rig, const char *traffic)
{
    const char *passed = "";
    char *rest = (char *)weir_arena_copy(&rig->arena, weir_text_of(traffic)).data;
    for (char *word; (word = strsep(&rest, " ")) != NULL;) {
        struct weir_text topic = {word, strcspn(word, "@")};
        rig->next.timer_ms = strtoll(word + topic.size + 1, NULL, 10);
        rig_send(rig, weir_arena_copy(&rig->arena, topic).data, "not JSON");
        assert_int_equal(rig->entry.output_count + rig->entry.reject_count + rig->outcome.drops, 1);
        if (rig->entry.output_count == 0)
            continue;
        assert_text(rig->entry.outputs[0].message.payload, "not JSON");
        passed = weir_arena_format(&rig->arena, "%s%s%s", passed, *passed ? " " : "", word).data;
    }
    return passed;
}

static void rates(void **state)
{
    static const struct {
        const char *limits, *traffic, *passed;
    } cases[] = {
        {LIMIT("a", 10), "a@0 a@99 a@100 a@199 a@200", "a@0 a@100 a@200"},
        {LIMIT("a", 3), "a@0 a@333 a@334", "a@0 a@334"},
        {LIMIT("a", 0.1), "a@0 a@9999 a@10000", "a@0 a@10000"},
        {LIMIT("a", '2'), "a@0 a@499 a@500", "a@0 a@500"},
        {LIMIT("a", 1e9), "a@0 a@0 a@1", "a@0 a@1"},
        {LIMIT("a", 1e-300), "a@0 a@9000000000000", "a@0"},
        {LIMIT("a", 0), "a@0 a@5000 b@5000", "b@5000"},
        {LIMIT("a", 1), "a@0 a@60000 a@60001 a@60002", "a@0 a@60000"},
        {LIMIT("a/#", 1), "a@0 a/b@1 ab@2 a/b/c@1000", "a@0 ab@2 a/b/c@1000"},
        {LIMIT("+/x", 1), "a/x@0 b/x@1 a/b/x@2", "a/x@0 a/b/x@2"},
        {LIMIT("#", 1) "," LIMIT("a", 100), "a@0 a@10", "a@0"},
        {LIMIT("a", 100) "," LIMIT("#", 1), "a@0 b@0 a@10 c@10", "a@0 b@0 a@10"},
        {"", "a@0 a@0", "a@0 a@0"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        rig_plan(rig, RIG_PLAN(""));
        rig_plan(rig, plan_of(rig, cases[i].limits, ""));
        assert_string_equal(run(rig, cases[i].traffic), cases[i].passed);
    }
}

static void a_message_rejected_further_on_uses_no_turn(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, plan_of(rig, LIMIT("#", 1), "'topic':'${inputTopic.2}'"));
    assert_string_equal(run(rig, "a@0 a/b@1 a/b@2"), "a/b@1");
}

static void a_filter_keeps_its_time_through_a_new_plan(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, plan_of(rig, LIMIT("a", 1) "," LIMIT("b", 1), ""));
    assert_string_equal(run(rig, "b@0 a@100"), "b@0 a@100");
    rig_plan(rig, plan_of(rig, LIMIT("c", 1) "," LIMIT("a", 2), ""));
    assert_string_equal(run(rig, "c@200 a@599 a@600"), "c@200 a@600");
    rig_plan(rig, plan_of(rig, LIMIT("b", 1), ""));
    assert_string_equal(run(rig, "b@700"), "b@700");
}

static void bad_limits_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {LIMIT("a", -1), "finite number of at least 0"},
        {LIMIT("a", 1e999), "finite number"},
        {LIMIT("a", 'NaN'), "finite number"},
        {"{'topic':'a','maxMessagesPerSecond':''}", "finite number"},
        {"{'topic':'a'}", "finite number"},
        {"{'maxMessagesPerSecond':1}", "'topic' is required"},
        {LIMIT("a/#/b", 1), "'topic' "},
        {LIMIT("", 1), "'topic' is empty"},
        {LIMIT("a", 1) "," LIMIT("b", 1) "," LIMIT("a", 2), "throttles 1 and 3 have the same 'topic'"},
        {"{'topic':'a','maxMessagePerSecond':1}", "did you mean 'maxMessagesPerSecond'"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *body = weir_arena_format(&rig->arena, "{'plan':%s}", plan_of(rig, cases[i][0], "")).data;
        assert_contains(rig_step(rig, WEIR_RECORD_CONFIG, "", body), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(rates),
        rig_test(a_message_rejected_further_on_uses_no_turn),
        rig_test(a_filter_keeps_its_time_through_a_new_plan),
        rig_test(bad_limits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
