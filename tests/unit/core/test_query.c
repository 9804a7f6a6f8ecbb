#include "tests/unit/core/rig.h"

#define HUB "{'EventHub':{'Offset':41,'PartitionId':'2','IoTConnectionDeviceId':'oven-7'}}"
#define OUT "f/out t "

/* In a query, ` stands for the quote of a string. */
static const struct query_case {
    const char *query, *payload, *expected, *metadata;
} cases[] = {
    {"SELECT a, b.c, [d e] FROM x", "{'a':1.50,'b':{'c':[1]},'d e':null}",
     .expected = OUT "{'a':1.50,'c':[1],'d e':null}"},
    {"select NAME, name as exact from x", "{'Name':1,'name':2}", .expected = OUT "{'NAME':1,'exact':2}"},
    {"SELECT gone, gone + 1 AS n FROM x", "{}", .expected = OUT "{'gone':null,'n':null}"},
    {"SELECT * FROM x", "{'a': 1}", .expected = OUT "{'a': 1}"},
    {"SELECT *, a * 2 AS a FROM x", "{'a':1,'b':2}", .expected = OUT "{'b':2,'a':2}"},
    {"SELECT h.*, h.a z INTO o FROM x AS h;", "{'a':1}", .expected = OUT "{'a':1,'z':1}"},
    {"SELECT b.* FROM x", "{'b':{'c':1}}", .expected = OUT "{'c':1}"},
    {"SELECT 1+2*-a AS n, CTOF(a) f, `it``s` s FROM x -- note", "{'a':100}",
     .expected = OUT "{'n':-199,'f':212.0,'s':'it's'}"},
    {"SELECT timestamp, count, x.from FROM x", "{'timestamp':1,'count':2,'from':3}",
     .expected = OUT "{'timestamp':1,'count':2,'from':3}"},

    {"SELECT a FROM x WHERE a > 1 AND NOT b = 2 OR c", "{'a':2,'b':3}", .expected = OUT "{'a':2}"},
    {"SELECT a FROM x WHERE a <> 1", "{}", .expected = ""},
    {"SELECT a FROM x WHERE NOT a > 1", "{}", .expected = ""},
    {"SELECT a FROM x WHERE a = NULL", "{}", .expected = ""},
    {"SELECT a FROM x WHERE gone > 1 OR a = 1", "{'a':1}", .expected = OUT "{'a':1}"},
    {"SELECT a FROM x WHERE NOT (gone > 1 AND a = 2)", "{'a':1}", .expected = OUT "{'a':1}"},
    {"SELECT a FROM x WHERE a IS NULL AND b IS NOT NULL", "{'b':{}}", .expected = OUT "{'a':null}"},
    {"SELECT a FROM x WHERE a + 1 IN (2, 3) AND b NOT IN (`x`)", "{'a':2.0,'b':'y'}",
     .expected = OUT "{'a':2.0}"},
    {"SELECT a FROM x WHERE a NOT IN (2, NULL)", "{'a':1}", .expected = ""},
    {"SELECT a FROM x WHERE a NOT IN (2, 3)", "{}", .expected = ""},
    {"SELECT a FROM x WHERE a", "{'a':1}", .expected = "f/q ruleFailed: WHERE gives an integer"},
    {"SELECT 1 / a AS r FROM x", "{'a':0}", .expected = "f/q ruleFailed: column 'r': "},
    {"SELECT * FROM x", "{", .expected = "f/q invalid: "},

    {"SELECT GetMetadataPropertyValue(x, `eventhub.offset`) FROM x", "{}", OUT "{'offset':41}", HUB},
    {"SELECT getmetadatapropertyvalue(x, `IoTHub.ConnectionDeviceId`) AS d FROM x", "{}",
     OUT "{'d':'oven-7'}", HUB},
    {"SELECT GetMetadataPropertyValue(x, `[EventHub]`) FROM x", "{}",
     OUT "{'EventHub':{'EventProcessedUtcTime':'1970-01-01T00:00:10.000Z','PartitionId':'2','Offset':41,"
         "'IoTConnectionDeviceId':'oven-7'}}",
     HUB},
    {"SELECT GetMetadataPropertyValue(x, `EventHub`) FROM x", "{}", .expected = OUT "{'EventHub':null}"},
    {"SELECT GetMetadataPropertyValue(x, `Mqtt.Topic`) FROM x", "{}", .expected = OUT "{'Topic':'t'}"},
    {"SELECT GetMetadataPropertyValue(x, `Mqtt.Topic`) FROM x", "{}", OUT "{'Topic':null}", HUB},
    {"SELECT GetMetadataPropertyValue(x, `User`) FROM x", "{}",
     .expected = OUT "{'User':{'a.b':'1','k':'last'}}"},
    {"SELECT GetMetadataPropertyValue(x, `[User].[a.b]`), GetMetadataPropertyValue(x, `User.K`) FROM x", "{}",
     .expected = OUT "{'a.b':'1','K':null}"},
    {"SELECT len(GetMetadataPropertyValue(x, `EventId`)) AS n FROM x", "{}", .expected = OUT "{'n':36}"},
};

static const struct refusal {
    const char *query, *expected;
} refusals[] = {
    {"SELECT a FROM x JOIN y ON x.a = y.a",
     "does not support JOIN: a query sees one message at a time; use 'datasets'"},
    {"SELECT a FROM x LEFT OUTER JOIN y", "does not support LEFT OUTER"},
    {"SELECT AVG(a) FROM x GROUP BY b",
     "does not support GROUP BY: a query sees one message at a time; use a 'window'"},
    {"SELECT COUNT(*) AS n FROM x", "does not support COUNT"},
    {"SELECT a FROM x TIMESTAMP BY t", "does not support TIMESTAMP BY"},
    {"SELECT a FROM x WHERE a NOT LIKE `b`", "does not support LIKE"},
    {"SELECT a + 1 FROM x", "column 1 is computed, so give it a name with AS"},
    {"SELECT a, b AS a FROM x", "columns 1 and 2 have one name"},
    {"SELECT a", "expected FROM and a name at its end"},
    {"SELECT a, FROM x", "expected a field or a value, not 'FROM'"},
    {"SELECT `a FROM x", "is not closed"},
    {"SELECT nothing(a) AS b FROM x", "nothing"},
    {"SELECT GetMetadataPropertyValue(x, `EventHub.Ofset`) FROM x", "did you mean 'Offset'?"},
    {"SELECT GetMetadataPropertyValue(x, `SenderId`) FROM x", "a header or user property is [User].[NAME]"},
    {"SELECT GetMetadataPropertyValue(x, `[User`) FROM x", "a metadata path is"},
    {"SELECT GetMetadataPropertyValue(y, `EventId`) FROM x", "expected the name that follows FROM"},
};

static const char *configure(struct rig *rig, const char *query)
{
    struct weir_buffer body = {0};
    weir_buffer_add(
        &body, WEIR_TEXT("{'plan':{'flows':[{'name':'f','nodes':[" RIG_SOURCE(
                   "in", "", "1") "{'role':'step','name':'q','type':'query','to':[2],'options':{'text':'"));
    for (; *query != '\0'; query++)
        weir_buffer_add(&body, *query == '`' ? WEIR_TEXT("\\u0027") : (struct weir_text){query, 1});
    weir_buffer_add(&body, WEIR_TEXT("'}}," RIG_SINK("out", "") "]}]}}"));
    const char *result = rig_step(rig, WEIR_RECORD_CONFIG, "", weir_buffer_string(&body));
    weir_buffer_free(&body);
    return result;
}

static void test_queries_give_their_rows(void **state)
{
    struct rig *rig = *state;
    const struct weir_property properties[] = {{WEIR_TEXT("k"), WEIR_TEXT("first")},
                                               {WEIR_TEXT("a.b"), WEIR_TEXT("1")},
                                               {WEIR_TEXT("k"), WEIR_TEXT("last")}};
    for (const struct query_case *row = cases; row < cases + WEIR_COUNT(cases); row++) {
        assert_string_equal(configure(rig, row->query), "");
        rig->next.message =
            (struct weir_message){.properties = properties, .property_count = WEIR_COUNT(properties)};
        if (row->metadata != NULL)
            rig->next.metadata = rig_json(&rig->arena, row->metadata);
        const char *result = rig_send(rig, "t", row->payload);
        if (strncmp(row->expected, "f/q", 3) == 0)
            assert_contains(result, row->expected);
        else
            assert_string_equal(result, row->expected);
    }
}

static void test_what_is_not_supported_is_named(void **state)
{
    for (size_t i = 0; i < WEIR_COUNT(refusals); i++)
        assert_contains(configure(*state, refusals[i].query), refusals[i].expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(test_queries_give_their_rows),
                                       rig_test(test_what_is_not_supported_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
