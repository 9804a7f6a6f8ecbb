#include "core/template.h"
#include "tests/unit/core/rig.h"

/* The topic, or "load: " or "reject: " and the cause. */
static const char *expand(struct weir_arena *arena, const char *text, const char *topic, const char *payload)
{
    struct weir_error err;
    struct weir_template template;
    if (weir_template_compile(weir_text_of(text), NULL, arena, &template, &err) != WEIR_OK)
        return weir_arena_format(arena, "load: %s", err.message).data;
    struct weir_item item = {.message = {.topic = weir_text_of(topic), .payload = rig_json(arena, payload)}};
    if (strcmp(topic, "routed") == 0)
        item.output_topic = WEIR_TEXT("x/y");
    struct weir_record record = {.has_event_id = true};
    struct weir_text result;
    if (weir_template_topic(&template, &record, &item, arena, &result, &err) != WEIR_OK)
        return weir_arena_format(arena, "reject: %s", err.message).data;
    return weir_arena_copy(arena, result).data;
}

static void test_templates(void **state)
{
    static const char *const cases[][4] = {
        {"$a/{b}/$inputTopic.2", "t", "", "$a/{b}/$inputTopic.2"},
        {"o${inputTopic}", "/a/b/", "", "o/a/b/"},
        {"${inputTopic.1}-${inputTopic.3}", "//a//b/", "", "a-b"},
        {"o/${inputTopic.2}/p", "a//b", "", "o//p"},
        {"${inputTopic.2}", "a//b", "", "reject: the result is empty"},
        {"${inputTopic.3}", "/a/b/", "", "reject: ${inputTopic.3} is past the topic's last level"},
        {"o/${inputTopic}", "a/#", "", "reject: the result contains a wildcard (+ or #)"},
        {"${inputTopic}/o", "$SYS/a", "", "$SYS/a/o"},
        {"${inputTopic.2}", "a/$SYS", "", "reject: ${inputTopic.2} would start the topic with a $"},
        {"${outputTopic}/${outputTopic.2}", "routed", "", "x/y/y"},
        {"${outputTopic}", "t", "", "reject: ${outputTopic} has no value for this message"},
        {"e/${eventId}", "t", "", "e/00000000-0000-"},
        {"${payload.a.1.b}/${payload.n}/${payload.t}", "t", "{'a':[0,{'b':'\\u0078'}],'n':1.50,'t':true}",
         "x/1.50/true"},
        {"o/${payload.a}", "t", "{'a':'$x'}", "o/$x"},
        {"${payload.a}", "t", "{'a':'$SYS'}", "reject: ${payload.a} would start the topic with a $"},
        {"${inputTopic.2}${payload.a}", "a//b", "{'a':'$SYS'}", "reject: ${payload.a} would start"},
        {"o/${payload.a}", "t", "{'a':'../x'}", "reject: ${payload.a} contains a slash"},
        {"o/${payload.a}", "t", "{'a':'+'}", "reject: ${payload.a} contains a wildcard"},
        {"o/${payload.a}", "t", "{'a':'x#'}", "reject: ${payload.a} contains a wildcard"},
        {"o/${payload.a}", "t", "{'a':'x\\u0000'}", "reject: ${payload.a} contains a control character"},
        {"o/${payload.a}", "t", "{'a':''}", "reject: ${payload.a} is empty"},
        {"o/${payload.a}", "t", "{'a':null}", "reject: ${payload.a} is not a string"},
        {"o/${payload.a.b}", "t", "{'a':[1]}", "reject: ${payload.a.b} is not in the payload"},
        {"o/${payload.a}", "t", "x", "reject: ${payload.a}: not JSON"},
        {"", "t", "", "load: the topic is empty"},
        {"a/#", "t", "", "load: the topic contains a wildcard"},
        {"${inputTopic", "t", "", "load: the topic has a ${ without its }"},
        {"${inputTopic.0}", "t", "", "load: the topic's ${inputTopic.0} needs the number of a level"},
        {"${inputTopic.}", "t", "", "load: the topic's ${inputTopic.} needs"},
        {"${payload}", "t", "", "load: the topic's ${payload} needs a field"},
        {"${payload.a..b}", "t", "", "load: the topic's ${payload.a..b} needs a field"},
        {"${topic}", "t", "", "load: the topic's ${topic} is unknown"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct weir_text result = weir_text_of(expand(&rig->arena, cases[i][0], cases[i][1], cases[i][2]));
        if (strchr(cases[i][3], ':') != NULL || strstr(cases[i][0], "eventId") != NULL)
            result.size = WEIR_MIN(result.size, strlen(cases[i][3]));
        assert_text(result, cases[i][3]);
    }
}

static void test_limits(void **state)
{
    struct rig *rig = *state;
    const char *wide = weir_arena_format(&rig->arena, "%40000s", "").data, *many = "";
    assert_contains(expand(&rig->arena, "${inputTopic}${inputTopic}", wide, ""), "longer than 65535 bytes");
    for (int i = 0; i < 64; i++)
        many = weir_arena_format(&rig->arena, "%s/${inputTopic}/", many).data;
    assert_int_equal(strlen(expand(&rig->arena, many, "t", "")), 64 * 3);
    many = weir_arena_format(&rig->arena, "%s${eventId}", many).data;
    assert_contains(expand(&rig->arena, many, "t", ""), "more than 64 variables");
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(test_templates), rig_test(test_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
