/* Random traffic through a keyed window, against a model that keeps every message and adds up at the close.
 */
#include <inttypes.h>

#include "tests/unit/core/rig.h"

enum {
    SEEDS = 16,
    RECORDS = 150,
    KEYS = 4,
    TIMEOUT_MS = 60000,
    ABSENT = -100,
};

struct held {
    int values[RECORDS];
    size_t count, bytes;
    int64_t due_ms;
};

struct model {
    int64_t every_ms;
    size_t count_max, bytes_max;
    int sum_max;
    bool count_carries, bytes_carry, sum_carries;
    struct held windows[KEYS];
    struct weir_buffer results;
};

static int sum_of(const struct held *window)
{
    int sum = 0;
    for (size_t i = 0; i < window->count; i++)
        sum += window->values[i] == ABSENT ? 0 : window->values[i];
    return sum;
}

static void close_window(struct model *model, size_t key)
{
    struct held *window = &model->windows[key];
    int count = 0, least = 0, most = 0, first = 0, last = 0;
    for (size_t i = 0; i < window->count; i++) {
        if (window->values[i] == ABSENT)
            continue;
        last = window->values[i];
        if (count++ == 0)
            least = most = first = last;
        least = WEIR_MIN(least, last);
        most = WEIR_MAX(most, last);
    }
    if (count == 0)
        weir_buffer_add(&model->results, WEIR_TEXT("!"));
    else
        weir_buffer_format(&model->results, "{\"k\":%zu,\"n\":%d,\"sum\":%d.0,\"range\":%d.0,\"rise\":%d}",
                           key, count, sum_of(window), most - least, last - first);
    window->count = window->bytes = 0;
}

static void pass_time(struct model *model, int64_t now_ms)
{
    for (;;) {
        size_t next = KEYS;
        for (size_t key = 0; key < KEYS; key++) {
            const struct held *window = &model->windows[key];
            if (window->count > 0 && window->due_ms <= now_ms &&
                (next == KEYS || window->due_ms < model->windows[next].due_ms))
                next = key;
        }
        if (next == KEYS)
            return;
        close_window(model, next);
    }
}

static void take(struct model *model, size_t key, int value, size_t bytes, int64_t now_ms)
{
    struct held *window = &model->windows[key];
    bool is_big = window->bytes + bytes >= model->bytes_max, is_full = window->count + 1 >= model->count_max;
    bool closes = is_big || is_full || (value != ABSENT && sum_of(window) + value > model->sum_max);
    bool carries = is_big ? model->bytes_carry : is_full ? model->count_carries : model->sum_carries;
    if (closes && carries && window->count > 0)
        close_window(model, key);
    if (window->count == 0)
        window->due_ms =
            model->every_ms ? (now_ms / model->every_ms + 1) * model->every_ms : now_ms + TIMEOUT_MS;
    window->values[window->count++] = value;
    window->bytes += bytes;
    if (closes && !carries)
        close_window(model, key);
}

static const char *boundary(bool carries)
{
    return carries ? "messageInNext" : "messageInCurrent";
}

static const char *plan_of(const struct model *model, struct weir_arena *arena)
{
    const char *every =
        model->every_ms ? weir_arena_format(arena, "'every':'%" PRId64 "ms',", model->every_ms).data : "";
    const char *step =
        weir_arena_format(
            arena,
            "{'role':'step','name':'w','type':'window','to':[2],'options':{%s'key':'k',"
            "'count':{'maxMessageCount':%zu,'boundaryMessage':'%s'},'maxBytes':%zu,'boundary':'%s',"
            "'triggers':[{'inputs':'v','trigger':'running_sum($1) + $1 > %d','boundaryMessage':'%s'}],"
            "'accumulate':[{'inputs':'v','output':'n','expression':'count($1)'},"
            "{'inputs':'v','output':'sum','expression':'sum($1)'},"
            "{'inputs':['v','v'],'output':'range','expression':'max($1) - min($2)'},"
            "{'inputs':'v','output':'rise','expression':'last($1) - first($1)'}]}},",
            every, model->count_max, boundary(model->count_carries), model->bytes_max,
            boundary(model->bytes_carry), model->sum_max, boundary(model->sum_carries))
            .data;
    return weir_arena_format(
               arena, RIG_PLAN(RIG_FLOW("f", RIG_SOURCE("in", "", "1") "%s" RIG_SINK("out", ""))), step)
        .data;
}

static void choose_conditions(struct model *model, uint64_t *seed)
{
    model->every_ms = (int64_t)unit_random(seed, 4) * 15000;
    model->count_max = 1 + unit_random(seed, 8);
    model->bytes_max = 1 + unit_random(seed, 150);
    model->sum_max = (int)unit_random(seed, 60);
    model->count_carries = unit_random(seed, 2);
    model->bytes_carry = unit_random(seed, 2);
    model->sum_carries = unit_random(seed, 2);
}

/* An entry has its outputs and its rejects apart, so the model's marks for rejects are counted. */
static bool agrees(const struct weir_entry *entry, struct weir_text expected)
{
    size_t outputs = 0, rejects = 0;
    while (expected.size > 0) {
        size_t size = 1;
        if (expected.data[0] == '!')
            rejects++;
        else if (outputs < entry->output_count &&
                 weir_text_starts(expected, entry->outputs[outputs].message.payload))
            size = entry->outputs[outputs++].message.payload.size;
        else
            return false;
        expected = weir_text_after(expected, size);
    }
    return outputs == entry->output_count && rejects == entry->reject_count;
}

static size_t run_seed(struct rig *rig, uint64_t first_seed)
{
    struct model model = {0};
    uint64_t seed = first_seed;
    int64_t now_ms = 1000000;
    size_t outputs = 0;
    rig_plan(rig, RIG_PLAN(""));
    for (uint64_t offset = 1; offset <= RECORDS; offset++) {
        if (offset == 1 || unit_random(&seed, 50) == 0) {
            choose_conditions(&model, &seed);
            rig_plan(rig, plan_of(&model, &rig->arena));
        }
        now_ms += (int64_t)unit_random(&seed, unit_random(&seed, 20) ? 3 : 30) * 2500;
        rig->next = (struct weir_record){
            .offset = offset, .timer_ms = now_ms, .wall_ms = now_ms + unit_random(&seed, 3) - 1};
        model.results.size = 0;
        pass_time(&model, now_ms);

        size_t key = unit_random(&seed, KEYS);
        int value = unit_random(&seed, 6) ? (int)unit_random(&seed, 30) - 9 : ABSENT;
        struct weir_text payload =
            weir_arena_format(&rig->arena, "{'k':%zu,'%s':%d}", key, value == ABSENT ? "other" : "v", value);
        bool is_tick = unit_random(&seed, 8) == 0;
        if (!is_tick)
            take(&model, key, value, payload.size, now_ms);
        const char *result =
            rig_step(rig, is_tick ? WEIR_RECORD_TICK : WEIR_RECORD_MESSAGE, "t", payload.data);
        if (!agrees(&rig->entry, weir_buffer_text(&model.results)))
            fail_msg("seed %" PRIu64 ", offset %" PRIu64 ": got %s, expected %s", first_seed, offset, result,
                     weir_buffer_string(&model.results));
        outputs += rig->entry.output_count;
        weir_arena_reset(&rig->arena);
    }
    weir_buffer_free(&model.results);
    return outputs;
}

static void windows_agree_with_the_model(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        assert_true(run_seed(*state, seed) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(windows_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
