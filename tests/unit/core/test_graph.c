#include "tests/unit/core/rig.h"

#define READS "'readings':'r'"
#define FIRST READING("a", "m1", 1, 0, 2, "")
#define PLAIN(name, source_options, sink_options) \
    RIG_FLOW(name, RIG_SOURCE("in", source_options, "1") RIG_SINK("out", sink_options))
#define TWO_PLAIN RIG_PLAN(PLAIN("f", "'topics':['a/+','b']", "") "," PLAIN("g", "'topic':'a/#'", ""))
#define TWO_TOTALS RIG_PLAN(RIG_FLOW("f", RIG_TOTALS(READS)) "," RIG_FLOW("g", RIG_TOTALS(READS)))
#define DISABLED RIG_PLAN("{'name':'f','enabled':false,'nodes':[" RIG_TOTALS(READS) "]}")

static const struct weir_property properties[] = {
    {{"k", 1}, {"1", 1}}, {{"x", 1}, {"2", 1}}, {{"k", 1}, {"3", 1}}, {{"y", 1}, {"4", 1}}};
static const struct weir_message rich = {.properties = properties,
                                         .property_count = WEIR_COUNT(properties),
                                         .content_type = {"text/plain", 10},
                                         .response_topic = {"back", 4},
                                         .expiry_s = 5,
                                         .retain = true};

static void assert_properties(const struct weir_message *message, const char *expected)
{
    struct weir_buffer words = {0};
    for (size_t i = 0; i < message->property_count; i++)
        weir_buffer_format(&words, "%.*s=%.*s;", WEIR_TEXT_ARG(message->properties[i].key),
                           WEIR_TEXT_ARG(message->properties[i].value));
    assert_text(weir_buffer_text(&words), expected);
    weir_buffer_free(&words);
}

static void test_routing(void **state)
{
    static const struct {
        enum weir_record_kind kind;
        const char *source, *flow, *topic, *fault, *expected;
    } cases[] = {
        {WEIR_RECORD_MESSAGE, "", "", "a/1", "", "f/out a/1 x | g/out a/1 x"},
        {WEIR_RECORD_MESSAGE, "", "", "b", "", "f/out b x"},
        {WEIR_RECORD_MESSAGE, "", "", "c", "", ""},
        {WEIR_RECORD_MESSAGE, "g/in", "", "a/1", "", "g/out a/1 x"},
        {WEIR_RECORD_MESSAGE, "g/in", "", "b", "",
         "g/in unrouted: the topic 'b' matches none of this source's filters"},
        {WEIR_RECORD_MESSAGE, "gone/in", "", "b", "", "f/out b x"},
        {WEIR_RECORD_MESSAGE, "gone/in", "", "c", "", " unrouted: no enabled flow takes the topic 'c'"},
        {WEIR_RECORD_MESSAGE, "", "", "a/1", "tooLarge", "f/in tooLarge: why | g/in tooLarge: why"},
        {WEIR_RECORD_MESSAGE, "f/in", "", "a/1", "tooLarge", "f/in tooLarge: why"},
        {WEIR_RECORD_MESSAGE, "", "", "c", "invalid", " invalid: why"},
        {WEIR_RECORD_MESSAGE, "", "", "", "invalid", " invalid: why"},
        {WEIR_RECORD_RETRY, "", "g", "a/1", "", "g/out a/1 x"},
        {WEIR_RECORD_RETRY, "f/in", "g", "a/1", "", "g/out a/1 x"},
        {WEIR_RECORD_RETRY, "", "g", "b", "", " unrouted: no enabled flow named 'g' takes the topic 'b'"},
        {WEIR_RECORD_TICK, "", "", "b", "", ""},
        {WEIR_RECORD_UNDELIVERED, "", "", "b", "refused", ""},
    };
    struct rig *rig = *state;
    rig_plan(rig, TWO_PLAIN);
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        rig->next = (struct weir_record){.source = weir_text_of(cases[i].source),
                                         .flow = weir_text_of(cases[i].flow),
                                         .fault = {weir_text_of(cases[i].fault), WEIR_TEXT("why")}};
        assert_string_equal(rig_step(rig, cases[i].kind, cases[i].topic, "x"), cases[i].expected);
    }
    rig_send(rig, "c", "x");
    assert_false(rig->outcome.routed);
    rig_send(rig, "b", "x");
    assert_true(rig->outcome.routed);
}

static void test_rejects_name_their_line(void **state)
{
    struct rig *rig = *state;
    rig_totals(rig, READS);
    rig->next = (struct weir_record){.file = WEIR_TEXT("in\n.jsonl"), .line = 7};
    assert_contains(rig_send(rig, "r", "1"), "f/sum invalid: line 7 of in\\x0a.jsonl: the payload");
}

static void test_depth_first_and_once_for_two_sources(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("one", "", "2,3") RIG_SOURCE("two", "", "2,3,4")
                                             RIG_STEP("sum", READS, "3")
                                                 RIG_SINK("out", "") "," RIG_SINK("raw", ""))));
    rig_send(rig, "r", FIRST);
    static const char *const expected[][2] = {{"f/sum", "f/out"}, {"f/one", "f/out"}, {"f/two", "f/raw"}};
    assert_int_equal(rig->entry.output_count, WEIR_COUNT(expected));
    assert_int_equal(rig->outcome.duplicates, 0);
    for (size_t i = 0; i < WEIR_COUNT(expected); i++) {
        assert_text(rig->entry.outputs[i].emitter, expected[i][0]);
        assert_text(rig->entry.outputs[i].sink, expected[i][1]);
        assert_int_equal(rig->entry.outputs[i].index, 0);
    }
}

static void test_what_an_output_inherits(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, RIG_PLAN(PLAIN("p", "", "") "," RIG_FLOW("f", RIG_TOTALS(READS))));
    rig->next.message = rich;
    rig_send(rig, "r", FIRST "\n");
    assert_true(weir_message_equal(&rig->entry.outputs[0].message, &rig->entry.record.message));
    assert_false(rig->entry.outputs[0].message.payload_is_json);
    const struct weir_message *computed = &rig->entry.outputs[1].message;
    assert_properties(computed, "k=1;x=2;k=3;y=4;");
    assert_text(computed->content_type, "application/json");
    assert_true(computed->payload_is_json && !computed->retain && computed->expiry_s == 0);
}

#define SOURCE_AND_STEP RIG_SOURCE("in", "", "1,4") RIG_STEP("sum", "'readings':'r','resets':'z'", "2,3")
#define WITH_HEADERS                                                        \
    RIG_SINK("a", "'topic':'a/${inputTopic}','headers':["                   \
                  "{'actionType':'addorreplace','key':'k','value':'5'},"    \
                  "{'actionType':'AddIfNotPresent','key':'x','value':'6'}," \
                  "{'actionType':'Remove','key':'y'},"                      \
                  "{'actionType':'AddIfNotPresent','key':'y','value':''}]")
#define WITH_PAYLOAD RIG_SINK("b", "'topic':'${inputTopic}/${payload.messageId}'")

static void test_headers_and_readdressing(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig,
             RIG_PLAN(RIG_FLOW("f", SOURCE_AND_STEP WITH_HEADERS "," WITH_PAYLOAD "," RIG_SINK("raw", ""))));
    rig->next.message = rich;
    rig_send(rig, "r", FIRST);
    const struct weir_output *outputs = rig->entry.outputs;
    assert_properties(&outputs[0].message, "k=5;x=2;y=;");
    struct weir_output again;
    struct weir_fault fault;
    assert_true(weir_graph_readdress(rig->graph, WEIR_TEXT("f/b"), &rig->entry.record, outputs, &rig->arena,
                                     &again, &fault));
    assert_text(again.message.topic, "r/m1");
    assert_true(fault.reason.size == 0 && weir_message_equal(&again.message, &outputs[1].message));
    assert_false(weir_graph_readdress(rig->graph, WEIR_TEXT("f/raw"), &rig->entry.record, outputs,
                                      &rig->arena, &again, &fault));

    const char *result = rig_step(rig, WEIR_RECORD_COMMAND, "", COMMAND("a", "c", ""));
    assert_contains(result, "f/a a/z {");
    assert_contains(result,
                    "f/b noTopic: cannot make the destination's topic: ${payload.messageId} is not in");
    assert_true(weir_graph_readdress(rig->graph, WEIR_TEXT("f/a"), &rig->entry.record, rig->entry.outputs,
                                     &rig->arena, &again, &fault));
    assert_text(again.message.topic, "a/z");
    assert_true(weir_graph_readdress(rig->graph, WEIR_TEXT("f/b"), &rig->entry.record, rig->entry.outputs,
                                     &rig->arena, &again, &fault));
    assert_text(fault.reason, "invalid");
}

static void test_a_command_needs_one_step(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, TWO_TOTALS);
    rig_send(rig, "r", FIRST);
    static const char *const cases[][2] = {
        {COMMAND("a", "c", ",'step':'sum'"),
         " ambiguous: asset 'a' is in 2 steps; choose one with --flow and "
         "--step: f/sum, g/sum"},
        {COMMAND("b", "c", ""), " uninitializedAsset: no step has an asset 'b'"},
        {COMMAND("a", "c", ",'flow':'h'"), " uninitializedAsset: no step that matches"},
        {COMMAND("a", "c", ",'flow':'g'"), "reply {'flow':'g'"},
        {COMMAND("a", "c", ",'step':'f/sum'"), "reply {'flow':'f'"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(rig_step(rig, WEIR_RECORD_COMMAND, "", cases[i][0]), cases[i][1]);
}

static void test_a_disabled_flow_keeps_its_state(void **state)
{
    struct rig *rig = *state;
    rig_totals(rig, READS);
    rig_send(rig, "r", FIRST);
    rig_plan(rig, DISABLED);
    assert_string_equal(rig_send(rig, "r", FIRST), "");
    rig->next.source = WEIR_TEXT("f/in");
    assert_string_equal(rig_send(rig, "r", FIRST), "f/in unrouted: flow 'f' is disabled");
    assert_contains(rig_step(rig, WEIR_RECORD_COMMAND, "", COMMAND("a", "c", "")),
                    "f/sum disabled: flow 'f'");
    rig_totals(rig, READS);
    assert_string_equal(rig_send(rig, "r", FIRST), "duplicate");
}

static void test_state_follows_names(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, TWO_TOTALS);
    rig->next.source = WEIR_TEXT("f/in");
    rig_send(rig, "r", FIRST);
    rig->next.source = WEIR_TEXT("g/in");
    rig_send(rig, "r", READING("b", "m", 1, 0, 5, ""));
    rig_plan(rig, TWO_TOTALS);
    assert_false(rig->outcome.changed_state);

    rig_step(rig, WEIR_RECORD_CONFIG, "",
             "{'plan':" TWO_TOTALS ",'rename':{'f/sum':'g/sum','g/sum':'f/sum'}}");
    assert_contains(rig_assets(rig), "f/sum b total=5");
    assert_contains(rig_assets(rig), "g/sum a total=2");

    static const char *const broken[] = {"{", "{}", "{'plan':{'flows':[{}]}}",
                                         "{'plan':" TWO_TOTALS ",'rename':{'f/sum':1}}"};
    for (size_t i = 0; i < WEIR_COUNT(broken); i++) {
        assert_contains(rig_step(rig, WEIR_RECORD_CONFIG, "", broken[i]), "failed: ");
        assert_false(rig->outcome.changed_state);
    }

    rig_totals(rig, READS);
    assert_text(weir_graph_plan(rig->graph),
                rig_json(&rig->arena, RIG_PLAN(RIG_FLOW("f", RIG_TOTALS(READS)))).data);
    size_t next = 0;
    struct weir_state_owner owner;
    assert_true(weir_graph_next_owner(rig->graph, &next, &owner));
    assert_text(owner.name, "f/sum");
    assert_int_equal(owner.count, 1);
    assert_false(weir_graph_next_owner(rig->graph, &next, &owner));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(test_routing),
        rig_test(test_rejects_name_their_line),
        rig_test(test_depth_first_and_once_for_two_sources),
        rig_test(test_what_an_output_inherits),
        rig_test(test_headers_and_readdressing),
        rig_test(test_a_command_needs_one_step),
        rig_test(test_a_disabled_flow_keeps_its_state),
        rig_test(test_state_follows_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
