#include "tests/unit/core/shapes_rig.h"

#define UNIT "{'properties':{'unit':{'default':'C'}}}"

static void load(struct rig *rig, const char *schema)
{
    assert_string_equal(shapes_load(rig, "defaults", SHAPES_FORMAT(rig, "'schema':%s", schema)), "");
}

static void missing_fields_are_filled_in(void **state)
{
    static const struct {
        const char *schema, *payload, *result; /* NULL: the same bytes */
    } cases[] = {
        {UNIT, "{ 'heat': 7.50 }", "{'heat':7.50,'unit':'C'}"},
        {UNIT, "{ 'unit': null }", NULL},
        {UNIT, "[ {} ]", NULL},
        {UNIT, "not JSON", NULL},
        {"{'properties':{'z':{'default':null},'a':{'default':[1.0]},'m':{}}}", "{}", "{'z':null,'a':[1.0]}"},
        {"{'properties':{'heat':" UNIT "}}", "{'heat':{}}", "{'heat':{'unit':'C'}}"},
        {"{'properties':{'heat':" UNIT "}}", "{ }", NULL},
        {"{'properties':{'heat':" UNIT "}}", "{ 'heat': 7 }", NULL},
        {"{'properties':{'heat':{'default':{},'allOf':[" UNIT "]}}}", "{}", "{'heat':{'unit':'C'}}"},
        {"{'properties':{'k':{'items':" UNIT "}}}", "{'k':[{},1,{'unit':'F'}]}",
         "{'k':[{'unit':'C'},1,{'unit':'F'}]}"},
        {"{'additionalProperties':" UNIT "}", "{'k1':{}}", "{'k1':{'unit':'C'}}"},
        {"{'properties':{'a':{'$ref':'#/$defs/d'},'b':{'$ref':'#/$defs/"
         "d','default':2}},'$defs':{'d':{'default':1}}}",
         "{}", "{'a':1,'b':2}"},
        {"{'allOf':[" UNIT ",{'properties':{'unit':{'default':'F'}}}]}", "{}", "{'unit':'C'}"},
        {"{'anyOf':[" UNIT "]}", "{ }", NULL},
        {"{'default':{},'properties':{'next':{'$ref':'#'},'n':{'default':0}}}", "{'next':{}}",
         "{'next':{'n':0},'n':0}"},
        /* Nothing is enforced, so nothing else in the schema stands in the way. */
        {"{'$schema':'http://json-schema.org/draft-04/"
         "schema#','required':['x'],'colour':1,'minimum':'a','properties':{"
         "'a':{'$ref':'https://plant.example/a'},'b':'text','c':{'type':'float','default':1}}}",
         "{'a':{}}", "{'a':{},'c':1}"},
        {"{'$schema':'Delta/1.0','type':'object','properties':{'type':'struct','fields':[]}}",
         "{ 'type': {} }", NULL},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        load(rig, cases[i].schema);
        assert_string_equal(shapes_send(rig, cases[i].payload),
                            cases[i].result ? cases[i].result : cases[i].payload);
    }
}

static void a_filled_message_keeps_its_properties(void **state)
{
    struct rig *rig = *state;
    load(rig, UNIT);
    rig->next.message.content_type = WEIR_TEXT("application/vnd.kiln+json");
    assert_string_equal(shapes_send(rig, "{}"), "{'unit':'C'}");
    assert_text(rig->entry.outputs[0].message.content_type, "application/vnd.kiln+json");
}

static void growth_is_limited(void **state)
{
    struct rig *rig = *state;
    load(rig, SHAPES_FORMAT(rig, "{'properties':{'k':{'items':{'properties':{'a':{'default':'%s'}}}}}}",
                            shapes_repeat(rig, "x", 1000)));
    assert_string_equal(shapes_send(rig, SHAPES_FORMAT(rig, "{'k':[%s{}]}", shapes_repeat(rig, "{},", 5000))),
                        "tooCostly: its defaults would add over 4 MiB to the payload");
    load(rig, "{'allOf':[{'properties':{'a':{'default':{}}}},{'properties':{'a':{'$ref':'#'}}}]}");
    assert_contains(shapes_send(rig, "{}"), "nested over 64 deep");
}

static void another_dataschema_is_rejected(void **state)
{
    static const struct {
        const char *ref, *key, *value;
        bool passes;
    } cases[] = {
        {"aio-sr://plant/kiln:1", "dataschema", "aio-sr://plant/kiln:1", true},
        {"aio-sr://plant/kiln:1", "dataschema", "sr://plant/kiln#1", true},
        {"aio-sr://plant/kiln:1", "dataschema", "aio-sr://kiln:1", true},
        {"aio-sr://plant/kiln:1", "dataschema", "kiln", true},
        {"aio-sr://plant/kiln:1", "dataschema", "", true},
        {"aio-sr://plant/kiln:1", "subject", "press", true},
        {"aio-sr://kiln:1.0.0", "dataschema", "sr://any/kiln#1.0.0", true},
        {"aio-sr://plant/kiln:1", "dataschema", "sr://plant/kiln#2", false},
        {"aio-sr://plant/kiln:1", "dataschema", "aio-sr://yard/kiln:1", false},
        {"aio-sr://plant/kiln:1", "dataschema", "https://plant.example/kiln", false},
        {"aio-sr://plant/kiln:1", "ce_dataschema", "press", false},
        {"kiln", "ce-dataschema", "aio-sr://plant/press:1", false},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        assert_string_equal(shapes_load(rig, "defaults", SHAPES_FORMAT(rig, "'ref':'%s'", cases[i].ref)), "");
        struct weir_property property = {weir_text_of(cases[i].key), weir_text_of(cases[i].value)};
        rig->next.message = (struct weir_message){.properties = &property, .property_count = 1};
        assert_string_equal(
            shapes_send(rig, "bytes"),
            cases[i].passes ? "bytes"
                            : SHAPES_FORMAT(rig, "otherSchema: its dataschema is '%s', but the flow takes %s",
                                            cases[i].value, cases[i].ref));
    }
    assert_contains(shapes_load(rig, "defaults", "'ref':'aio-sr://../kiln:1'"), "'ref' must be");
    assert_contains(shapes_load(rig, "defaults", "'schema':{'type':'record'}"), "Avro");
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(missing_fields_are_filled_in),
                                       rig_test(a_filled_message_keeps_its_properties),
                                       rig_test(growth_is_limited), rig_test(another_dataschema_is_rejected)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
