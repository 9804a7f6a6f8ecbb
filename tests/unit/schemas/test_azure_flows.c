/* What a Dataflow and a graph of rules compile to, and why they are refused. */
#include "tests/unit/schemas/loading.h"

/* The source is on line 2, the transformation on 3 and the destination on 4. */
#define DATAFLOW(source, stages, destination)                                                 \
    "operations:\n- {operationType: Source, sourceSettings: {" source "}}\n"                  \
    "- {operationType: BuiltInTransformation, builtInTransformationSettings: {" stages "}}\n" \
    "- {operationType: Destination, destinationSettings: {" destination "}}\n"
#define FROM "endpointRef: e, dataSources: [in]"
#define TO "endpointRef: o, dataDestination: out"
#define STAGES(stages) DATAFLOW(FROM, stages, TO)
#define TOPIC(topic) DATAFLOW(FROM, "", "endpointRef: o, dataDestination: '" topic "'")
#define ENDPOINT(name, body) \
    "---\n{kind: DataflowEndpoint, metadata: {name: " name "}, spec: {endpointType: " body "}}\n"
#define TABLE(format) "serializationFormat: " format ", schemaRef: 'aio-sr://n/rows:1'"
#define TEST "{inputs: [a], expression: $1 < 0}"
#define COPY "{inputs: [a], output: b}"

/* The node g is on line 3 and the connections on 6. */
#define GRAPH(artifact, rules, output, edges)                                            \
    "nodes:\n- {name: d, nodeType: Destination, destinationSettings: {" TO output "}}\n" \
    "- {name: g, nodeType: Graph, graphSettings: {artifact: graph-dataflow-" artifact    \
    ", configuration: [" rules "]}}\n"                                                   \
    "- {name: s, nodeType: Source, sourceSettings: {" FROM "}}\n\nnodeConnections: [" edges "]\n"
#define RULES(rules) "{key: rules, value: {" rules "}}"
#define EDGE(from, to) "{from: {name: " from "}, to: {name: " to "}},"
#define TYPED(from, to) EDGE(from ", schema: {schemaRef: 'aio-sr://n/reading:1'}", to)
#define LINE(artifact, rules) GRAPH(artifact, rules, "", EDGE("s", "g") EDGE("g", "d"))
#define BRANCH(edges) GRAPH("branch", RULES("branch: " TEST), "", EDGE("s", "g") edges "")

#define NATIVE(source, steps, destination)                                          \
    "flows: {a: {from: {name: " source ", mqtt: {topics: in}}, steps: [" steps "]," \
    "to: {name: " destination ", mqtt: {topic: out}}}}"

static const struct row refused[] = {
    {"operations: []", ":1:1: ", "\"operations\" is required"},
    {"mod: Disabled\n" STAGES(""), ":1:1: ", "did you mean \"mode\"?"},
    {"operations: [{operationType: Source, sourceSettings: {" FROM "}}]",
     ":1:1: ", "of the type Destination"},
    {STAGES("") "- {operationType: source}", ":5:3: ", "only one Source; the first is on line 2"},
    {STAGES("") "- {operationType: BuiltInTransformation}", ":5:3: ", "only one BuiltInTransformation"},
    {"operations: [{operationType: Sink}]", ":1:15: ", "one of Source"},
    {"operations: [{operationType: Source}]", ":1:14: ", "\"sourceSettings\" is required"},
    {"operations: [{operationType: Source, destinationSettings: {" TO "}}]", ":1:38: ", "does not belong"},
    {DATAFLOW("endpointRef: e", "", TO), ":2:27: ", "\"dataSources\" or an \"assetRef\""},
    {DATAFLOW("endpointRef: e, assetRef: 'a/#'", "", TO), ":2:60: ", "\"assetRef\""},
    {DATAFLOW(FROM ", serializationFormat: Avro", "", TO), ":2:79: ", "\"Avro\""},
    {STAGES("filter: [{inputs: [a]}]"), ":3:83: ", "\"expression\" is required"},
    {STAGES("filter: " TEST), ":3:74: ", "must be a list"},
    {STAGES("map: [{inputs: [a], outptu: b}]"), ":3:94: ", "did you mean \"output\"?"},
    {STAGES("map: [{inputs: [a], output: b, expression: $2}]"), ":3:", "$2"},
    {STAGES("datasets: [{inputs: [a]}]"), ":3:85: ", "\"key\" is required"},
    {TOPIC("a/+"), ":4:70: ", "+"},
    {TOPIC("${inputTopic.0}"), ":4:70: ", "counted from 1"},
    {TOPIC("${topic}"), ":4:70: ", "is unknown"},

    {STAGES("serializationFormat: Delta"), ":3:74: ", "needs a \"schemaRef\""},
    {STAGES("serializationFormat: Delta, schemaRef: absent"), ":3:102: ", "schemas/absent.json"},
    {STAGES(TABLE("Delta")) ENDPOINT("o", "Kafka"), ":3:74: ", "is for storage"},
    {DATAFLOW(FROM, TABLE("Parquet"), "endpointRef: default, dataDestination: a"),
     ":3:74: ", "is for storage"},
    {DATAFLOW(FROM, TABLE("Delta"), "endpointRef: o, dataDestination: '${inputTopic}'"),
     ":4:70: ", "no variables"},
    {STAGES("") ENDPOINT("o", "DataLakeStorage"), ":4:54: ", "Parquet or Delta"},
    {STAGES("") ENDPOINT("e", "FabricOneLake"), ":2:44: ", "cannot be a source"},
    {STAGES(TABLE("Delta")) ENDPOINT("o", "LocalStorage"), ":3:74: ", "only Parquet"},
    {DATAFLOW(FROM, TABLE("Parquet"), TO "/../..") ENDPOINT("o", "LocalStorage"),
     ":4:70: ", "inside the volume"},
    {STAGES("") ENDPOINT("e", "Kafka"), ":2:44: ", "\"consumerGroupId\""},
    {DATAFLOW("endpointRef: e, dataSources: [a/+]", "", TO) ENDPOINT("e", "Kafka"),
     ":2:74: ", "no wildcards"},

    {LINE("map", ""), ":3:", "with the key \"rules\" (node \"g\")"},
    {LINE("map", RULES("")), ":3:", "need \"map\""},
    {LINE("map", RULES("map: [], validateSchema: true")), ":3:", "\"validateSchema\""},
    {LINE("filter", RULES("map: [" COPY "]")), ":3:", "unknown option \"map\""},
    {LINE("filter", RULES("filter: [{inputs: [a], expression: $2}]")), ":3:", "(node \"g\")"},
    {LINE("concatenate", RULES("")), ":3:", "\"rules\""},
    {LINE("branch", RULES("branch: [" TEST "]")), ":3:", "\"branch\" must be an object"},
    {LINE("filter", RULES("validateSchema: true")), ":6:27: ", "needs schema: {schemaRef"},
    {GRAPH("filter", RULES("validateSchema: true"), "", EDGE("s, schema: {schemaRef: absent}", "g")),
     ":6:45: ", "schemas/absent.json"},
    {GRAPH("concatenate", "", "", EDGE("s, schema: {serializationFormat: Avro}", "g")),
     ":6:45: ", "\"Avro\""},
    {BRANCH(EDGE("g", "d")), ":6:60: ", "name one of its ports"},
    {BRANCH(EDGE("g.output.maybe", "d")), ":6:60: ", "is no port"},
    {BRANCH(EDGE("s", "g.output.true")), ":6:75: ", "by its name alone"},
    {BRANCH(EDGE("s", "d")), ":3:4: ", "leads nowhere"},
};

static int add_schemas(void **state)
{
    if (enter_folder(state) != 0)
        return -1;
    write_file("schemas/reading.json", "{\"type\":\"object\",\"properties\":{\"a\":{\"default\":1}}}");
    write_file("schemas/rows.json", "{\"$schema\":\"Delta/1.0\",\"type\":\"object\",\"properties\":{\"type\":"
                                    "\"struct\",\"fields\":[{\"name\":\"b\",\"type\":\"long\"}]}}");
    return 0;
}

static void faults_are_found_even_with_the_connectors_replaced(void **state)
{
    (void)state;
    expect_refusals(refused, WEIR_COUNT(refused), true);
}

static void doubtful_flows_load_with_a_warning(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {TOPIC("a/$topic.2"), ":4:70: ", "$topic in \"dataDestination\" is plain text"},
        {.text = TOPIC("$aws/${inputTopic.2}")},
        {DATAFLOW(FROM ", schemaRef: absent", "", TO), ":2:79: ", "runs without it"},
        {STAGES("schemaRef: absent"), ":3:74: ", "runs without it"},
        {STAGES("datasets: [{key: k}]"), ":3:74: ", "no effect"},
        {BRANCH(EDGE("g.output.false", "d")), ":3:4: ", "nothing follows the true port"},
    };
    expect_warnings(rows, WEIR_COUNT(rows), true);
}

static void stages_run_in_one_order_however_they_are_written(void **state)
{
    (void)state;
    expect_same_plan(
        true,
        "operations:\n- {operationType: destination, destinationSettings: {" TO ", headers: []}}\n"
        "- {operationType: builtInTransformation, sourceSettings: null, builtInTransformationSettings: {"
        "MAP: [{Type: Rename, Inputs: [a], Output: b, expression: ''}, {inputs: [c], output: null}], " TABLE(
            "delta") ", filter: [" TEST "], datasets: [{key: k, schemaRef: s}]}}\n"
                     "- {operationType: source, name: s, sourceSettings: {" FROM
                     ", assetRef: kiln, schemaRef: reading}}\n",
        NATIVE("s",
               "defaults: {schema: reading, ref: reading},"
               "drop: {rules: [" TEST "], datasets: [{inputs: [], key: k}], dialect: classic},"
               "map: {rules: [" COPY
               ", {inputs: [c], output: ''}], datasets: [{inputs: [], key: k}], dialect: classic},"
               "fit: {schema: rows}",
               "destination"));
}

static void a_flow_without_rules_reads_no_payload(void **state)
{
    (void)state;
    expect_same_plan(true, STAGES("map: [], filter: , datasets: []"), NATIVE("source", "", "destination"));
    expect_same_plan(true, DATAFLOW(FROM ", schemaRef: reading", "", TO),
                     NATIVE("source", "defaults: {ref: reading}", "destination"));
    expect_same_plan(true, STAGES(TABLE("Parquet")), NATIVE("source", "fit: {schema: rows}", "destination"));
}

static void an_asset_stands_for_its_topic(void **state)
{
    (void)state;
    expect_same_plan(true, DATAFLOW("endpointRef: e, assetRef: kiln, dataSources: []", "", TO),
                     DATAFLOW("endpointRef: e, dataSources: [azure-iot-operations/data/kiln]", "", TO));
}

static void schemas_become_steps_before_their_nodes(void **state)
{
    (void)state;
    expect_same_plan(
        true,
        GRAPH("branch", RULES("branch: " TEST ", validateSchema: true, version: 1"),
              ", outputSchemaSettings: {" TABLE("Delta") "}",
              TYPED("s", "g") EDGE("g.output.true", "d") EDGE("g.output.false", "d")),
        "flows: {a: {from: {name: s, mqtt: {topics: in}, to: g-validate}, steps: ["
        "{name: g, branch: " TEST ", to: d-fit, otherwise: d-fit},"
        "{name: g-validate, validate: {schema: reading, misfits: otherwise}, to: g, otherwise: d-fit},"
        "{name: d-fit, fit: {schema: rows}}], to: {name: d, mqtt: {topic: out}}}}");
    expect_same_plan(true,
                     GRAPH("filter", RULES("filter: [" TEST "], validateSchema: false"), "",
                           TYPED("s", "g") EDGE("g", "d")),
                     NATIVE("s", "{name: g, drop: " TEST "}", "d"));
}

static void substituted_text_stays_inside_its_string(void **state)
{
    (void)state;
    write_file("note", "a \"b\"");
    expect_loaded(
        LINE("map",
             "{key: rules, value: '{\"map\": [{\"inputs\": [\"${file:note}\"], \"output\": \"b\"}]}'}"),
        true);
    assert_contains(as_json(config.plan), "[\"a \\\"b\\\"\"]");
    write_file("rules", "{\"map\": [{\"inputs\": [\"a\"], \"output\": \"b\"}]}");
    expect_same_plan(true, LINE("map", "{key: rules, value: '${file:rules}'}"),
                     LINE("map", RULES("map: [" COPY "]")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_are_found_even_with_the_connectors_replaced),
        cmocka_unit_test(doubtful_flows_load_with_a_warning),
        cmocka_unit_test(stages_run_in_one_order_however_they_are_written),
        cmocka_unit_test(a_flow_without_rules_reads_no_payload),
        cmocka_unit_test(an_asset_stands_for_its_topic),
        cmocka_unit_test(schemas_become_steps_before_their_nodes),
        cmocka_unit_test(substituted_text_stays_inside_its_string),
    };
    return cmocka_run_group_tests(tests, add_schemas, remove_folder);
}
