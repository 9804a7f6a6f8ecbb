#include "tests/unit/core/rules_rig.h"

#define NESTED "{'t':{'v':10,'ts':5},'id':'a'}"
#define RANGES "{'a':{'hi':4,'lo':2},'b':{'hi':8,'lo':6},'c':{'hi':1}}"
#define MEAN(output) SET("'*.hi','*.lo'", "($1 + $2) / 2", output)

struct map_case {
    const char *options, *payload, *expected;
};

/* A reject is expected by its start, since the rest is the expression's wording. */
static void run_cases(struct rig *rig, const struct map_case *cases, size_t count)
{
    rules_plan(rig, "map", "");
    rules_load_rows(rig);
    for (size_t i = 0; i < count; i++) {
        rules_plan(rig, "map", cases[i].options);
        const char *result = rules_send(rig, cases[i].payload), *expected = cases[i].expected;
        bool is_reject = weir_text_starts(weir_text_of(expected), WEIR_TEXT("rule "));
        if (!(is_reject ? weir_text_starts : weir_text_equal)(weir_text_of(result), weir_text_of(expected)))
            fail_msg("%s on %s\ngot      %s\nexpected %s", cases[i].options, cases[i].payload, result,
                     expected);
    }
}

static void overlapping_rules(void **state)
{
    static const struct map_case cases[] = {
        {CLASSIC(ALL SET("'t.v'", "$1*2", "t.v")), NESTED, "{'t':{'v':20,'ts':5},'id':'a'}"},
        {CLASSIC(ALL COPY("t.v", "x")), NESTED, "{'t':{'ts':5},'id':'a','x':10}"},
        {CLASSIC(ALL SET("'t.v'", "$1*2", "x")), NESTED, "{'t':{'ts':5},'id':'a','x':20}"},
        {CLASSIC(ALL SET("'t.v'", "$1*2", "x") "," COPY("t.v", "t.v")), NESTED,
         "{'t':{'v':10,'ts':5},'id':'a','x':20}"},
        {CLASSIC(COPY("t.v", "x") "," COPY("*", "*")), NESTED, "{'x':10,'t':{'v':10,'ts':5},'id':'a'}"},
        {CLASSIC(ALL REMOVE("*.ts")), NESTED, "{'t':{'v':10},'id':'a'}"},
        /* Naming an object covers its leaves, and an object without leaves is gone. */
        {CLASSIC(ALL COPY("t", "u")), NESTED, "{'id':'a','u':{'v':10,'ts':5}}"},
        {CLASSIC(ALL REMOVE("t.*")), NESTED, "{'id':'a'}"},
        {CLASSIC(ALL REMOVE("*.b")), "{'a':{'b':{'c':1},'d':2},'b':3}", "{'a':{'d':2},'b':3}"},
        /* A removal holds in any order, and spares plain rules. */
        {CLASSIC(REMOVE("t") "," ALL COPY("t.v", "t.v")), NESTED, "{'t':{'v':10},'id':'a'}"},
        {CLASSIC(COPY("t", "t") "," REMOVE("t.v")), NESTED, "{'t':{'v':10,'ts':5}}"},
        {CLASSIC(MEAN("*") "," REMOVE("a.lo")), RANGES, "{'b':7}"},
        {CLASSIC(SET("'*.hi','c.hi'", "$1 + $2", "*") "," REMOVE("c")), RANGES, "{'a':5,'b':9}"},
        /* Equal rank is a second rule; lower rank cancels, if it reads all the same fields. */
        {CLASSIC(ALL COPY("*", "c.*")), "{'a':1}", "{'a':1,'c':{'a':1}}"},
        {CLASSIC(MEAN("*.mean") "," COPY("*.hi", "*.top")), RANGES,
         "{'a':{'mean':3,'top':4},'b':{'mean':7,'top':8},'c':{'top':1}}"},
        {CLASSIC(MEAN("*") "," SET("'a.hi','a.lo'", "$1 - $2", "z")), RANGES, "{'b':7,'z':2}"},
        {CLASSIC(MEAN("*") "," COPY("a.hi", "y") "," COPY("a.lo", "z")), RANGES, "{'a':3,'b':7,'y':4,'z':2}"},
        {CLASSIC(ALL COPY("t.*", "*")), NESTED, "{'id':'a','v':10,'ts':5}"},
        {CLASSIC(COPY("t.*", "*") "," COPY("*", "*")), NESTED,
         "{'v':10,'ts':5,'t':{'v':10,'ts':5},'id':'a'}"},
        /* What is cancelled is not evaluated; what is skipped, or writes metadata, cancels nothing. */
        {CLASSIC(SET("'*'", "$1 * 2", "*") "," COPY("id", "id")), NESTED, "{'t':{'v':20,'ts':10},'id':'a'}"},
        {CLASSIC(SET("'*'", "$1 * 2", "*") "," SET("'id'", "$1 - 1", "id")), NESTED, "rule 2: "},
        {CLASSIC(ALL SET("'t.v','none'", "$1 * $2", "x")), NESTED, NESTED},
        {CLASSIC(ALL COPY("id", "$metadata.topic")), NESTED, NESTED},
        {CLASSIC(ALL SET("'id'", "()", "id")), NESTED, "{'t':{'v':10,'ts':5}}"},
        /* Lower rank writes last in a classic map, and the later rule in a graph. */
        {CLASSIC(SET("", "1", "t") "," COPY("*", "*")), NESTED, "{'t':1,'id':'a'}"},
        {CLASSIC(SET("", "1", "id.n") "," COPY("*", "*")), NESTED, "{'id':{'n':1},'t':{'v':10,'ts':5}}"},
        {GRAPH(SET("", "1", "a.x") "," SET("", "2", "a") "," SET("", "3", "a.y")), "{}", "{'a':{'y':3}}"},
        {GRAPH(COPY("t", "a") "," COPY("t", "b") "," SET("", "1", "a.v")), NESTED,
         "{'a':{'v':1,'ts':5},'b':{'v':10,'ts':5}}"},
        {GRAPH(ALL SET("'t.v'", "$1*2", "x")), NESTED, "{'t':{'v':10,'ts':5},'id':'a','x':20}"},
        {GRAPH(ALL SET("'id'", "()", "x")), NESTED, NESTED},
        /* A graph removes from the output. */
        {GRAPH(COPY("t", "u") "," REMOVE("u.v") "," REMOVE("no.such")), NESTED, "{'u':{'ts':5}}"},
        {GRAPH(ALL REMOVE("t") "," COPY("t.v", "t.w") "," REMOVE("id.x")), NESTED, "{'t':{'w':10},'id':'a'}"},
    };
    run_cases(*state, cases, WEIR_COUNT(cases));
}

static void wildcards_and_copies(void **state)
{
    static const struct map_case cases[] = {
        {CLASSIC(""), "not JSON", "not JSON"},
        {GRAPH(""), "{'a':1}", "{}"},
        {GRAPH(SET("", "1", "a")), "not JSON", "{'a':1}"},
        {GRAPH(COPY("*", "*")), "{",
         "f/s invalid: not JSON at byte 2: the text ends before the value is complete"},
        {GRAPH(COPY("*", "*")),
         "{ 'a': 1.50, 'b': [ 1e2,\n{'c': {}} ], 'd': {}, 'e': null, 'f': '\\u00e9\\/' }",
         "{'a':1.50,'b':[1e2,{'c':{}}],'d':{},'e':null,'f':'\\u00e9\\/'}"},
        {GRAPH(COPY("n", "m")), "{'n':123456789012345678901234567890}",
         "{'m':123456789012345678901234567890}"},
        {GRAPH(COPY("*", "*")), "[1,{'a':2}]", "[1,{'a':2}]"},
        {CLASSIC(ALL COPY("a", "b") "," REMOVE("c")), "false", "false"},
        {GRAPH(COPY("*", "in.*")), "7", "{}"},
        {GRAPH(COPY("id.*", "*")), NESTED, "{}"},
        {GRAPH(COPY("a.*.v", "b.*.w")), "{'a':{'v':1,'x':{'v':2,'y':{'v':[3]}},'z':{'v':{'q':4}}}}",
         "{'b':{'x':{'w':2,'y':{'w':[3]}}}}"},
        {GRAPH(SET("'k','a.*','b.*'", "$1 * ($2 + $3)", "*")),
         "{'k':2,'a':{'x':1,'y':2,'z':3},'b':{'z':1,'x':4}}", "{'x':10,'z':8}"},
        /* Of a repeated key the last counts, and a removal takes them all. */
        {GRAPH(COPY("*", "*")), "{'a':{'x':1},'b':2,'a':{'y':3}}", "{'a':{'y':3},'b':2}"},
        {GRAPH(COPY("o", "o") "," REMOVE("o.a")), "{'o':{'a':1,'b':2,'a':3}}", "{'o':{'b':2}}"},
        {CLASSIC(ALL REMOVE("a")), "{'a':1,'b':2,'a':3}", "{'b':2}"},
    };
    run_cases(*state, cases, WEIR_COUNT(cases));
}

static void inputs_that_are_not_there(void **state)
{
    static const struct map_case cases[] = {
        {CLASSIC(COPY("a", "b") "," COPY("n", "m")), "{'n':null}", "{'m':null}"},
        {GRAPH(COPY("n", "m") "," COPY("a.b", "b")), "{'n':null,'a':[1]}", "rule 2: a.b is missing"},
        {GRAPH(COPY("$metadata.k", "k")), "{}", "{}"},
        {GRAPH(SET("'a'", "$1 == ()", "b")), "{}", "{'b':true}"},
        {GRAPH(SET("'a'", "$1 * 2", "b")), "{}", "rule 1: a is missing: "},
        {CLASSIC(SET("'a'", "$1 * 2", "b") "," SET("'n'", "$1 * 2", "m")), "{'n':null}", "{}"},
        {CLASSIC("{'inputs':['a','z'],'expression':'1 / $1','output':'b','description':'per unit'}"),
         "{'a':0}", "rule 1 'per unit': "},
        {CLASSIC(SET("'a'", "$1 / 0.0", "b")), "{'a':1}", "rule 1: "},
        {GRAPH(COPY("a ?? 1.0", "a") "," COPY("n ?? \\'x\\'", "n") "," COPY("z ?? null", "z")), "{'n':null}",
         "{'a':1.0,'n':'x','z':null}"},
        /* Datasets. A message without an id does not join the row without one. */
        {BY_ID GRAPH(COPY("$context(d).max", "a") "," COPY("$context(set.1).site.*", "*")), "{'id':1}",
         "{'a':5,'name':'N','key':'k'}"},
        {BY_ID GRAPH(COPY("$context(d).max", "a") "," COPY("$context(d).*", "*")), "{}", "{}"},
        {"'datasets':[{'key':'set.1','inputs':['id','$context.id ?? 0'],'expression':'$1 == $2'}]," GRAPH(
             COPY("$context(set.1).max", "a")),
         "{'id':0}", "{'a':9}"},
        {BY_ID GRAPH(COPY("$context(d).max ?? 0", "a")), "{'id':7}", "{'a':0}"},
        {BY_ID GRAPH(SET("'$context(d).max'", "$1 == ()", "a")), "{'id':2}", "{}"},
        {BY_ID CLASSIC(SET("'$context(d).max'", "$1 == ()", "a")), "{'id':2}", "{'a':true}"},
        {BY_ID CLASSIC(ALL SET("'id','$context(d).max'", "$2 == ()", "a")), "{'id':7}", "{'id':7}"},
        {BY_ID GRAPH(COPY("$context(d).site.*", "*") "," ALL REMOVE("$context(d).site.key")), "{'id':1}",
         "{'name':'N','id':1}"},
        {BY_ID CLASSIC(
             COPY("$context(d).site.*", "*") "," COPY("id", "n") "," COPY("$context(d).site.key", "k")),
         "{'id':1}", "{'name':'N','n':1,'k':'k'}"},
    };
    struct rig *rig = *state;
    run_cases(rig, cases, WEIR_COUNT(cases));
    rules_plan(rig, "map", BY_ID CLASSIC(SET("'a'", "-$1", "a") "," COPY("$context(d).max", "b")));
    assert_string_equal(rules_send(rig, "{}"), "{}");
    assert_int_equal(rig->outcome.skips, 2);
}

static const char *properties_of(struct rig *rig)
{
    const struct weir_message *message = &rig->entry.outputs[0].message;
    const char *words = "";
    for (size_t i = 0; i < message->property_count; i++)
        words =
            weir_arena_format(&rig->arena, "%s%.*s=%.*s;", words, WEIR_TEXT_ARG(message->properties[i].key),
                              WEIR_TEXT_ARG(message->properties[i].value))
                .data;
    return words;
}

static void metadata_is_read_written_and_kept(void **state)
{
    struct rig *rig = *state;
    const struct weir_property properties[] = {{WEIR_TEXT("k"), WEIR_TEXT("1")},
                                               {WEIR_TEXT("gone"), WEIR_TEXT("x")},
                                               {WEIR_TEXT("k"), WEIR_TEXT("2\xff")},
                                               {WEIR_TEXT("gone"), WEIR_TEXT("y")}};
    const struct weir_message message = {.properties = properties,
                                         .property_count = WEIR_COUNT(properties),
                                         .content_type = WEIR_TEXT("a/b"),
                                         .response_topic = WEIR_TEXT("reply"),
                                         .expiry_s = 5,
                                         .retain = true};
    rules_plan(
        rig, "map",
        GRAPH(COPY("n", "$metadata.header.k") "," COPY("$metadata.k", "k") "," SET(
            "", "()",
            "$metadata.gone") "," COPY("o",
                                       "$metadata.o") "," SET("", "(true, 2.5)",
                                                              "$metadata.t") "," COPY("$metadata.topic",
                                                                                      "from") "," COPY("$meta"
                                                                                                       "data."
                                                                                                       "syste"
                                                                                                       "m_"
                                                                                                       "prope"
                                                                                                       "rty."
                                                                                                       "conte"
                                                                                                       "nt_"
                                                                                                       "type",
                                                                                                       "typ"
                                                                                                       "e")));
    rig->next.message = message;
    assert_string_equal(rules_send(rig, "{'n':2.0,'o':{ 'a': 1 }}"),
                        "{'k':'2\xef\xbf\xbd','from':'t','type':'a/b'}");
    assert_string_equal(properties_of(rig), "k=1;k=2\xff;k=2;o={\"a\":1};t=[true,2.5];");
    const struct weir_message *output = &rig->entry.outputs[0].message;
    assert_text(output->content_type, "a/b");
    assert_text(output->response_topic, "reply");
    assert_true(output->expiry_s == 0 && !output->retain);

    rules_plan(rig, "map",
               CLASSIC(REMOVE("$metadata.k") "," COPY("none", "$metadata.gone") "," COPY(
                   "c", "$metadata.system_property.content_type") "," COPY("to", "$metadata.topic")));
    rig->next.message = message;
    assert_string_equal(rules_send(rig, "{'c':'c/d','to':'x'}"), "{}");
    assert_string_equal(properties_of(rig), "gone=x;gone=y;");
    assert_text(rig->entry.outputs[0].message.content_type, "c/d");
    assert_string_equal(rules_send(rig, "{'to':5}"), "rule 4: a topic must be a string, not a number");
}

#define MAP_STEP(name, rules, to) \
    "{'role':'step','name':'" name "','type':'map','options':{" GRAPH(rules) "},'to':[" to "]},"

static void the_next_step_sees_the_output_and_a_sibling_does_not(void **state)
{
    rig_plan(*state, RIG_PLAN(RIG_FLOW(
                         "f", RIG_SOURCE("in", "", "1,4") MAP_STEP(
                                  "a", COPY("to", "$metadata.topic") "," SET("'v'", "$1 + 1", "w.x"), "2")
                                  MAP_STEP("b", COPY("w.*", "*") "," COPY("$metadata.topic", "topic"), "3")
                                      RIG_SINK("out", "'topic':'${outputTopic}'") "," RIG_SINK("raw", ""))));
    assert_string_equal(rig_send(*state, "t", "{'to':'u','v':1}"),
                        "f/out u {'x':2,'topic':'u'} | f/raw t {'to':'u','v':1}");
}

static const char *many_keys(struct rig *rig, size_t text_size, size_t count)
{
    struct weir_buffer out = {0};
    weir_buffer_format(&out, "{'text':'%*s','%*s':{", (int)text_size, "", (int)text_size, "");
    for (size_t i = 0; i < count; i++)
        weir_buffer_format(&out, "%s'k%zu':{'v':1}", i ? "," : "", i);
    weir_buffer_add(&out, WEIR_TEXT("}}"));
    const char *payload = weir_arena_copy(&rig->arena, weir_buffer_text(&out)).data;
    weir_buffer_free(&out);
    return payload;
}

/* Were any of this quadratic, it would take minutes. */
static void large_payloads_are_bounded(void **state)
{
    struct rig *rig = *state;
    const char *payload = many_keys(rig, 200000, 40000);
    rules_plan(rig, "map", CLASSIC(ALL SET("'*.v','*.v'", "$1 * $2", "*.v") "," REMOVE("*.none")));
    assert_true(strcmp(rules_send(rig, payload), payload) == 0);

    rules_plan(rig, "map", GRAPH(SET("'*.v','text'", "$2", "*")));
    assert_contains(rules_send(rig, payload), "read once for each capture, come to over 64 MiB");
    assert_string_equal(rules_send(rig, many_keys(rig, 200000, 100)),
                        "the output would be over 16 MiB larger than the input");

    char deep[2 * WEIR_JSON_DEPTH_MAX + 8] = "{'a':";
    memset(deep + 5, '[', WEIR_JSON_DEPTH_MAX - 1);
    memset(deep + 4 + WEIR_JSON_DEPTH_MAX, ']', WEIR_JSON_DEPTH_MAX - 1);
    deep[3 + 2 * WEIR_JSON_DEPTH_MAX] = '}';
    rules_plan(rig, "map", GRAPH(COPY("a", "a")));
    assert_string_equal(rules_send(rig, deep), deep);
    rules_plan(rig, "map", GRAPH(COPY("a", "b.a")));
    assert_string_equal(rules_send(rig, deep), "the output would be nested deeper than 64 levels");
}

static void mistakes_are_refused_at_load(void **state)
{
    static const char *const cases[][2] = {
        {"'rules':{}", "'rules' must be a list"},
        {GRAPH("{'input':'a'}"), "did you mean 'inputs'? (in rule 1)"},
        {GRAPH(ALL "{'inputs':'a..b','output':'b','description':'oops'}"), "(in rule 2 'oops')"},
        {GRAPH(SET("'a'", "$2", "b")), "(in rule 1)"},
        {GRAPH(SET("'a'", "$1", "")), "an expression needs an 'output'"},
        {GRAPH("{'output':'a'}"), "a rule needs 'inputs'"},
        {GRAPH(COPY("a", "*")), "so an input must have one"},
        {GRAPH(COPY("*", "a")), "so the output must have one"},
        {GRAPH(COPY("a", "b ?? 1")), "an output takes neither"},
        {GRAPH(COPY("a", "a") "," COPY("*", "*")), "it must come first"},
        {GRAPH(ALL COPY("a.*", "*")), "it must come first"},
        {GRAPH(REMOVE("a.*")), "needs the classic dialect"},
        {BY_ID GRAPH(COPY("a", "$context(d).a")), "cannot be written"},
        {BY_ID GRAPH(COPY("$context(e).a", "a")), "'e' is not among this step's datasets"},
        {BY_ID GRAPH(COPY("$context.a", "a")), "must name the dataset"},
        {"'datasets':[{'key':'a'},{'key':'b as a'}]",
         "go by the name 'a': write KEY as ALIAS (in dataset 2)"},
        {"'datasets':[{'key':'a','inputs':['*']}]", "only the inputs of a map rule"},
        {"'datasets':[{'key':'a'},{'key':'b','inputs':['$context(a).x']}]", "cannot read another dataset"},
        {"'datasets':[{'key':'a as b'},{'key':'a as c'}]," GRAPH(COPY("$context(a).x", "x")), "use an alias"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *result = rules_check(*state, "map", cases[i][0]);
        assert_contains(result, "refused: ");
        assert_contains(result, cases[i][1]);
    }
}

static void surprises_are_warned_of(void **state)
{
    static const char *const cases[][2] = {
        {CLASSIC(ALL SET("'t.v'", "$1 * 2", "x")), "rule 2 takes t.v out of what rule 1 copies"},
        {CLASSIC(ALL SET("'a','b'", "$1 * $2", "a")), "rule 2 takes b out"},
        {CLASSIC(ALL SET("'*.v'", "$1 * 2", "*.w")), "rule 2 takes *.v out"},
        {CLASSIC(ALL SET("'a'", "$1 * 2", "a")), NULL},
        {CLASSIC(COPY("*", "d.*") "," SET("'a'", "$1 * 2", "x") "," COPY("a", "d.a")), NULL},
        {CLASSIC(COPY("d.*", "*") "," SET("'a'", "$1 * 2", "x")), NULL},
        {CLASSIC(ALL SET("'*'", "$1 * 2", "x.*") "," COPY("a", "b")), NULL},
        {GRAPH(ALL SET("'t.v'", "$1 * 2", "x")), NULL},
        {GRAPH(COPY("a", "$metadata.topic")), "write only metadata"},
        {GRAPH(REMOVE("a")), "only remove"},
        {GRAPH(SET("'a','b'", "", "c")), "copies only the first"},
        {GRAPH(COPY("a ? $last", "a")), "the $last value of a is shared by all topics"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *warning = strstr(rules_check(*state, "map", cases[i][0]), "warning");
        assert_int_equal(warning != NULL, cases[i][1] != NULL);
        if (warning != NULL && cases[i][1] != NULL) {
            assert_contains(warning, cases[i][1]);
            assert_null(strstr(warning + 1, "warning"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(overlapping_rules),
        rig_test(wildcards_and_copies),
        rig_test(inputs_that_are_not_there),
        rig_test(metadata_is_read_written_and_kept),
        rig_test(the_next_step_sees_the_output_and_a_sibling_does_not),
        rig_test(large_payloads_are_bounded),
        rig_test(mistakes_are_refused_at_load),
        rig_test(surprises_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
