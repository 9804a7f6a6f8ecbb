/* Seeded streams against a plain model of the rules, which keeps whole payloads and a flag per sequence. */
#include <stdio.h>

#include "tests/unit/core/rig.h"

enum {
    SEEDS = 24,
    RECORDS = 500,
    ASSETS = 3,
    HISTORY_MAX = 6,
    SEQUENCES = 6 * RECORDS,
};

enum kind {
    READING_MESSAGE,
    RESET_MESSAGE,
    RESET_COMMAND,
};

struct input {
    enum kind kind;
    int asset, id, sequence, epoch, value;
    int version; /* -1 in a command that expects none */
    char json[160];
};

struct history {
    struct input inputs[HISTORY_MAX + 1];
    int count;
};

enum sequence_state {
    USED,
    MISSED,
    BEFORE_FIRST,
};

struct asset {
    bool known;
    int total, epoch, version, last;
    int reset_sequence; /* 0 before the first */
    struct history readings, resets;
    unsigned char sequences[SEQUENCES];
};

struct model {
    struct asset assets[ASSETS];
    int readings_max, resets_max;
    bool starts_assets;
};

static void trim(struct history *history, int limit)
{
    for (; history->count > limit; history->count--)
        memmove(history->inputs, history->inputs + 1, HISTORY_MAX * sizeof *history->inputs);
}

static const char *recall(const struct history *history, const struct input *input, const char *conflict)
{
    for (int i = 0; i < history->count; i++)
        if (history->inputs[i].id == input->id)
            return strcmp(history->inputs[i].json, input->json) == 0 ? "duplicate" : conflict;
    return NULL;
}

static void accept(struct asset *asset, struct history *history, int limit, const struct input *input,
                   int sequence)
{
    for (int skipped = asset->last + 1; skipped < sequence; skipped++)
        asset->sequences[skipped] = asset->known ? MISSED : BEFORE_FIRST;
    asset->sequences[sequence] = USED;
    asset->last = WEIR_MAX(asset->last, sequence);
    asset->known = true;
    asset->version++;
    history->inputs[history->count++] = *input;
    trim(history, limit);
}

static const char *model_reading(struct model *model, const struct input *input, bool retry)
{
    struct asset *asset = &model->assets[input->asset];
    const char *remembered = recall(&asset->readings, input, " conflict:");
    if (remembered != NULL)
        return remembered;
    if (!asset->known && !model->starts_assets)
        return "uninitializedAsset";
    if (!asset->known)
        *asset = (struct asset){.epoch = input->epoch, .last = -1};
    if (input->sequence <= asset->last && !(retry && asset->sequences[input->sequence] != USED))
        return "staleReading";
    bool corrects = input->epoch == asset->epoch - 1 && input->sequence < asset->reset_sequence;
    if (input->epoch != asset->epoch && !corrects)
        return "epochConflict";
    asset->total += corrects ? 0 : input->value;
    accept(asset, &asset->readings, model->readings_max, input, input->sequence);
    return corrects ? "'kind':'totalCorrection'," : "'kind':'total',";
}

static const char *model_reset(struct model *model, const struct input *input)
{
    struct asset *asset = &model->assets[input->asset];
    if (!asset->known)
        return "uninitializedAsset";
    const char *remembered = recall(&asset->resets, input, "conflictReset");
    if (remembered != NULL)
        return remembered;
    if (input->version >= 0 && input->version != asset->version)
        return "versionConflict";
    int sequence = input->kind == RESET_COMMAND ? asset->last + 1 : input->sequence;
    if (sequence <= asset->last)
        return "staleReading";
    asset->total = 0;
    asset->epoch++;
    asset->reset_sequence = sequence;
    accept(asset, &asset->resets, model->resets_max, input, sequence);
    return "'kind':'totalReset',";
}

static void check_assets(struct rig *rig, const struct model *model)
{
    struct weir_buffer expected = {0};
    for (int i = 0; i < ASSETS; i++) {
        const struct asset *asset = &model->assets[i];
        int missed = 0;
        for (int sequence = 0; sequence < asset->last; sequence++)
            missed += asset->sequences[sequence] == MISSED;
        if (asset->known)
            weir_buffer_format(&expected, "f/sum a%d total=%d epoch=%d version=%d last=%d missed=%d;", i,
                               asset->total, asset->epoch, asset->version, asset->last, missed);
    }
    assert_string_equal(rig_assets(rig), weir_buffer_string(&expected));
    weir_buffer_free(&expected);
}

static int pick(uint64_t *seed, int below)
{
    return (int)unit_random(seed, (uint32_t)below);
}

static void reconfigure(struct rig *rig, struct model *model, uint64_t *seed)
{
    model->readings_max = 1 + pick(seed, HISTORY_MAX);
    model->resets_max = 1 + pick(seed, HISTORY_MAX);
    model->starts_assets = pick(seed, 3) > 0;
    int listed = pick(seed, 2), last = pick(seed, 5);
    if (!model->assets[listed].known)
        model->assets[listed] =
            (struct asset){.known = true, .total = 7, .version = 3, .epoch = 1, .last = last};
    for (int i = 0; i < ASSETS; i++) {
        trim(&model->assets[i].readings, model->readings_max);
        trim(&model->assets[i].resets, model->resets_max);
    }
    rig_totals(rig,
               weir_arena_format(&rig->arena,
                                 "'readings':'r','resets':'z','maxHistoryPerAsset':%d,"
                                 "'maxUpdatesPerAsset':%d,'newAssets':'%s','initialStates':[{'assetId':'a%d',"
                                 "'total':7,'stateVersion':3,'epoch':1,'lastSequence':%d}]",
                                 model->readings_max, model->resets_max,
                                 model->starts_assets ? "start" : "reject", listed, last)
                   .data);
}

static void write_json(struct input *input)
{
    char *json = input->json;
    size_t size = sizeof input->json;
    if (input->kind == READING_MESSAGE)
        snprintf(json, size,
                 "{'kind':'reading','assetId':'a%d','messageId':'%d','sequence':%d,'epoch':%d,'value':%d}",
                 input->asset, input->id, input->sequence, input->epoch, input->value);
    else if (input->kind == RESET_MESSAGE)
        snprintf(json, size,
                 "{'kind':'reset','assetId':'a%d','resetId':'%d','sequence':%d,'expectedStateVersion':%d}",
                 input->asset, input->id, input->sequence, input->version);
    else if (input->version >= 0)
        snprintf(json, size, COMMAND("a%d", "%d", ",'expectVersion':%d"), input->asset, input->id,
                 input->version);
    else
        snprintf(json, size, COMMAND("a%d", "%d", ""), input->asset, input->id);
}

/* Mostly right, and with few enough ids that they come round again. */
static struct input invent(const struct model *model, uint64_t *seed)
{
    struct input input = {.asset = pick(seed, ASSETS)};
    const struct asset *asset = &model->assets[input.asset];
    input.kind = pick(seed, 8) > 0 ? READING_MESSAGE : RESET_MESSAGE + pick(seed, 2);
    input.id = pick(seed, 25);
    int step = pick(seed, 3) > 0 ? 1 + pick(seed, 5) : -pick(seed, 12);
    input.sequence = WEIR_MAX(0, asset->last + step);
    input.epoch = asset->epoch + (pick(seed, 12) == 0);
    input.value = pick(seed, 200) - 50;
    input.version = asset->version + (pick(seed, 6) == 0);
    if (input.kind == RESET_COMMAND && pick(seed, 2) == 0)
        input.version = -1;
    write_json(&input);
    return input;
}

static void run_stream(struct rig *rig, uint64_t seed)
{
    static struct model model;
    static struct input sent[RECORDS];
    memset(&model, 0, sizeof model);
    reconfigure(rig, &model, &seed);
    for (int i = 0; i < RECORDS; i++) {
        rig->skip_restart = pick(&seed, 12) > 0;
        if (pick(&seed, 40) == 0)
            reconfigure(rig, &model, &seed);
        bool again = i > 0 && pick(&seed, 4) == 0, retry = pick(&seed, 3) == 0;
        sent[i] = again ? sent[i - 1 - pick(&seed, WEIR_MIN(i, 30))] : invent(&model, &seed);
        const struct input *input = &sent[i];
        bool reading = input->kind == READING_MESSAGE;
        enum weir_record_kind kind = retry ? WEIR_RECORD_RETRY : WEIR_RECORD_MESSAGE;
        assert_contains(rig_step(rig, input->kind == RESET_COMMAND ? WEIR_RECORD_COMMAND : kind,
                                 reading ? "r" : "z", input->json),
                        reading ? model_reading(&model, input, retry) : model_reset(&model, input));
        check_assets(rig, &model);
        weir_arena_reset(&rig->arena);
    }
}

static void test_seed(void **state)
{
    void *rig;
    rig_setup(&rig);
    run_stream(rig, *(const uint64_t *)*state);
    rig_teardown(&rig);
}

int main(void)
{
    static char names[SEEDS][16];
    static uint64_t seeds[SEEDS];
    struct CMUnitTest tests[SEEDS];
    for (int i = 0; i < SEEDS; i++) {
        seeds[i] = (uint64_t)i;
        snprintf(names[i], sizeof names[i], "seed %d", i);
        tests[i] = (struct CMUnitTest){names[i], test_seed, .initial_state = &seeds[i]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
