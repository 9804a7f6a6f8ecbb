#include "tests/unit/core/rig.h"

#define RULE(input, output, expression) \
    "{'inputs':['" input "'],'output':'" output "','expression':'" expression "'}"
#define ONE(expression) "'accumulate':[" RULE("v", "r", expression) "]"
#define SUM ONE("sum($1)")
#define COUNT "'accumulate':[" RULE("n", "r", "count($1)") "]"
#define TRIGGER(input, trigger, boundary) \
    "{'inputs':['" input "'],'trigger':'" trigger "','boundaryMessage':'messageIn" boundary "'}"
#define WINDOW(name, options, to) \
    "{'role':'step','name':'" name "','type':'window','options':{" options "},'to':[" to "]},"
#define FLOW(steps, sink) RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("in", "", "1") steps RIG_SINK("out", sink)))

static uint64_t offset;

static const char *plan_of(struct rig *rig, const char *options)
{
    return weir_arena_format(&rig->arena, FLOW(WINDOW("w", "%s", "2"), ""), options).data;
}

static void start(struct rig *rig, const char *options)
{
    offset = 0;
    rig_plan(rig, RIG_PLAN(""));
    rig_plan(rig, plan_of(rig, options));
}

/* A tick if `payload` is NULL. The time of day is the timer's unless `rig->next` has one. */
static const char *at(struct rig *rig, int64_t ms, const char *topic, const char *payload)
{
    rig->next.offset = ++offset;
    rig->next.timer_ms = ms;
    rig->next.wall_ms = rig->next.wall_ms ? rig->next.wall_ms : ms;
    return rig_step(rig, payload ? WEIR_RECORD_MESSAGE : WEIR_RECORD_TICK, topic, payload ? payload : "");
}

/* Sends {"n": 1, "v": WORD} for each word, with no "v" for a dash, and then lets the last window time out.
 * Gives the outputs, and any rejects by their details. */
static const char *run(struct rig *rig, const char *options, const char *values)
{
    start(rig, options);
    struct weir_text results = WEIR_TEXT("");
    char *rest = (char *)weir_arena_copy(&rig->arena, weir_text_of(values)).data;
    for (const char *word = ""; word != NULL;) {
        word = strsep(&rest, " ");
        if (word == NULL)
            at(rig, 1000000, "", NULL);
        else if (strcmp(word, "-") == 0)
            at(rig, 1, "t", "{'n':1}");
        else
            at(rig, 1, "t", weir_arena_format(&rig->arena, "{'n':1,'v':%s}", word).data);
        for (size_t i = 0; i < rig->entry.output_count; i++)
            results = weir_arena_format(&rig->arena, "%s %.*s", results.data,
                                        WEIR_TEXT_ARG(rig->entry.outputs[i].message.payload));
        for (size_t i = 0; i < rig->entry.reject_count; i++)
            results = weir_arena_format(&rig->arena, "%s %.*s", results.data,
                                        WEIR_TEXT_ARG(rig->entry.rejects[i].fault.detail));
    }
    return results.data + (results.size > 0);
}

static void aggregates(void **state)
{
    static const struct {
        const char *expression, *values, *output;
    } cases[] = {
        {"sum($1)", "1 2.5 '4' true null - [1]", "{'r':3.5}"},
        {"sum($1)", "- 'x'", "{'r':0.0}"},
        {"sum($1)", "0.1 0.2", "{'r':0.30000000000000004}"},
        {"sum($1)", "1e16 1 -1e16", "{'r':0.0}"},
        {"average($1)", "1 'x' 2", "{'r':1.5}"},
        {"min($1)", "3 -2 '-9' 5", "{'r':-2.0}"},
        {"max($1)", "-3 -2 '9' -5", "{'r':-2.0}"},
        {"count($1)", "1 'x' {} false null -", "{'r':4}"},
        {"count($1)", "-", "{'r':0}"},
        {"count($1) / 2", "1 1 1", "{'r':1}"},
        {"first($1)", "- null 'a' 2", "{'r':'a'}"},
        {"first($1)", "9007199254740993 2", "{'r':9007199254740993}"},
        {"last($1)", "1 {'a':[1.50,null]} null -", "{'r':{'a':[1.50,null]}}"},
        {"last($1) - first($1)", "100 - 130", "{'r':30}"},
        {"cToF(average($1))", "90 110", "{'r':212.0}"},
        {"min(max($1), 4.0)", "1 9", "{'r':4.0}"},
        {"if(count($1) > 0, max($1), ())", "-", "{}"},
        {"7", "1", "{'r':7}"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *options =
            weir_arena_format(&rig->arena, "'timeout':'1s'," ONE("%s"), cases[i].expression).data;
        assert_string_equal(run(rig, options, cases[i].values), rig_json(&rig->arena, cases[i].output).data);
    }
}

static void a_failing_rule_rejects_the_window_once(void **state)
{
    static const char *const cases[][3] = {
        {"average($1)", "'x' -", "no message had a number at v"},
        {"min($1)", "- -", "no message had a number at v"},
        {"max($1)", "- null", "no message had a number at v"},
        {"first($1)", "null -", "no message had a value at v"},
        {"last($1)", "- -", "no message had a value at v"},
        {"sum($1)", "1e308 1e308", ""},
        {"first($1) * 2", "'a' 'b'", ""},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *options = weir_arena_format(&rig->arena, "'count':9," ONE("%s"), cases[i][0]).data;
        const char *result = run(rig, options, cases[i][1]);
        assert_contains(result, "the window of 2 messages, offsets 1 to 2: rule 1 (r): ");
        assert_contains(result, cases[i][2]);
        assert_int_equal(rig->entry.output_count, 0);
        assert_int_equal(rig->entry.reject_count, 1);
        assert_int_equal(rig->entry.rejects[0].held_since, 1);
        assert_text(rig->entry.rejects[0].fault.reason, "ruleFailed");
        assert_true(weir_graph_due_ms(rig->graph) == WEIR_NEVER);
    }
}

#define ON(trigger, boundary) "'triggers':[" TRIGGER("v", trigger, boundary) "]"

/* Each payload with one digit has 13 bytes. */
static void closing_conditions(void **state)
{
    static const struct {
        const char *options, *values, *sizes;
    } cases[] = {
        {"'count':2", "1 1 1 1 1", "221"},
        {"'count':1", "1 1", "11"},
        {"'count':3,'boundary':'messageInNext'", "1 1 1 1 1", "221"},
        {"'count':1,'boundary':'messageInNext'", "1 1 1", "111"},
        {"'count':{'type':'messageCount','maxMessageCount':2,'boundaryMessage':'messageInNext'}", "1 1",
         "11"},
        {"'maxBytes':26", "1 1 1", "21"},
        {"'maxBytes':27", "1 1 1 1", "31"},
        {"'memory':{'maxBufferBytes':39,'boundaryMessage':'messageInNext'}", "1 1 1 1 1", "221"},
        {"'memory':{'maxBufferBytes':26,'boundaryMessage':'messageInNext'},'count':2", "1 1 1", "111"},
        {"'count':2," ON("$1 == 9", "Next"), "1 9 1", "21"},
        {"'triggers':[" TRIGGER("v", "$1 > 5", "Next") "," TRIGGER("v", "$1 > 2", "Current") "]", "1 9 3 1",
         "121"},
        {"'triggers':{'type':'expression','rules':[" TRIGGER("v", "$1 == 9", "Current") "]}", "9 1 9", "12"},
        {ON("$1 == 9", "Next"), "9 1 9 9", "211"},
        {ON("$1 == ()", "Current"), "1 - 1 null 1", "221"},
        {ON("$1 > 5", "Current"), "'x' - 9 1", "31"},
        {ON("$1", "Current"), "1 true 1", "21"},
        {ON("running_sum($1) + $1 > 10", "Current"), "5 5 1 9 1", "32"},
        {ON("running_sum($1) + $1 > 10", "Next"), "6 6 4 1", "121"},
        {ON("running_sum($1) == 0 && running_avg($1) == 0", "Current"), "3 4", "11"},
        {ON("running_avg($1) == 2", "Current"), "1 3 9 1", "31"},
        {ON("$1 < running_min($1)", "Next"), "5 6 5 4 4", "32"},
        {ON("$1 > running_max($1)", "Next"), "-5 -6 -4 -4", "22"},
        {ON("running_min($1) == 7 && running_max($1) == 7", "Current"), "7 7", "11"},
        {ON("running_count($1) == 2", "Current"), "1 - null 'x' 1 1", "51"},
        {ON("running_count() == 2", "Current"), "- - - -", "31"},
        {ON("$1 - first($1) >= 3", "Next"), "- 1 3 4 6 7", "321"},
        {ON("$1 < prev($1)", "Next"), "1 5 - 4 4", "32"},
        {ON("changed($1)", "Next"), "'a' 'a' 'b' 1 1.0", "212"},
        {ON("changed($1)", "Next"), "1 - null 1", "121"},
        {ON("changed($1)", "Next"), "{'a':1} {'a':1} {'a':2}", "21"},
        {ON("changed($1)", "Current"), "1 2 3 3", "22"},
        {"'triggers':[" TRIGGER("v ? $last ?? 0", "changed($1)", "Next") "]", "- 0 1 - 1", "23"},
        {"'triggers':[" TRIGGER("v ? $last", "$1 == 9", "Current") "]", "9 - 1 -", "112"},
        {"'triggers':[" TRIGGER("$metadata.topic", "len($1) == 1", "Current") "]", "1 1", "11"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *expected = "";
        for (const char *size = cases[i].sizes; *size != '\0'; size++)
            expected = weir_arena_format(&rig->arena, "%s {\"r\":%c}", expected, *size).data;
        const char *options = weir_arena_format(&rig->arena, "%s," COUNT, cases[i].options).data;
        const char *actual = run(rig, options, cases[i].values);
        if (strcmp(actual, expected + 1) != 0)
            fail_msg("%s over %s gave %s", cases[i].options, cases[i].values, actual);
    }
}

static void a_failing_trigger_is_counted(void **state)
{
    struct rig *rig = *state;
    start(rig, ON("$1 > 5", "Current") "," COUNT);
    assert_string_equal(at(rig, 1, "t", "{}"), "");
    assert_int_equal(rig->outcome.skips, 1);
}

static void time_closes_windows(void **state)
{
    struct rig *rig = *state;
    start(rig, "'every':'10s','count':3," SUM);
    at(rig, 7000, "t", "{'v':1}");
    assert_int_equal(weir_graph_due_ms(rig->graph), 10000);
    assert_string_equal(at(rig, 9999, "", NULL), "");
    assert_string_equal(at(rig, 10000, "t", "{'v':2}"), "f/out t {'r':1.0}");
    at(rig, 11000, "t", "{'v':2}");
    assert_string_equal(at(rig, 12000, "t", "{'v':2}"), "f/out t {'r':6.0}");
    assert_true(weir_graph_due_ms(rig->graph) == WEIR_NEVER);
    at(rig, 13000, "t", "{'v':4}");
    assert_int_equal(weir_graph_due_ms(rig->graph), 20000);
    assert_contains(at(rig, 95000, "t", "{"), "f/out t {'r':4.0} | f/w invalid: ");

    start(rig, "'count':9," SUM);
    at(rig, 1234, "t", "{'v':1}");
    assert_string_equal(at(rig, 61233, "t", "{'v':1}"), "");
    assert_string_equal(at(rig, 61234, "", NULL), "f/out t {'r':2.0}");
}

static int64_t due_after(struct rig *rig, int64_t timer_ms, int64_t wall_ms)
{
    rig->next.wall_ms = wall_ms;
    at(rig, timer_ms, "t", "{'v':1}");
    return weir_graph_due_ms(rig->graph);
}

static void boundaries_follow_steps_of_the_clock_but_not_its_jitter(void **state)
{
    struct rig *rig = *state;
    start(rig, "'every':'10s'," SUM);
    assert_int_equal(due_after(rig, 5000, 5001), 10000);
    assert_int_equal(due_after(rig, 10000, 9999), 20000);
    assert_int_equal(due_after(rig, 20100, 19500), 30000);
    assert_int_equal(due_after(rig, 21000, 504000), 30000);
    assert_int_equal(due_after(rig, 30000, 513000), 37000);
    assert_int_equal(due_after(rig, 37000, 519999), 47000);
    assert_int_equal(due_after(rig, 47000, -2000), 49000);
}

static void an_output_joins_a_later_window_that_is_due_with_it(void **state)
{
    struct rig *rig = *state;
    offset = 0;
    rig_plan(rig, FLOW(WINDOW("a", "'every':'10s','accumulate':[" RULE("v", "v", "sum($1)") "]", "2")
                           WINDOW("b", "'every':'20s'," SUM, "3"),
                       ""));
    at(rig, 1000, "t", "{'v':1}");
    at(rig, 11000, "t", "{'v':2}");
    assert_string_equal(at(rig, 20000, "t", "{'v':4}"), "f/out t {'r':3.0}");
}

static void the_output_has_the_last_messages_topic_and_properties(void **state)
{
    static const struct weir_property early[] = {{{"a", 1}, {"1", 1}}},
                                      late[] = {{{"b", 1}, {"2", 1}}, {{"b", 1}, {"", 0}}};
    struct rig *rig = *state;
    start(rig, ON("$1 == 9", "Next") "," SUM);
    rig->next.message = (struct weir_message){.properties = early, .property_count = 1};
    at(rig, 1, "x", "{'v':1}");
    rig->next.message = (struct weir_message){.properties = late, .property_count = 2, .retain = true};
    at(rig, 2, "y", "{'v':2}");
    assert_string_equal(at(rig, 3, "z", "{'v':9}"), "f/out y {'r':3.0}");
    const struct weir_message *output = &rig->entry.outputs[0].message;
    assert_int_equal(output->property_count, 2);
    assert_text(output->properties[0].key, "b");
    assert_text(output->properties[0].value, "2");
    assert_false(output->retain);
}

static void a_reject_further_on_is_about_the_window(void **state)
{
    struct rig *rig = *state;
    offset = 40;
    rig_plan(rig, FLOW(WINDOW("w", "'count':2," SUM, "2"), "'topic':'${inputTopic.2}'"));
    at(rig, 1, "t", "{'v':1}");
    assert_contains(at(rig, 2, "t", "{'v':1}"), "noTopic");
    assert_int_equal(rig->entry.rejects[0].held_since, 41);
}

static void keys_close_by_deadline_and_then_in_byte_order(void **state)
{
    struct rig *rig = *state;
    start(rig, "'key':'at.id','timeout':'1s'," SUM);
    static const char *const keys[] = {"'b'", "'a b'", "7", "'a'", "'7'", "7.0", "true", "''", "'b'"};
    at(rig, 1, "t", "{'at':{'id':'z'},'v':1}");
    for (size_t i = 0; i < WEIR_COUNT(keys); i++)
        at(rig, 2, "t", weir_arena_format(&rig->arena, "{'at':{'id':%s},'v':1}", keys[i]).data);
    assert_string_equal(at(rig, 5000, "", NULL),
                        "f/out t {'at':{'id':'z'},'r':1.0} | f/out t {'at':{'id':''},'r':1.0} | "
                        "f/out t {'at':{'id':7},'r':2.0} | f/out t {'at':{'id':'7'},'r':1.0} | "
                        "f/out t {'at':{'id':'a'},'r':1.0} | f/out t {'at':{'id':'a b'},'r':1.0} | "
                        "f/out t {'at':{'id':'b'},'r':2.0} | f/out t {'at':{'id':true},'r':1.0}");
}

static void keys_from_topics_and_keys_that_a_rule_writes(void **state)
{
    struct rig *rig = *state;
    start(rig, "'key':'$metadata.topic','count':2," SUM);
    at(rig, 1, "a", "{'v':1}");
    at(rig, 1, "b", "{'v':2}");
    assert_string_equal(at(rig, 1, "a", "{'v':4}"), "f/out a {'r':5.0}");
    start(rig, "'key':'r','count':1," SUM);
    assert_string_equal(at(rig, 1, "a", "{'r':'kiln','v':4}"), "f/out a {'r':4.0}");
}

static void a_rejected_message_and_a_closed_window_leave_no_state(void **state)
{
    struct rig *rig = *state;
    start(rig, "'key':'k','count':2,'maxWindows':1," SUM);
    size_t empty_size = rig->saved.size;
    at(rig, 1, "t", "{'k':'a','v':1}");
    const char *const cases[][2] = {
        {"{'v':1}", "f/w invalid: the window's key k is missing"},
        {"{'k':null}", "key k is missing"},
        {"[]", "key k is missing"},
        {"{'k':[]}", "must be a string, number or boolean, not a"},
        {weir_arena_format(&rig->arena, "{'k':'%01025d'}", 0).data, "longer than 1024 bytes"},
        {"k=a", "f/w invalid: "},
        {"{'k':'b'}", "f/w capacity: no room for another open window; raise maxWindows from 1"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        assert_contains(at(rig, 1, "t", cases[i][0]), cases[i][1]);
        assert_false(rig->outcome.changed_state);
    }
    assert_string_equal(at(rig, 1, "t", "{'k':'a','v':1}"), "f/out t {'k':'a','r':2.0}");
    assert_int_equal(rig->saved.size, empty_size);
}

static void a_window_ends_under_the_rules_that_it_opened_with(void **state)
{
    struct rig *rig = *state;
    start(rig, "'key':'k','every':'10s'," SUM);
    at(rig, 1000, "t", "{'k':'b','v':1,'w':10}");
    rig_plan(rig, plan_of(rig, "'key':'k','every':'5s','accumulate':[" RULE("w", "w", "average($1)") "]"));
    at(rig, 2000, "t", "{'k':'b','v':2,'w':20}");
    at(rig, 2000, "t", "{'k':'a','v':2,'w':30}");
    assert_string_equal(at(rig, 10000, "t", "{'k':'b','w':40}"),
                        "f/out t {'k':'a','w':30.0} | f/out t {'k':'b','r':3.0}");
    assert_string_equal(at(rig, 15000, "", NULL), "f/out t {'k':'b','w':40.0}");
}

static void running_values_follow_their_calls_into_a_new_plan(void **state)
{
    struct rig *rig = *state;
    start(rig, ON("running_sum($1) > 99", "Current") "," SUM);
    at(rig, 1, "t", "{'v':6}");
    rig_plan(rig, plan_of(rig, "'triggers':[" TRIGGER("w", "running_sum($1) > 5", "Current") "," TRIGGER(
                                   "v", "running_sum($1) > 5", "Next") "]," SUM));
    assert_string_equal(at(rig, 1, "t", "{'v':1}"), "f/out t {'r':6.0}");
}

static void bad_options_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {SUM, "say when a window closes"},
        {"'count':2", "'accumulate' is required"},
        {"'count':2,'accumulate':[]", "a list of 1 to 1024"},
        {"'count':0," SUM, "'count' must be a whole number of at least 1"},
        {"'count':1.5," SUM, "'count' must be a whole number"},
        {"'every':'0s'," SUM, "'every' must be a duration"},
        {"'every':30," SUM, "'every' must be a duration"},
        {"'every':'1s','timeout':'1s'," SUM, "not both"},
        {"'every':'1s','delay':{'delaySeconds':1}," SUM, "not both"},
        {"'delay':'30s'," SUM, "use 'every'"},
        {"'maxBytes':1,'memory':{'maxBufferBytes':1}," SUM, "not both"},
        {"'count':1,'rules':{" SUM "}," SUM, "not both"},
        {"'count':1," ONE("$1"), "$1"},
        {"'count':1," ONE("average($1 + $1)"), ""},
        {"'count':1," ONE("max($1, 2)"), "$1"},
        {"'count':1," ONE("sum($2)"), "$2"},
        {"'count':1," ONE("count()"), "count"},
        {"'count':1," ONE("running_sum($1)"), "running_sum"},
        {"'count':1," ONE(""), ""},
        {"'count':1,'accumulate':[{'inputs':['v'],'output':'r'}]", "'expression' is required"},
        {"'count':1,'accumulate':[" RULE("v", "r", "1") "," RULE("w", "r", "2") "]", "the same output"},
        {"'count':1,'accumulate':[" RULE("v", "", "1") "]", "output must be the path"},
        {"'count':1,'accumulate':[" RULE("v", "$metadata.topic", "1") "]", "without $metadata"},
        {"'count':1,'accumulate':[" RULE("a.*", "r", "1") "]", "without a wildcard"},
        {"'count':1,'accumulate':[" RULE("$metadata.topic", "r", "1") "]", "without $metadata"},
        {"'count':1,'accumulate':[" RULE("$context(x).a", "r", "1") "]", "without $context"},
        {"'count':1,'accumulate':[" RULE("v ? $last", "r", "1") "]", "without ? $last"},
        {"'count':1,'accumulate':[" RULE("v ?? 0", "r", "1") "]", "without ??"},
        {"'triggers':[]," SUM, "say when a window closes"},
        {"'triggers':[{'inputs':['v'],'expression':'$1'}]," SUM, "unknown option 'expression'"},
        {ON("average($1) > 1", "Next") "," SUM, "average"},
        {ON("$1", "Between") "," SUM, "messageInCurrent, messageInNext"},
        {"'triggers':[" TRIGGER("*", "$1", "Next") "]," SUM, ""},
        {"'key':'k','triggers':[" TRIGGER("v ? $last", "$1", "Next") "]," SUM, "another key's value"},
        {"'key':'k ? $last','count':1," SUM, "another key's value"},
        {"'key':'*','count':1," SUM, ""},
        {"'key':'','count':1," SUM, ""},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *body = weir_arena_format(&rig->arena, "{'plan':%s}", plan_of(rig, cases[i][0])).data;
        const char *result = rig_step(rig, WEIR_RECORD_CONFIG, "", body);
        if (strncmp(result, "failed: ", 8) != 0 || strstr(result, cases[i][1]) == NULL)
            fail_msg("%s gave: %s", cases[i][0], result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(aggregates),
        rig_test(a_failing_rule_rejects_the_window_once),
        rig_test(closing_conditions),
        rig_test(a_failing_trigger_is_counted),
        rig_test(time_closes_windows),
        rig_test(boundaries_follow_steps_of_the_clock_but_not_its_jitter),
        rig_test(an_output_joins_a_later_window_that_is_due_with_it),
        rig_test(the_output_has_the_last_messages_topic_and_properties),
        rig_test(a_reject_further_on_is_about_the_window),
        rig_test(keys_close_by_deadline_and_then_in_byte_order),
        rig_test(keys_from_topics_and_keys_that_a_rule_writes),
        rig_test(a_rejected_message_and_a_closed_window_leave_no_state),
        rig_test(a_window_ends_under_the_rules_that_it_opened_with),
        rig_test(running_values_follow_their_calls_into_a_new_plan),
        rig_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
