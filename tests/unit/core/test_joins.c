/* What the models' traffic leaves out: forms of input, spelling, properties, large cases and new plans. */
#include "tests/unit/core/rig.h"

#define AT(second) "'sampledAt':'1970-01-01T00:00:0" #second "Z'"
#define SPEED(second, more) "{'kind':'speed','assetId':'a'," AT(second) ",'speed':1" more "}"
#define TEMPERATURE(second) "{'kind':'temperature','assetId':'a'," AT(second) ",'temperature':20.50}"
#define PREDICTION(more) \
    "{'kind':'prediction','assetId':'a','pieceId':'p','modelVersion':1,'predictedWeight':5" more "}"
#define MEASUREMENT(more) \
    "{'kind':'measurement','assetId':'a','pieceId':'p','measuredWeight':7,'targetWeight':8" more "}"
#define FORMAT(rig, ...) (weir_arena_format(&(rig)->arena, __VA_ARGS__).data)

#define JOIN "{'role':'step','name':'j','type':'%s','to':[2],'options':{%s}},"

static void change_plan(struct rig *rig, const char *type, const char *options)
{
    rig_plan(rig, FORMAT(rig, RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("in", "", "1") JOIN RIG_SINK("out", ""))),
                         type, options));
}

static void start(struct rig *rig, const char *type, const char *options)
{
    rig_plan(rig, RIG_PLAN(""));
    change_plan(rig, type, options);
}

/* A record's offset is its time plus one. Without a payload it is a clock tick. */
static const char *at(struct rig *rig, int64_t timer_ms, const char *payload)
{
    rig->next.timer_ms = timer_ms;
    rig->next.offset = (uint64_t)timer_ms + 1;
    return payload ? rig_send(rig, "t", payload) : rig_step(rig, WEIR_RECORD_TICK, "", "");
}

/* Without the rig's saving and loading. */
static void quickly(struct rig *rig, int64_t timer_ms, const char *payload)
{
    struct weir_error err;
    rig->entry.record = (struct weir_record){
        .kind = payload ? WEIR_RECORD_MESSAGE : WEIR_RECORD_TICK,
        .offset = 1,
        .wall_ms = 10000,
        .timer_ms = timer_ms,
        .message = {.topic = WEIR_TEXT("t"), .payload = rig_json(&rig->arena, payload ? payload : "")}};
    assert_ok(weir_graph_step(rig->graph, &rig->entry, &rig->arena, &rig->outcome, &err));
}

static void bad_input_is_invalid_and_releases_nothing(void **state)
{
    static const struct {
        const char *payload, *cause;
    } speeds[] =
        {
            {"[]", "must be a JSON object"},
            {"{'kind':'reading','assetId':'a'}", "'kind' must be 'speed', 'temperature' or 'tick'"},
            {SPEED(1, ",'kind':'speed'"), "'kind' is given more than once"},
            {"{'kind':'tick'," AT(1) "}", "'assetId' is missing"},
            {"{'kind':'tick','assetId':'a'}", "'sampledAt' is missing"},
            {"{'kind':'tick','assetId':'a'," AT(1.0001) "}", "no finer than a millisecond"},
            {"{'kind':'tick','assetId':'a','sampledAt':'1969-12-31T23:59:59Z'}", "1970 or later"},
            {"{'kind':'tick','assetId':'a','sampledAt':'1970-01-01T00:00:40.001Z'}", "in the future"},
            {"{'kind':'speed','assetId':'a'," AT(1) ",'speed':'1'}", "'speed' must be a finite number"},
            {"{'kind':'temperature','assetId':'a'," AT(1) ",'temperature':1e999}", "'temperature' must be"},
            {SPEED(1, ",'temperature':null"), "'temperature' is reserved"},
            {SPEED(1, ",'temperatureSampledAt':1"), "'temperatureSampledAt' is reserved"},
            {SPEED(1, ",'pieceId':''"), "'pieceId' must be"},
            {SPEED(1, ",'runId':7"), "'runId' must be"},
        },
      pieces[] = {
          {"{'kind':'speed','assetId':'a'}", "'kind' must be 'prediction', 'measurement' or 'tick'"},
          {"{'kind':'tick'}", "'assetId' is missing"},
          {"{'kind':'prediction','assetId':'a'}", "'pieceId' is missing"},
          {"{'kind':'prediction','assetId':'a','pieceId':'p','modelVersion':0}", "must be above 0"},
          {"{'kind':'prediction','assetId':'a','pieceId':'p','modelVersion':1.0}", "'modelVersion' must be"},
          {"{'kind':'prediction','assetId':'a','pieceId':'p','modelVersion':1}",
           "'predictedWeight' is missing"},
          {"{'kind':'measurement','assetId':'a','pieceId':'p'}", "'measuredWeight' is missing"},
          {"{'kind':'measurement','assetId':'a','pieceId':'p','measuredWeight':1}",
           "'targetWeight' is missing"},
          {MEASUREMENT(",'runId':null"), "'runId' must be"},
          {MEASUREMENT(",'sampledAt':1"), "'sampledAt' must be"},
          {MEASUREMENT(",'predictedAt':'today'"), "'predictedAt' must be"},
          {MEASUREMENT(",'measuredAt':'2026-01-01T00:00:00'"), "'measuredAt' must be"},
          {PREDICTION(",'speed':'1'"), "'speed' must be"},
          {PREDICTION(",'temperature':null"), "'temperature' must be"},
          {PREDICTION(",'speedCoefficient':[]"), "'speedCoefficient' must be"},
          {PREDICTION(",'temperatureCoefficient':{}"), "'temperatureCoefficient' must be"},
          {PREDICTION(",'intercept':true"), "'intercept' must be"},
          {PREDICTION(",'residual':''"), "'residual' must be"},
          {PREDICTION(",'targetError':''"), "'targetError' must be"},
      };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(speeds) + WEIR_COUNT(pieces); i++) {
        bool aligns = i < WEIR_COUNT(speeds);
        start(rig, aligns ? "alignByTime" : "correlateById", "");
        assert_string_equal(at(rig, 0, aligns ? SPEED(1, "") : PREDICTION("")), "");
        const char *result = at(rig, 60000, (aligns ? speeds[i] : pieces[i - WEIR_COUNT(speeds)]).payload);
        assert_contains(result, "f/j invalid: ");
        assert_contains(result, (aligns ? speeds[i] : pieces[i - WEIR_COUNT(speeds)]).cause);
        assert_false(rig->outcome.changed_state);
    }
}

static void merges(void **state)
{
    static const struct {
        const char *first, *second, *result;
    } cases[] = {
        {MEASUREMENT(",'x':1.50"), PREDICTION(",'y':{\n}"),
         "f/out t "
         "{'kind':'correlated','assetId':'a','pieceId':'p','modelVersion':1,'predictedWeight':5,'y':{},"
         "'measuredWeight':7,'targetWeight':8,'x':1.50,'residual':2.0,'targetError':-1.0}"},
        {PREDICTION(",'x':{'a':1,'b':2.5}"), MEASUREMENT(",'x':{'b':2.50,'a':1}"),
         "5,'x':{'a':1,'b':2.5},'meas"},
        {PREDICTION(",'x':1,'x':2"), MEASUREMENT(",'x':2"), "correlated"},
        {PREDICTION(",'x':1"), MEASUREMENT(",'x':1.0"),
         "f/j invalid: the measurement of asset 'a', piece 'p' does not fit the prediction that is waiting: "
         "they have different values for 'x'"},
        {PREDICTION(",'sampledAt':'2999-01-01T01:00:00+01:00'"),
         MEASUREMENT(",'sampledAt':'2999-01-01T00:00:00Z'"),
         "'sampledAt':'2999-01-01T01:00:00+01:00','measuredWeight'"},
        {PREDICTION("," AT(1)), MEASUREMENT("," AT(2)), "different values for 'sampledAt'"},
        {PREDICTION(",'residual':2"), MEASUREMENT(",'targetError':-1"),
         "8,'residual':2.0,'targetError':-1.0}"},
        {PREDICTION(",'residual':3"), MEASUREMENT(""), "the 'residual' given is not the 2.0"},
        {PREDICTION(""), MEASUREMENT(",'targetError':1"), "the 'targetError' given is not the -1.0"},
        {PREDICTION(""),
         "{'kind':'measurement','assetId':'a','pieceId':'p','measuredWeight':1e308,'targetWeight':-1e308}",
         "'targetError' would overflow"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        start(rig, "correlateById", "");
        assert_string_equal(at(rig, 0, cases[i].first), "");
        assert_contains(at(rig, 1, cases[i].second), cases[i].result);
        assert_int_equal(rig->outcome.changed_state, rig->entry.output_count);
    }
}

static void times_are_compared_as_instants_and_copied_as_text(void **state)
{
    struct rig *rig = *state;
    start(rig, "alignByTime", "");
    at(rig, 0,
       "{'kind':'temperature','assetId':'a','sampledAt':'1970-01-01T01:00:01+01:00','temperature':2e1}");
    assert_contains(at(rig, 0, TEMPERATURE(1)),
                    "conflict: a different temperature came first for asset 'a' at ");
    at(rig, 0, "{ 'speed': 1.50,\r\n'kind':'speed','assetId':'a'," AT(1.000) ",'x':[1,\n2]}");
    assert_string_equal(at(rig, 2000, NULL),
                        "f/out t {'speed':1.50,'assetId':'a'," AT(
                            1.000) ",'x':[1,2],"
                                   "'temperature':2e1,'temperatureSampledAt':'1970-01-01T01:00:01+01:00'}");
}

static void a_clock_tick_uses_the_latest_properties(void **state)
{
    struct rig *rig = *state;
    start(rig, "alignByTime", "");
    at(rig, 0, TEMPERATURE(1));
    at(rig, 0, SPEED(1, ""));
    for (size_t i = 0; i < 3; i++) { /* the rig checks which of these change the state */
        rig->next.message.properties =
            &(struct weir_property){WEIR_TEXT("k"), weir_text_of(i ? "new" : "old")};
        rig->next.message.property_count = 1;
        at(rig, 0, "{'kind':'tick','assetId':'a'," AT(1) "}");
    }
    assert_string_equal(at(rig, 1, SPEED(1, "")), "duplicate");
    at(rig, 2000, NULL);
    assert_int_equal(rig->entry.outputs[0].message.property_count, 1);
    assert_text(rig->entry.outputs[0].message.properties[0].value, "new");
    assert_text(rig->entry.outputs[0].message.content_type, "application/json");
}

/* The step after the join refuses whatever it gets. */
static void a_later_reject_names_the_first_record_behind_it(void **state)
{
    static const struct {
        const char *type, *options, *inputs[4];
        uint64_t held_since;
    } cases[] = {
        {"correlateById", "", {PREDICTION(""), MEASUREMENT("")}, 1},
        {"alignByTime", "", {TEMPERATURE(1), SPEED(2, ""), SPEED(1, ""), TEMPERATURE(5)}, 2},
        {"alignByTime", "'allowedLatenessMs':0", {TEMPERATURE(1), SPEED(1, "")}, 0},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        rig_plan(rig, RIG_PLAN(""));
        rig_plan(rig, FORMAT(rig,
                             RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("in", "", "1") JOIN RIG_STEP(
                                                        "sum", "'readings':'t'", "3") RIG_SINK("out", ""))),
                             cases[i].type, cases[i].options));
        for (int k = 0; k < 4 && cases[i].inputs[k] != NULL; k++)
            at(rig, k, cases[i].inputs[k]);
        assert_int_equal(rig->entry.reject_count, 1);
        assert_text(rig->entry.rejects[0].node, "f/sum");
        assert_int_equal(rig->entry.rejects[0].held_since, cases[i].held_since);
    }
}

static void a_new_plan_moves_the_timers(void **state)
{
    struct rig *rig = *state;
    start(rig, "correlateById", "");
    at(rig, 5, PREDICTION(",'runId':'r'"));
    assert_int_equal(weir_graph_due_ms(rig->graph), 60005);
    change_plan(rig, "correlateById", "'pendingTtlMs':10");
    assert_string_equal(at(rig, 15, NULL),
                        "f/j expired: the prediction of asset 'a', piece 'p', run 'r' met no "
                        "measurement within pendingTtlMs (10)");

    start(rig, "alignByTime", "'allowedLatenessMs':5000");
    at(rig, 20, SPEED(1, ""));
    at(rig, 20, TEMPERATURE(4));
    change_plan(rig, "alignByTime", "'allowedLatenessMs':3000");
    assert_string_equal(at(rig, 20, NULL),
                        "f/j noContext: the speed of asset 'a' at 1970-01-01T00:00:01.000Z has no "
                        "temperature from the maxContextAgeMs (5000) up to then");
    assert_int_equal(weir_graph_due_ms(rig->graph), WEIR_NEVER);
}

static int fill(struct rig *rig, int64_t timer_ms, const char *rest)
{
    for (int count = 0;; count++) {
        const char *result = at(rig, timer_ms, FORMAT(rig, "{'assetId':'%02d',%s}", count, rest));
        if (strstr(result, "capacity: maxHeldBytes (8192) leaves no room") != NULL)
            return count;
        assert_in_range(count, 0, 20);
    }
}

static void memory_is_bounded_and_comes_back(void **state)
{
    static const char *const cases[][2] = {
        {"alignByTime", "'kind':'temperature','temperature':1," AT(1)},
        {"alignByTime", "'kind':'speed','speed':1," AT(1)},
        {"correlateById", "'kind':'prediction','pieceId':'p','modelVersion':1,'predictedWeight':5"}};
    struct rig *rig = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        start(rig, cases[i][0], "'maxHeldBytes':'8KiB'");
        size_t empty_size = rig->saved.size;
        int count = fill(rig, 0, cases[i][1]);
        assert_true(count > 5);
        at(rig, 60000, NULL);
        at(rig, 120000, "{'kind':'tick','assetId':'unknown'," AT(1) "}");
        assert_int_equal(rig->saved.size, empty_size);
        assert_int_equal(fill(rig, 120000, cases[i][1]), count);
    }
}

/* The counts are past the limits that apply only when written. */
static void a_large_release_is_split_and_loses_nothing(void **state)
{
    enum {
        COUNT = 9000
    };
    struct rig *rig = *state;
    start(rig, "alignByTime", "");
    quickly(rig, 0, TEMPERATURE(1));
    for (int i = COUNT; i-- > 0;)
        quickly(rig, 0, FORMAT(rig, SPEED(1, ",'pieceId':'%04d'"), i));
    quickly(rig, 2000, NULL);
    assert_int_equal(rig->entry.output_count, 2);
    int next = 0;
    for (size_t i = 0; i < 2; i++) {
        struct weir_error err;
        struct weir_json *batch;
        struct weir_text payload = rig->entry.outputs[i].message.payload;
        assert_in_range(payload.size, 1, 960 * 1024);
        assert_ok(weir_json_parse(payload, WEIR_JSON_DEPTH_MAX, &rig->arena, &batch, NULL, &err));
        WEIR_JSON_EACH (record, weir_json_get(batch, "records"))
            assert_text(weir_json_get(record, "pieceId")->text, FORMAT(rig, "%04d", next++));
    }
    assert_int_equal(next, COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(bad_input_is_invalid_and_releases_nothing),
                                       rig_test(merges),
                                       rig_test(times_are_compared_as_instants_and_copied_as_text),
                                       rig_test(a_clock_tick_uses_the_latest_properties),
                                       rig_test(a_later_reject_names_the_first_record_behind_it),
                                       rig_test(a_new_plan_moves_the_timers),
                                       rig_test(memory_is_bounded_and_comes_back),
                                       rig_test(a_large_release_is_split_and_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
