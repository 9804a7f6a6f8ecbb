#include "tests/unit/core/rig.h"

#define R(asset, id, sequence, value, more)                                              \
    "{'kind':'reading','assetId':'" asset "','messageId':'" id "','sequence':" #sequence \
    ",'value':" #value more "}"
/* Of asset a, with its sequence for an id. */
#define A(sequence, value) R("a", #sequence, sequence, value, "")
#define AT(time) ",'sampledAt':'1970-01-01T00:00:" time "'"
#define TICK(asset, more) "{'kind':'tick','assetId':'" asset "'" more "}"
#define REGISTER(asset, more) "{'kind':'register','assetId':'" asset "'" more "}"
#define PLAN                                                                                                 \
    RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("in", "", "1") "{'role':'step','name':'p','type':'%s','options':{%s}," \
                                                     "'to':[2]}," RIG_SINK("out", "")))

/* `to` is a topic, "clock" or "options". An empty `expected_part` expects nothing at all. */
struct turn {
    int64_t at_ms;
    const char *to, *input, *expected_part;
};

struct story {
    const char *name, *type, *options;
    struct turn turns[14];
};

/* clang-format off */
static const struct story stories[] = {
    {"the first failing check decides", "offlineDetection", "'readings':'r','maxAssets':1", {
        {1, "r", "[]", "invalid: the payload must be a JSON object"},
        {1, "x", R("", "", -1, null, AT("x") ",'total':1"), "invalid: a reading is accepted only on r"},
        {1, "r", R("", "", -1, null, AT("x") ",'total':1"), "invalid: 'assetId'"},
        {1, "r", R("a", "", -1, null, AT("x") ",'total':1"), "invalid: 'sampledAt'"},
        {1, "r", R("a", "", -1, null, ",'total':1"), "invalid: 'total' is reserved"},
        {1, "r", R("a", "", -1, null, ""), "invalid: 'messageId'"},
        {1, "r", R("a", "m", 1.0, null, ""), "invalid: 'sequence'"},
        {1, "r", R("a", "m", 0, 1e999, ""), "invalid: 'value'"},
        {1, "r", R("a", "m", 0, 1, ",'value':2"), "invalid: 'value' is given more than once"},
        {1, "r", R("a", "m", 0, 1, ""), "firstReading"},
        {1, "r", R("a", "m", 0, 1.0, ""), "conflict"},
        {1, "r", R("a", "n", 0, 1, ""), "staleReading"},
        {1, "r", R("b", "m", 0, 1, ""), "capacity"},
        {1, "r", REGISTER("b", ""), "capacity"}}},
    {"ticks and registrations are checked too", "offlineDetection", "'readings':'r','registers':'g/+'", {
        {1, "r", TICK("a", ",'reason':1"), "invalid: 'reason' is reserved"},
        {1, "r", TICK("a", ",'sampledAt':null"), "invalid: 'sampledAt'"},
        {1, "g/1", REGISTER("a", ",'elapsedMs':1"), "invalid: 'elapsedMs' is reserved"},
        {1, "g/1", TICK("a", ""), "invalid: a tick is accepted only on r"},
        {1, "r", REGISTER("a", ""), "invalid: a register is accepted only on g/+"},
        {1, "r", "{'kind':'reset','assetId':'a'}", "invalid: 'kind' must be 'reading', 'tick' or 'register'"},
        {1, "r", TICK("a", ",'value':'any'"), ""},
        {99000, "clock", "", ""}}},
    {"sample times", "smoothReadings", "'maxFutureSkewMs':1000", {
        {5000, "r", R("a", "1", 1, 1, AT("06.001Z")), "in the future"},
        {5000, "r", R("a", "1", 1, 1, AT("05.0001Z")), "no finer than a millisecond"},
        {5000, "r", R("a", "1", 1, 1, AT("05+01:00")), "in 1970 or later"},
        {5000, "r", R("a", "1", 1, 1, AT("06.000000Z")), "06.000000Z','smoothedValue'"},
        {5000, "r", R("a", "2", 2, 1, AT("06Z")), "smoothed"},
        {5000, "r", A(3, 1), "smoothed"},
        {5000, "r", R("a", "4", 4, 1, AT("05.999Z")), "staleReading: sampledAt is 1 ms before"},
        {5000, "r", A(4, 1), "smoothed"}}},
    {"retry memory holds silent readings too", "reportByException", "'maxHistoryPerAsset':2", {
        {1, "r", A(1, 5), "initial"},
        {1, "r", A(2, 5), ""},
        {1, "r", "{'value':5, 'sequence':2,'messageId':'2','assetId':'a','kind':'reading'}", "duplicate"},
        {1, "r", A(9, 5), ""},
        {1, "r", A(1, 5), "staleReading"},
        {1, "r", R("a", "1", 18446744073709551615, 7, ""), "change"},
        {1, "options", "'maxHistoryPerAsset':1", ""},
        {1, "r", A(9, 5), "staleReading"}}},

    {"a report repeats its reading as it was written", "reportByException", "'heartbeatInterval':'1s'", {
        {100, "r", R("a", "1", 1, 10.0, ",'x':[1.50]"),
         "f/out r {'kind':'reported','assetId':'a','messageId':'1','sequence':1,'value':10.0,'x':[1.50],"
         "'reason':'initial','emittedAtMs':100,'receivedAtMs':100,'observationAgeMs':0,'isFreshMeasurement':true}"},
        {2000, "s", R("a", "2", 2, 10.5, ",\r\n'y':{\n}"), ""},
        {2100, "clock", "",
         "f/out s {'kind':'reported','assetId':'a','messageId':'2','sequence':2,'value':10.5,'y':{},"
         "'reason':'heartbeat','emittedAtMs':2100,'receivedAtMs':2000,'observationAgeMs':100,'isFreshMeasurement':false}"},
        {3099, "t", TICK("a", ""), ""},
        {3100, "t", TICK("a", ""), "f/out t {"},
        {4100, "clock", "", "f/out s {"}}},
    {"a heartbeat can be turned on and off", "reportByException", "", {
        {100, "r", A(1, 1), "initial"},
        {9000, "r", TICK("a", ""), ""},
        {9000, "options", "'heartbeatIntervalMs':50", ""},
        {9000, "clock", "", "heartbeat"},
        {9000, "options", "", ""},
        {9900, "clock", "", ""}}},
    {"a change too large to compute is refused", "reportByException", "", {
        {1, "r", A(1, 1e308), "initial"},
        {1, "r", A(2, -1e308), "invalid: 'value' is too large"},
        {1, "r", A(2, 0), "change"}}},

    /* s + alpha * (value - s) gives 0.17 here. */
    {"smoothing rounds as its formula does", "smoothReadings", "'alpha':0.1", {
        {7, "r", A(1, 0.1), "{'kind':'smoothed','assetId':'a','messageId':'1','sequence':1,'value':0.1,"
                            "'smoothedValue':0.1,'emittedAtMs':7}"},
        {8, "r", A(2, 0.8), "'value':0.8,'smoothedValue':0.17000000000000004,"},
        {8, "r", R("b", "1", 1, 3, ""), "'smoothedValue':3.0,"},
        {8, "r", TICK("a", ""), "invalid: 'kind' must be 'reading'"},
        {8, "options", "'alpha':1", ""},
        {9, "r", A(3, -4), "'smoothedValue':-4.0,"}}},

    {"an alarm without waits", "stableAlarm", "", {
        {1, "r", A(1, 79.9), ""},
        {2, "r", A(2, 80), "{'kind':'alarm','assetId':'a','messageId':'2','sequence':2,'value':80,'state':'active',"
                           "'reason':'thresholdSustained','threshold':80.0,'emittedAtMs':2,'receivedAtMs':2,"
                           "'observationAgeMs':0,'isFreshMeasurement':true}"},
        {99000, "r", TICK("a", ""), ""},
        {99000, "r", A(3, 70.1), ""},
        {99000, "r", A(4, 70), "'state':'cleared','reason':'thresholdSustained','threshold':70.0,"}}},
    {"the gap is 5 s, and only more than that ends a wait", "stableAlarm", "'raiseFor':'5s'", {
        {1000, "r", A(1, 90), ""},
        {6001, "clock", "", ""},
        {6001, "r", A(2, 90), ""},
        {11001, "clock", "", "'state':'active'"}}},
    {"time below a new threshold does not count", "stableAlarm", "'raiseFor':'2s'", {
        {1000, "r", A(1, 85), ""},
        {1000, "options", "'raiseFor':'2s','high':90", ""},
        {3000, "r", A(2, 95), ""},
        {3000, "options", "'raiseFor':'1s','high':90", ""},
        {4000, "clock", "", "'threshold':90.0"}}},

    {"a registered asset that never reports", "offlineDetection", "", {
        {1000, "g", REGISTER("a\\'", ""), ""},
        {9000, "h", REGISTER("a\\'", ""), ""},
        {10999, "clock", "", ""},
        {11000, "clock", "", "f/out g {'kind':'availability','assetId':'a\\'','state':'offline','reason':'timeout',"
                             "'emittedAtMs':11000,'lastSeenAtMs':null,'elapsedMs':10000}"},
        {12000, "r", R("a\\'", "m", 0, 1, ""),
         "'reason':'recovered','emittedAtMs':12000,'lastSeenAtMs':12000,'elapsedMs':11000}"}}},
    {"retries are no sign of life, and a late reading gives a batch", "offlineDetection", "'timeoutMs':100", {
        {1000, "r", A(1, 1), "firstReading"},
        {1050, "r", A(1, 1), "duplicate"},
        {1060, "r", A(0, 1), "staleReading"},
        {1100, "r", A(2, 1),
         "f/out r {'kind':'batch','records':[{'kind':'availability','assetId':'a','state':'offline',"
         "'reason':'timeout','emittedAtMs':1100,'lastSeenAtMs':1000,'elapsedMs':100},{'kind':'availability',"
         "'assetId':'a','state':'online','reason':'recovered','emittedAtMs':1100,'lastSeenAtMs':1100,"
         "'elapsedMs':100}]}"}}},
};

static const struct {
    const char *type, *options, *cause;
} refused[] = {
    {"reportByException", "'deadband':0", "'deadband' must be a number above 0"},
    {"reportByException", "'deadband':'5%'", "'deadband' must be a number above 0"},
    {"reportByException", "'deadband':1e999", "'deadband' must be a number above 0"},
    {"reportByException", "'heartbeatInterval':'2d'", "to 1d"},
    {"reportByException", "'heartbeatIntervalMs':5,'heartbeatInterval':'1s'", "give only one"},
    {"reportByException", "'registers':'g'", "unknown option"},
    {"smoothReadings", "'alpha':0", "'alpha' must be"},
    {"smoothReadings", "'alpha':1.01", "'alpha' must be"},
    {"smoothReadings", "'readings':'a/#/b'", "'readings'"},
    {"stableAlarm", "'high':70", "'low' must be below 'high'"},
    {"stableAlarm", "'high':'hot'", "'high' must be a number"},
    {"stableAlarm", "'maxObservationGap':0", "from 1ms"},
    {"offlineDetection", "'timeout':30", "must be a duration"},
};
/* clang-format on */

static const char *configure(struct rig *rig, const char *type, const char *options)
{
    return rig_step(rig, WEIR_RECORD_CONFIG, "",
                    weir_arena_format(&rig->arena, "{'plan':" PLAN "}", type, options).data);
}

static const char *play(struct rig *rig, const struct story *story, const struct turn *turn)
{
    rig->next.wall_ms = rig->next.timer_ms = turn->at_ms;
    if (strcmp(turn->to, "options") == 0)
        return configure(rig, story->type, turn->input);
    return rig_step(rig, strcmp(turn->to, "clock") == 0 ? WEIR_RECORD_TICK : WEIR_RECORD_MESSAGE, turn->to,
                    turn->input);
}

static void tell(void **state)
{
    const struct story *story = *state;
    void *rig;
    rig_setup(&rig);
    assert_string_equal(configure(rig, story->type, story->options), "");
    for (size_t i = 0; i < WEIR_COUNT(story->turns) && story->turns[i].to != NULL; i++) {
        const char *result = play(rig, story, &story->turns[i]), *part = story->turns[i].expected_part;
        if (*part == '\0')
            assert_string_equal(result, "");
        assert_contains(result, part);
    }
    rig_teardown(&rig);
}

static void bad_options_are_refused(void **state)
{
    for (size_t i = 0; i < WEIR_COUNT(refused); i++)
        assert_contains(configure(*state, refused[i].type, refused[i].options), refused[i].cause);
}

static void a_step_of_the_wall_clock_moves_only_stamps(void **state)
{
    struct rig *rig = *state;
    configure(rig, "reportByException", "'heartbeatInterval':'1s'");
    struct weir_property site = {WEIR_TEXT("site"), WEIR_TEXT("north")};
    rig->next = (struct weir_record){
        .wall_ms = 500, .timer_ms = 500, .message = {.properties = &site, .property_count = 1}};
    rig_send(rig, "r", A(1, 1));
    rig->next = (struct weir_record){.wall_ms = 900000, .timer_ms = 1499};
    assert_string_equal(rig_step(rig, WEIR_RECORD_TICK, "", ""), "");
    rig->next = (struct weir_record){.wall_ms = 900001, .timer_ms = 1500};
    assert_contains(rig_step(rig, WEIR_RECORD_TICK, "", ""),
                    "'emittedAtMs':900001,'receivedAtMs':500,'observationAgeMs':1000,");

    struct weir_graph *loaded = rig_load(weir_buffer_text(&rig->saved));
    struct weir_entry entry = {.record = {.kind = WEIR_RECORD_TICK, .timer_ms = 2500}};
    struct weir_error err;
    assert_ok(weir_graph_step(loaded, &entry, &rig->arena, &rig->outcome, &err));
    assert_int_equal(entry.output_count, 1);
    assert_int_equal(entry.outputs[0].message.property_count, 1);
    assert_text(entry.outputs[0].message.properties[0].key, "site");
    assert_text(entry.outputs[0].message.properties[0].value, "north");
    weir_graph_close(loaded);
}

int main(void)
{
    struct CMUnitTest tests[2 + WEIR_COUNT(stories)] = {rig_test(bad_options_are_refused),
                                                        rig_test(a_step_of_the_wall_clock_moves_only_stamps)};
    for (size_t i = 0; i < WEIR_COUNT(stories); i++)
        tests[2 + i] = (struct CMUnitTest){stories[i].name, tell, .initial_state = (void *)&stories[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
