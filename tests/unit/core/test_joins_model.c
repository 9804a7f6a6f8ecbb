/* Random traffic, ticks and limits, against plain models that scan everything at every record. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/unit/core/rig.h"

enum {
    SEEDS = 40,
    RECORDS = 150,
    ASSETS = 3,
    NONE = -1,
};

/* The first two kinds are speed and temperature, or prediction and measurement. */
enum kind {
    FIRST,
    SECOND,
    TICK_MESSAGE,
    CLOCK_TICK,
};

enum status {
    GONE,
    PENDING,
    COMPLETED,
    HELD,
};

/* A piece or run of 0 is absent. */
struct message {
    enum kind kind;
    int asset, sampled, piece, run, value, offset;
    enum status status;
    int since, partner_value;
};

struct model {
    struct rig *rig;
    int assets_max, pending_max, completed_max, history_max, pending_ttl, completed_ttl, lateness,
        context_age;
    int now;
    struct message kept[RECORDS];
    size_t count;
    struct {
        bool known;
        int greatest, heard, topic;
    } assets[ASSETS];
    const char *output, *refusals;
    bool duplicate;
};

#define FORMAT(model, ...) (weir_arena_format(&(model)->rig->arena, __VA_ARGS__).data)

static const char *time_of(struct model *model, int ms)
{
    return FORMAT(model, "1970-01-01T00:00:%02d.%03dZ", ms / 1000, ms % 1000);
}

static const char *ids_of(struct model *model, const struct message *message)
{
    return FORMAT(model, "'assetId':'%c'%s%s", 'a' + message->asset,
                  message->piece ? FORMAT(model, ",'pieceId':'p%d'", message->piece) : "",
                  message->run ? FORMAT(model, ",'runId':'r%d'", message->run) : "");
}

static int compare_keys(const struct message *a, const struct message *b)
{
    int orders[] = {a->asset - b->asset, a->sampled - b->sampled, a->piece - b->piece, a->run - b->run};
    for (size_t i = 0; i < WEIR_COUNT(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static int count(struct model *model, int asset, enum status status)
{
    int found = 0;
    for (struct message *message = model->kept; message < model->kept + model->count; message++)
        found += message->asset == asset && message->status == status;
    return found;
}

static void refuse(struct model *model, const char *reason, int held_since)
{
    model->refusals = FORMAT(model, "%s %s@%d", model->refusals, reason, held_since);
}

static bool is_full(int held, int limit)
{
    return limit > 0 && held >= limit;
}

static bool lacks_room(struct model *model, int asset, enum status status, int limit)
{
    int known = 0;
    for (int i = 0; i < ASSETS; i++)
        known += model->assets[i].known;
    bool lacks = is_full(count(model, asset, status), limit) ||
                 (!model->assets[asset].known && is_full(known, model->assets_max));
    if (lacks)
        refuse(model, "capacity", 0);
    return lacks;
}

static void repeat(struct model *model, bool same)
{
    model->duplicate = same;
    if (!same)
        refuse(model, "conflict", 0);
}

static void keep(struct model *model, const struct message *input, enum status status)
{
    struct message *kept = &model->kept[model->count++];
    *kept = *input;
    kept->status = status;
    kept->since = model->now;
    model->assets[input->asset].known = true;
}

static void forget(struct model *model, int idle)
{
    for (struct message *message = model->kept; message < model->kept + model->count; message++)
        if (message->status == COMPLETED && model->now - message->since >= model->completed_ttl)
            message->status = GONE;
    for (int asset = 0; asset < ASSETS; asset++) {
        if (count(model, asset, PENDING) + count(model, asset, COMPLETED) > 0 ||
            model->now - model->assets[asset].heard < idle)
            continue;
        model->assets[asset].known = false;
        model->assets[asset].greatest = 0;
        for (struct message *message = model->kept; message < model->kept + model->count; message++)
            if (message->asset == asset)
                message->status = GONE;
    }
}

static void expire(struct model *model, int asset)
{
    for (;;) {
        struct message *next = NULL;
        for (struct message *message = model->kept; message < model->kept + model->count; message++)
            if (message->asset == asset && message->status == PENDING &&
                model->now - message->since >= model->pending_ttl &&
                (next == NULL || (message->since == next->since && compare_keys(message, next) < 0)))
                next = message;
        if (next == NULL)
            return;
        refuse(model, "expired", next->offset);
        next->status = GONE;
    }
}

static void align_input(struct model *model, const struct message *input)
{
    int asset = input->asset, watermark = model->assets[asset].greatest - model->lateness;
    bool known = model->assets[asset].known, is_speed = input->kind == FIRST;
    if (input->kind == TICK_MESSAGE && !known)
        return;
    if (input->kind != TICK_MESSAGE) {
        for (struct message *message = model->kept; message < model->kept + model->count; message++)
            if (message->status != GONE && message->kind == input->kind &&
                compare_keys(message, input) == 0) {
                repeat(model, message->value == input->value);
                return;
            }
        if (known && (input->sampled < watermark || (input->sampled == watermark && !is_speed))) {
            refuse(model, "tooLate", 0);
            return;
        }
        if (lacks_room(model, asset, is_speed ? PENDING : HELD,
                       is_speed ? model->pending_max : model->history_max))
            return;
        keep(model, input, is_speed ? PENDING : HELD);
    }
    model->assets[asset].greatest = WEIR_MAX(model->assets[asset].greatest, input->sampled);
    model->assets[asset].heard = model->now;
    model->assets[asset].topic = input->offset;
}

static struct message *next_due(struct model *model, int asset)
{
    struct message *next = NULL;
    for (struct message *speed = model->kept; speed < model->kept + model->count; speed++)
        if (speed->asset == asset && speed->status == PENDING &&
            (speed->sampled <= model->assets[asset].greatest - model->lateness ||
             model->now - speed->since >= model->lateness) &&
            (next == NULL || compare_keys(speed, next) < 0))
            next = speed;
    return is_full(count(model, asset, COMPLETED), model->completed_max) ? NULL : next;
}

static const char *aligned(struct model *model, const struct message *speed)
{
    const struct message *best = NULL;
    for (struct message *message = model->kept; message < model->kept + model->count; message++)
        if (message->asset == speed->asset && message->status == HELD && message->sampled <= speed->sampled &&
            speed->sampled - message->sampled <= model->context_age &&
            (best == NULL || message->sampled > best->sampled))
            best = message;
    return best == NULL
               ? NULL
               : FORMAT(model,
                        "{%s,'sampledAt':'%s','speed':%d,'temperature':%d,'temperatureSampledAt':'%s'}",
                        ids_of(model, speed), time_of(model, speed->sampled), speed->value, best->value,
                        time_of(model, best->sampled));
}

static void discard_temperatures(struct model *model, int asset)
{
    int needed = model->assets[asset].greatest - model->lateness;
    for (struct message *speed = model->kept; speed < model->kept + model->count; speed++)
        if (speed->asset == asset && speed->status == PENDING)
            needed = WEIR_MIN(needed, speed->sampled);
    for (struct message *message = model->kept; message < model->kept + model->count; message++)
        if (message->asset == asset && message->status == HELD &&
            message->sampled < needed - model->context_age)
            message->status = GONE;
}

static void align(struct model *model, const struct message *input)
{
    forget(model, model->pending_ttl);
    if (input->kind != CLOCK_TICK)
        align_input(model, input);
    const char *records = "";
    int topic = input->kind == CLOCK_TICK ? NONE : input->offset, total = 0;
    for (int asset = 0; asset < ASSETS; asset++) {
        for (struct message *speed; (speed = next_due(model, asset)) != NULL;) {
            const char *record = aligned(model, speed);
            speed->status = COMPLETED;
            speed->since = model->now;
            if (record == NULL) {
                refuse(model, "noContext", speed->offset);
                continue;
            }
            records = FORMAT(model, "%s%s%s", records, total++ ? "," : "", record);
            topic = topic == NONE ? model->assets[asset].topic : topic;
        }
        expire(model, asset);
        discard_temperatures(model, asset);
    }
    if (total > 0)
        model->output =
            FORMAT(model, total > 1 ? "t%d {'kind':'batch','records':[%s]}" : "t%d %s", topic, records);
}

/* A value is a weight. Its tens are also a field that both sides have. */
static const char *side_of(struct model *model, enum kind kind, int value)
{
    return FORMAT(model,
                  kind == FIRST ? "'modelVersion':1,'predictedWeight':%d"
                                : "'targetWeight':1,'measuredWeight':%d",
                  value);
}

static void correlate(struct model *model, const struct message *input)
{
    struct message *same_key = NULL;
    for (struct message *message = model->kept; message < model->kept + model->count; message++)
        if (input->kind <= SECOND && message->status != GONE && compare_keys(message, input) == 0)
            same_key = message;
    if (same_key != NULL && same_key->status == PENDING && same_key->kind != input->kind &&
        model->now - same_key->since < model->pending_ttl && same_key->value / 10 != input->value / 10) {
        refuse(model, "invalid", 0);
        return;
    }
    for (int asset = 0; asset < ASSETS; asset++)
        expire(model, asset);
    forget(model, 0);
    if (input->kind > SECOND)
        return;
    if (same_key == NULL || same_key->status == GONE) {
        if (!lacks_room(model, input->asset, PENDING, model->pending_max))
            keep(model, input, PENDING);
    } else if (same_key->kind == input->kind || same_key->status == COMPLETED) {
        repeat(model,
               input->value == (same_key->kind == input->kind ? same_key->value : same_key->partner_value));
    } else if (!lacks_room(model, input->asset, COMPLETED, model->completed_max)) {
        same_key->status = COMPLETED;
        same_key->since = model->now;
        same_key->partner_value = input->value;
        int predicted = (input->kind == FIRST ? input : same_key)->value;
        int measured = (input->kind == FIRST ? same_key : input)->value;
        model->output =
            FORMAT(model, "t%d {'kind':'correlated',%s,'lot':%d,%s,%s,'residual':%d.0,'targetError':%d.0}",
                   input->offset, ids_of(model, input), measured / 10, side_of(model, FIRST, predicted),
                   side_of(model, SECOND, measured), measured - predicted, measured - 1);
    }
}

static const char *payload_of(struct model *model, const struct message *input, bool aligns)
{
    static const char *const kinds[2][3] = {{"prediction", "measurement", "tick"},
                                            {"speed", "temperature", "tick"}};
    if (input->kind == CLOCK_TICK)
        return "";
    const char *kind = kinds[aligns][input->kind], *ids = ids_of(model, input);
    return aligns ? FORMAT(model, "{'kind':'%s',%s,'sampledAt':'%s','%s':%d}", kind, ids,
                           time_of(model, input->sampled), kind, input->value)
                  : FORMAT(model, "{'kind':'%s',%s,'lot':%d,%s}", kind, ids, input->value / 10,
                           side_of(model, input->kind, input->value));
}

static int pick(uint64_t *seed, int below)
{
    return (int)unit_random(seed, (uint32_t)below);
}

/* Half of the time there is none. */
static int pick_limit(struct model *model, uint64_t *seed, const char *name, int most, const char **options)
{
    int limit = pick(seed, 2) ? 1 + pick(seed, most) : 0;
    if (limit > 0)
        *options = FORMAT(model, "%s,'%s':%d", *options, name, limit);
    return limit;
}

static void pick_plan(struct model *model, uint64_t *seed, bool aligns)
{
    model->lateness = pick(seed, 8);
    model->pending_ttl = model->lateness + 1 + pick(seed, 20);
    model->completed_ttl = 1 + pick(seed, 30);
    model->context_age = 1 + pick(seed, 15);
    const char *options =
        FORMAT(model, "'pendingTtlMs':%d,'completedTtlMs':%d", model->pending_ttl, model->completed_ttl);
    model->assets_max = pick_limit(model, seed, "maxAssets", ASSETS, &options);
    model->pending_max = pick_limit(model, seed, "maxPendingPerAsset", 4, &options);
    model->completed_max = pick_limit(model, seed, "maxCompletedPerAsset", 3, &options);
    if (aligns) {
        model->history_max = pick_limit(model, seed, "maxHistoryPerAsset", 4, &options);
        options = FORMAT(model, "%s,'allowedLatenessMs':%d,'maxContextAgeMs':%d", options, model->lateness,
                         model->context_age);
    }
    rig_plan(model->rig, RIG_PLAN(""));
    rig_plan(model->rig,
             FORMAT(model,
                    RIG_PLAN(RIG_FLOW(
                        "f", RIG_SOURCE("in", "", "1") "{'role':'step','name':'j','type':'%s','to':[2],"
                                                       "'options':{%s}}," RIG_SINK("out", ""))),
                    aligns ? "alignByTime" : "correlateById", options));
}

static struct message pick_message(uint64_t *seed, int offset, bool aligns, int tick_share)
{
    struct message input = {.offset = offset, .asset = pick(seed, ASSETS)};
    input.kind = pick(seed, 10) < tick_share ? CLOCK_TICK
                 : pick(seed, 8) == 0        ? TICK_MESSAGE
                                             : (enum kind)pick(seed, 2);
    input.value = 2 + pick(seed, 2);
    input.value += pick(seed, 8) == 0 ? 10 : 0;
    input.sampled = aligns ? offset / 3 + pick(seed, 9) : 0;
    if (!aligns || input.kind == FIRST) {
        input.piece = pick(seed, 2) + !aligns;
        input.run = pick(seed, 4) == 0;
    }
    return input;
}

static const char *results_of(struct model *model)
{
    const struct weir_entry *entry = &model->rig->entry;
    const char *words = "";
    for (size_t i = 0; i < entry->output_count; i++)
        words = FORMAT(model, "%s%.*s %.*s", words, WEIR_TEXT_ARG(entry->outputs[i].message.topic),
                       WEIR_TEXT_ARG(entry->outputs[i].message.payload));
    for (size_t i = 0; i < entry->reject_count; i++)
        words = FORMAT(model, "%s %.*s@%" PRIu64, words, WEIR_TEXT_ARG(entry->rejects[i].fault.reason),
                       entry->rejects[i].held_since);
    return words;
}

/* `outcomes` must each come up somewhere, or the traffic is too tame to prove much. */
static void run(struct rig *rig, bool aligns, const char *const *outcomes)
{
    struct weir_buffer seen = {0};
    for (uint64_t number = 1; number <= SEEDS; number++) {
        uint64_t seed = number;
        struct model model = {.rig = rig, .now = 1000};
        pick_plan(&model, &seed, aligns);
        int tick_share = pick(&seed, 5), pace = 2 + pick(&seed, 3);
        for (int offset = 1; offset <= RECORDS; offset++) {
            weir_arena_reset(&rig->arena);
            model.now += pick(&seed, pick(&seed, 25) == 0 ? 50 : pace);
            struct message input = pick_message(&seed, offset, aligns, tick_share);
            model.output = model.refusals = "";
            model.duplicate = false;
            (aligns ? align : correlate)(&model, &input);
            const char *expected =
                rig_json(&rig->arena, FORMAT(&model, "%s%s", model.output, model.refusals)).data;

            bool wants_tick = weir_graph_due_ms(rig->graph) <= model.now;
            rig->next = (struct weir_record){.offset = (uint64_t)offset, .timer_ms = model.now};
            rig_step(rig, input.kind == CLOCK_TICK ? WEIR_RECORD_TICK : WEIR_RECORD_MESSAGE,
                     FORMAT(&model, "t%d", offset), payload_of(&model, &input, aligns));
            if (strcmp(results_of(&model), expected) != 0 || rig->outcome.duplicates != model.duplicate)
                fail_msg("seed %" PRIu64 ", record %d:\ngot      %s\nexpected %s", number, offset,
                         results_of(&model), expected);
            if (input.kind == CLOCK_TICK) /* a tick is asked for exactly when it would send or refuse */
                assert_int_equal(wants_tick, *expected != '\0');
            weir_buffer_format(&seen, "%s%s", expected, model.duplicate ? "duplicate" : "");
        }
    }
    for (; *outcomes != NULL; outcomes++)
        assert_non_null(strstr(weir_buffer_string(&seen), *outcomes));
    weir_buffer_free(&seen);
}

static void align_by_time_matches_its_model(void **state)
{
    run(*state, true,
        (const char *[]){"batch", "noContext", "expired", "tooLate", "capacity", "conflict", "duplicate",
                         NULL});
}

static void correlate_by_id_matches_its_model(void **state)
{
    run(*state, false,
        (const char *[]){"correlated", "invalid", "expired", "capacity", "conflict", "duplicate", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(align_by_time_matches_its_model),
                                       rig_test(correlate_by_id_matches_its_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
