#include "tests/unit/core/shapes_rig.h"

static const char *load(struct rig *rig, const char *schema)
{
    return shapes_load(rig, "validate", SHAPES_FORMAT(rig, "'schema':%s", schema));
}

static void each_keyword_passes_and_refuses(void **state)
{
    static const struct {
        const char *schema, *fits, *misfit, *detail;
    } cases[] = {
        {"{'type':'integer'}", "1.0e1", "1.5", "the payload fails 'type': it must have the type 'integer'"},
        {"{'type':['boolean','null']}", "null", "0", "'type'"},
        {"{'const':{'a':1,'b':[2]}}", "{'b':[2.0], 'a':10e-1}", "{'a':1,'b':[2,2]}", "'const'"},
        {"{'const':9007199254740993}", "9007199254740993.0", "9007199254740992", "'const'"},
        {"{'enum':['on',0,null]}", "-0.0", "false", "it must be one of ['on',0,null]"},
        {"{'minimum':-2.5}", "-2.5", "-2.50000000000000000001", "it must be at least -2.5"},
        {"{'minimum':0}", "'text'", "-1e-400", "'minimum'"},
        {"{'exclusiveMinimum':0}", "1e-400", "0", "'exclusiveMinimum'"},
        {"{'maximum':18446744073709551615}", "18446744073709551615", "18446744073709551616", "'maximum'"},
        {"{'exclusiveMaximum':100}", "99.99999999999999999999", "1e2", "'exclusiveMaximum'"},
        {"{'multipleOf':0.1}", "0.3", "0.35", "it must be a multiple of 0.1"},
        {"{'multipleOf':3}", "9007199254740993", "9007199254740992", "'multipleOf'"},
        {"{'multipleOf':0.0625}", "1e999999999", "0.03125", "'multipleOf'"},
        {"{'multipleOf':70}", "0", "1e400", "'multipleOf'"},
        {"{'minLength':2}", "'ab'", "'\xf0\x9f\x94\xa5'", "'minLength'"},
        {"{'maxLength':1.0}", "'\\ud83d\\udd25'", "'ab'", "'maxLength'"},
        {"{'pattern':'k\\\\d$'}", "'a k1'", "'k1\\n'", "'pattern'"},
        {"{'pattern':'^(?!test)'}", "'kiln'", "'test-kiln'", "'pattern'"},
        {"{'minItems':1,'maxItems':2}", "[1,2]", "[]", "'minItems'"},
        {"{'maxItems':1}", "{'a':1,'b':2}", "[1,2]", "'maxItems'"},
        {"{'uniqueItems':true}", "[1,'1',true,[1],{'a':1}]", "[{'a':1,'b':2},3,{'b':2,'a':1.0}]",
         "'uniqueItems'"},
        {"{'contains':{'minimum':5}}", "[1,5]", "[]", "'contains'"},
        {"{'items':{'type':'number'}}", "[1,2]", "[1,'2']", "[1] fails 'type'"},
        {"{'items':[{'type':'number'}],'additionalItems':false}", "[1]", "[1,2]",
         "[1] fails 'additionalItems'"},
        {"{'items':[true,{'type':'null'}]}", "[1,null,3]", "[1,2]", "[1] fails 'type'"},
        {"{'minProperties':2}", "{'a':1,'b':1}", "{'a':1,'a':2}", "'minProperties'"},
        {"{'maxProperties':0}", "{}", "{'a':1}", "'maxProperties'"},
        {"{'properties':{'k':{'items':{'required':['id']}}}}", "{'k':[{'id':null}]}", "{'k':[{'id':1},{}]}",
         "misfit: k[1].id fails 'required': it must be present"},
        {"{'properties':{'a':{'type':'null'}}}", "{'a':1,'a':null}", "{'a':null,'a':1}", "a fails 'type'"},
        {"{'properties':{'a':true},'patternProperties':{'^t':{'type':'number'}},'additionalProperties':"
         "false}",
         "{'a':1,'t1':2}", "{'b':1}", "b fails 'additionalProperties': it must not be there"},
        {"{'properties':{'t':true},'patternProperties':{'^t':{'type':'number'}}}", "{'u':''}", "{'t':''}",
         "t fails 'type'"},
        {"{'propertyNames':{'maxLength':2}}", "{'ab':1}", "{'abc':1}", "abc fails 'propertyNames'"},
        {"{'dependencies':{'a':['b']}}", "{'b':1}", "{'a':1}", "b fails 'dependencies'"},
        {"{'dependencies':{'a':{'minProperties':2}}}", "{'b':1}", "{'a':1}", "'minProperties'"},
        {"{'allOf':[{'minimum':1},{'maximum':2}]}", "2", "3", "'maximum'"},
        {"{'anyOf':[{'maximum':1},{'minimum':3}]}", "3", "2", "'anyOf'"},
        {"{'oneOf':[{'multipleOf':2},{'multipleOf':3}]}", "3", "6", "'oneOf'"},
        {"{'oneOf':[{'multipleOf':2},{'multipleOf':3}]}", "2", "5", "'oneOf'"},
        {"{'not':{'type':'null'}}", "1", "null", "'not'"},
        {"{'if':{'minimum':0},'then':{'maximum':9},'else':{'const':-1}}", "-1", "10", "'maximum'"},
        {"{'if':{'minimum':0},'else':{'const':-1}}", "10", "-2", "'const'"},
        {"{'type':'string','format':'date-time','name':'n','title':'t','x-unit':'C','default':1}", "'noon'",
         "1", "'type'"},
        {"{'properties':{'next':{'$ref':'#'}},'type':'object'}", "{'next':{'next':{}}}",
         "{'next':{'next':1}}", "next.next fails"},
        {"{'$ref':'#/definitions/a~1b%20c','definitions':{'a/b c':{'type':'null'}},'type':'string'}", "null",
         "''", "'type'"},
        {"{'items':[{'type':'null'},{'$ref':'#/items/0'}]}", "[null,null]", "[null,1]", "[1] fails"},
        {"{'items':{'$ref':'#n'},'$defs':{'a':{'$id':'#n','type':'null'}}}", "[null]", "[1]", "[0] fails"},
        {"{'$id':'http://plant.example/a/b.json','items':{'$ref':'../c.json#/not'},"
         "'definitions':{'c':{'$id':'/c.json','not':{'type':'null'}}}}",
         "[null]", "[1]", "[0] fails"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        assert_string_equal(load(rig, cases[i].schema), "");
        assert_string_equal(shapes_send(rig, cases[i].fits), cases[i].fits);
        const char *result = shapes_send(rig, cases[i].misfit);
        assert_contains(result, "misfit: ");
        assert_contains(result, cases[i].detail);
    }
}

static void bad_schemas_do_not_load(void **state)
{
    static const struct {
        const char *schema, *message;
    } cases[] = {
        {"{'requird':['a']}", "'requird' is not a keyword of JSON Schema draft-07; did you mean 'required'?"},
        {"{'items':{'unevaluatedProperties':false}}", "'unevaluatedProperties' is not a keyword"},
        {"{'$ref':'https://plant.example/s.json'}", "'https://plant.example/s.json' is in another document"},
        {"{'$ref':'other.json#/definitions/a'}", "is in another document"},
        {"{'$ref':'#/definitions/gone'}", "'#/definitions/gone' leads to no schema"},
        {"{'$ref':'#'}", "would never end"},
        {"{'definitions':{'a':{'not':{'$ref':'#/definitions/b'}},'b':{'allOf':[{'$ref':'#/definitions/"
         "a'}]}}}",
         "would never end"},
        {"{'type':'float'}", "'type' must be null, boolean"},
        {"{'required':true}", "'required' must be a list of field names"},
        {"{'exclusiveMinimum':true}", "'exclusiveMinimum' must be a number"},
        {"{'multipleOf':0}", "'multipleOf' must be a number over 0"},
        {"{'minLength':1.5}", "'minLength' must be a whole number"},
        {"{'anyOf':[]}", "'anyOf' must be a list of one or more"},
        {"{'pattern':'('}", "the pattern '('"},
        {"{'properties':{'a':'number'}}", "'properties' needs a schema here"},
        {"{'$schema':'https://json-schema.org/draft/2020-12/schema'}", "2020-12"},
        {"{'$schema':'Delta/1.0'}", "this is a Delta schema"},
        {"{'type':'record'}", "Avro"},
        {"[]", "needs a schema here"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(load(*state, cases[i].schema), cases[i].message);
}

/* Each of `count` definitions refers to the next: once, or four times if it `fans_out`. */
static const char *chain(struct rig *rig, size_t count, bool fans_out, const char *last)
{
    const char *all = "";
    for (size_t i = 0; i < count; i++) {
        const char *next = SHAPES_FORMAT(rig, "{'$ref':'#/definitions/%zu'}", i + 1);
        all = SHAPES_FORMAT(rig, "%s'%zu':{'allOf':[%s%s]},", all, i, next,
                            fans_out ? shapes_repeat(rig, SHAPES_FORMAT(rig, ",%s", next), 3) : "");
    }
    return SHAPES_FORMAT(rig, "{'$ref':'#/definitions/0','definitions':{%s'%zu':%s}}", all, count, last);
}

static void references_cannot_run_away(void **state)
{
    struct rig *rig = *state;
    assert_contains(load(rig, chain(rig, 12, true, "{}")), "over 100000 schemas");
    assert_contains(load(rig, chain(rig, 16, false, "{}")), "nested over 32 deep");

    const char *deepest =
        SHAPES_FORMAT(rig, "%s%s", shapes_repeat(rig, "[", 64), shapes_repeat(rig, "]", 64));
    assert_string_equal(load(rig, chain(rig, 14, false, "{'items':{'$ref':'#'}}")), "");
    assert_string_equal(shapes_send(rig, deepest), deepest);
    assert_string_equal(load(rig,
                             "{'not':{'allOf':[{'$ref':'#/definitions/a'}]},'definitions':{'a':{"
                             "'items':{'allOf':[{'$ref':'#/definitions/a'},{'$ref':'#/definitions/a'}]}}}}"),
                        "");
    assert_contains(shapes_send(rig, deepest), "tooCostly: ");

    assert_string_equal(load(rig, "{'items':{'not':{'pattern':'^(a+)+$'}}}"), "");
    const char *strings = SHAPES_FORMAT(rig, "[%s0]", shapes_repeat(rig, "'aaaaaaaaaaaaaaaab',", 100));
    assert_contains(shapes_send(rig, strings), "over 1000000 steps");
}

static void misfits_can_leave_by_the_other_port(void **state)
{
    struct rig *rig = *state;
    rig_plan(rig, RIG_PLAN(RIG_FLOW(
                      "f", RIG_SOURCE("in", "", "1") "{'role':'step','name':'s','type':'validate','options':{"
                                                     "'schema':{'type':'null'},'misfits':'otherwise'},"
                                                     "'to':[2],'otherwise':[3]}," RIG_SINK(
                                                         "good", "") "," RIG_SINK("bad", ""))));
    assert_string_equal(rig_send(rig, "t", "null"), "f/good t null");
    assert_string_equal(rig_send(rig, "t", "{ }"), "f/bad t { }");
    assert_contains(rig_send(rig, "t", "{"), "f/s invalid: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(each_keyword_passes_and_refuses), rig_test(bad_schemas_do_not_load),
        rig_test(references_cannot_run_away), rig_test(misfits_can_leave_by_the_other_port)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
