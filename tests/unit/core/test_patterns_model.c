/* Random readings and ticks, against a plain model that shows every clock tick to every asset. */
#include "tests/unit/core/rig.h"

#include <stdlib.h>

enum {
    ASSETS = 4,
    SEEDS = 24,
    TURNS = 150,
    DEADBAND = 2,
    HIGH = 4,
    LOW = 2,
};

enum role {
    REPORT,
    ALARM,
    OFFLINE,
};

/* In byte order. */
static const char *const ids[ASSETS] = {"B", "a", "a1", "\xc3\xa9"};

struct asset {
    bool known, has_reading, active, waiting, offline;
    int sequence, value, seen_ms, reported_value, reported_ms, wait_start_ms;
    const char *topic;
};

struct model {
    enum role role;
    int period_ms, clear_ms, gap_ms; /* the period is the heartbeat, the wait to raise or the timeout */
    int now_ms;
    struct asset assets[ASSETS];
    struct weir_buffer out;
};

static void begin(struct model *model, const char *topic)
{
    weir_buffer_format(&model->out, "%sf/out %s ", model->out.size ? " | " : "", topic);
}

static void observe(struct model *model, int number, const char *topic, const char *fields, bool fresh)
{
    const struct asset *asset = &model->assets[number];
    begin(model, topic);
    weir_buffer_format(&model->out,
                       "{'kind':'%s','assetId':'%s','messageId':'m%d','sequence':%d,'value':%d,%s,"
                       "'emittedAtMs':%d,'receivedAtMs':%d,'observationAgeMs':%d,'isFreshMeasurement':%s}",
                       model->role == REPORT ? "reported" : "alarm", ids[number], asset->sequence,
                       asset->sequence, asset->value, fields, model->now_ms, asset->seen_ms,
                       model->now_ms - asset->seen_ms, fresh ? "true" : "false");
}

static void report(struct model *model, int number, const char *topic, const char *reason, bool fresh)
{
    model->assets[number].reported_value = model->assets[number].value;
    model->assets[number].reported_ms = model->now_ms;
    observe(model, number, topic, reason, fresh);
}

static void judge_alarm(struct model *model, int number, const char *topic, bool fresh)
{
    struct asset *asset = &model->assets[number];
    if (asset->active ? asset->value > LOW : asset->value < HIGH) {
        asset->waiting = false;
        return;
    }
    if (!asset->waiting)
        asset->wait_start_ms = model->now_ms;
    asset->waiting =
        model->now_ms - asset->wait_start_ms < (asset->active ? model->clear_ms : model->period_ms);
    if (asset->waiting)
        return;
    asset->active = !asset->active;
    observe(model, number, topic,
            asset->active ? "'state':'active','reason':'thresholdSustained','threshold':4.0"
                          : "'state':'cleared','reason':'thresholdSustained','threshold':2.0",
            fresh);
}

/* `seen_ms` is 0 for never. */
static void availability(struct model *model, int number, const char *state, const char *reason, int seen_ms,
                         int elapsed_ms)
{
    weir_buffer_format(&model->out,
                       "{'kind':'availability','assetId':'%s','state':'%s','reason':'%s','emittedAtMs':%d,"
                       "'lastSeenAtMs':",
                       ids[number], state, reason, model->now_ms);
    if (seen_ms == 0)
        weir_buffer_add(&model->out, WEIR_TEXT("null"));
    else
        weir_buffer_add_signed(&model->out, seen_ms);
    weir_buffer_format(&model->out, ",'elapsedMs':%d}", elapsed_ms);
}

static void tick(struct model *model, int number, const char *topic)
{
    struct asset *asset = &model->assets[number];
    int silence_ms = model->now_ms - asset->seen_ms;
    if (!asset->known)
        return;
    if (model->role == REPORT && model->now_ms - asset->reported_ms >= model->period_ms)
        report(model, number, topic, "'reason':'heartbeat'", false);
    if (model->role == ALARM && silence_ms > model->gap_ms)
        asset->waiting = false;
    else if (model->role == ALARM)
        judge_alarm(model, number, topic, false);
    if (model->role == OFFLINE && !asset->offline && silence_ms >= model->period_ms) {
        asset->offline = true;
        begin(model, topic);
        availability(model, number, "offline", "timeout", asset->has_reading ? asset->seen_ms : 0,
                     silence_ms);
    }
}

static void come_online(struct model *model, int number, const struct asset *before, int silence_ms)
{
    struct asset *asset = &model->assets[number];
    bool both = !before->offline && silence_ms >= model->period_ms;
    asset->offline = false;
    if (!both && !before->offline && before->has_reading)
        return;
    begin(model, asset->topic);
    if (both) {
        weir_buffer_add(&model->out, WEIR_TEXT("{'kind':'batch','records':["));
        availability(model, number, "offline", "timeout", before->has_reading ? before->seen_ms : 0,
                     silence_ms);
        weir_buffer_add_char(&model->out, ',');
    }
    if (both || before->offline)
        availability(model, number, "online", "recovered", model->now_ms, silence_ms);
    else
        availability(model, number, "online", "firstReading", model->now_ms, 0);
    if (both)
        weir_buffer_add(&model->out, WEIR_TEXT("]}"));
}

static void take_reading(struct model *model, int number, const char *topic, int value)
{
    struct asset *asset = &model->assets[number], before = *asset;
    int silence_ms = before.known ? model->now_ms - before.seen_ms : 0;
    asset->known = asset->has_reading = true;
    asset->sequence++;
    asset->value = value;
    asset->seen_ms = model->now_ms;
    asset->topic = topic;
    if (model->role == OFFLINE) {
        come_online(model, number, &before, silence_ms);
    } else if (model->role == ALARM) {
        asset->waiting &= silence_ms <= model->gap_ms;
        judge_alarm(model, number, topic, true);
    } else if (!before.has_reading || abs(value - asset->reported_value) >= DEADBAND) {
        report(model, number, topic, before.has_reading ? "'reason':'change'" : "'reason':'initial'", true);
    }
}

static void configure(struct rig *rig, const struct model *model)
{
    static const char *const types[] = {"reportByException", "stableAlarm", "offlineDetection"};
    struct weir_text options =
        model->role == REPORT ? weir_arena_format(&rig->arena, "'deadband':%d,'heartbeatIntervalMs':%d",
                                                  DEADBAND, model->period_ms)
        : model->role == ALARM
            ? weir_arena_format(&rig->arena,
                                "'high':%d,'low':%d,'raiseForMs':%d,'clearForMs':%d,'maxObservationGapMs':%d",
                                HIGH, LOW, model->period_ms, model->clear_ms, model->gap_ms)
            : weir_arena_format(&rig->arena, "'timeoutMs':%d", model->period_ms);
    rig_plan(
        rig,
        weir_arena_format(
            &rig->arena,
            RIG_PLAN(RIG_FLOW(
                "f",
                RIG_SOURCE(
                    "in", "",
                    "1") "{'role':'step','name':'p','type':'%s','options':{%s},'to':[2]}," RIG_SINK("out",
                                                                                                    ""))),
            types[model->role], options.data)
            .data);
}

/* A timer must be set exactly when some tick would emit, and for the first such time. */
static void check_timer(const struct rig *rig, const struct model *model)
{
    int64_t due_ms = weir_graph_due_ms(rig->graph);
    if (due_ms <= model->now_ms)
        return;
    struct model trial = *model;
    trial.out = (struct weir_buffer){0};
    while (trial.out.size == 0 && trial.now_ms++ < model->now_ms + 20)
        for (int i = 0; i < ASSETS; i++)
            tick(&trial, i, "");
    assert_int_equal(due_ms, trial.out.size ? trial.now_ms : WEIR_NEVER);
    weir_buffer_free(&trial.out);
}

static const char *play(struct rig *rig, struct model *model, uint64_t *seed)
{
    int number = (int)unit_random(seed, ASSETS);
    uint32_t choice = unit_random(seed, 10);
    struct asset *asset = &model->assets[number];
    const char *topic = unit_random(seed, 2) ? "x" : "y", *kind = "tick";
    rig->next.wall_ms = rig->next.timer_ms = model->now_ms += (int)unit_random(seed, 3);
    if (choice < 3) {
        for (int i = 0; i < ASSETS; i++)
            tick(model, i, model->assets[i].topic);
        const char *result = rig_step(rig, WEIR_RECORD_TICK, "", "");
        assert_true(weir_graph_due_ms(rig->graph) > model->now_ms);
        return result;
    }
    if (choice == 3) {
        tick(model, number, topic);
    } else if (choice == 4 && model->role == OFFLINE) {
        kind = "register";
        if (!asset->known)
            *asset = (struct asset){.known = true, .seen_ms = model->now_ms, .topic = topic};
    } else {
        kind = "reading";
        take_reading(model, number, topic, (int)unit_random(seed, 7));
    }
    return rig_send(
        rig, topic,
        weir_arena_format(&rig->arena,
                          "{'kind':'%s','assetId':'%s','messageId':'m%d','sequence':%d,'value':%d}", kind,
                          ids[number], asset->sequence, asset->sequence, asset->value)
            .data);
}

static void agrees_with_the_model(void **state)
{
    size_t from_the_clock = 0;
    for (uint64_t first_seed = 1; first_seed <= SEEDS; first_seed++) {
        uint64_t seed = first_seed;
        struct model model = {.role = *(const enum role *)*state, .now_ms = 1};
        model.period_ms = (int)unit_random(&seed, 12) + (model.role != ALARM);
        model.clear_ms = (int)unit_random(&seed, 8);
        model.gap_ms = (int)unit_random(&seed, 12) + 1;
        void *opened;
        rig_setup(&opened);
        struct rig *rig = opened;
        configure(rig, &model);
        for (int turn = 0; turn < TURNS; turn++) {
            model.out.size = 0;
            const char *result = play(rig, &model, &seed);
            if (strcmp(result, weir_buffer_string(&model.out)) != 0)
                fail_msg("seed %d, turn %d:\ngot      %s\nexpected %s", (int)first_seed, turn, result,
                         model.out.data);
            from_the_clock += rig->entry.record.kind == WEIR_RECORD_TICK && *result != '\0';
            check_timer(rig, &model);
        }
        weir_buffer_free(&model.out);
        rig_teardown(&opened);
    }
    assert_true(from_the_clock > SEEDS);
}

int main(void)
{
    static enum role roles[] = {REPORT, ALARM, OFFLINE};
    const struct CMUnitTest tests[] = {
        {"reportByException", agrees_with_the_model, .initial_state = &roles[REPORT]},
        {"stableAlarm", agrees_with_the_model, .initial_state = &roles[ALARM]},
        {"offlineDetection", agrees_with_the_model, .initial_state = &roles[OFFLINE]},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
