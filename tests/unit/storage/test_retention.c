#include "storage/retention.h"
#include "tests/unit/unit.h"

#define MIB (1ULL << 20)
#define DAY 86400000LL

static const struct weir_retention roomy = {.max_bytes = 64 * MIB};
static const struct weir_retention week = {.max_bytes = 64 * MIB, .keep_ms = 7 * DAY};

/* Adds 100 records that take `log_bytes` and a day, then a checkpoint. */
static void add_stretch(struct weir_manifest *manifest, uint64_t log_bytes, uint64_t state_bytes)
{
    manifest->log_end += 100;
    manifest->log_bytes += log_bytes;
    manifest->clock.timer_ms += DAY;
    weir_manifest_add_checkpoint(manifest, (struct weir_checkpoint){.offset = manifest->log_end,
                                                                    .bytes = state_bytes,
                                                                    .log_bytes = manifest->log_bytes,
                                                                    .timer_ms = manifest->clock.timer_ms});
}

/* Checkpoints at offsets 100, 200 and so on, and on days 1, 2 and so on. */
static struct weir_manifest stretches(size_t count, uint64_t log_bytes, uint64_t state_bytes)
{
    struct weir_manifest manifest = {.max_bytes = roomy.max_bytes};
    while (count-- > 0)
        add_stretch(&manifest, log_bytes, state_bytes);
    return manifest;
}

static struct weir_cursor *add_sink(struct weir_manifest *manifest, const char *name, uint64_t offset)
{
    weir_manifest_add_cursor(manifest, weir_text_of(name));
    struct weir_cursor *cursor = weir_manifest_cursor(manifest, weir_text_of(name));
    cursor->mark.offset = offset;
    return cursor;
}

static const struct row {
    const char *name;
    size_t checkpoints;
    uint64_t cursor;
    int64_t now_ms;
    bool needed;
    enum weir_expiry result;
    uint64_t log_start;
} rows[] = {
    {"nothing goes unless it must", 3, 300, 8 * DAY, false, WEIR_EXPIRY_NONE, 0},
    {"one stretch goes for room", 3, 300, 0, true, WEIR_EXPIRY_DONE, 100},
    {"or for its age", 3, 300, 8 * DAY + 1, false, WEIR_EXPIRY_DONE, 100},
    {"a sink one record short holds it", 3, 99, 0, true, WEIR_EXPIRY_HELD, 0},
    {"however old it is", 3, 99, 100 * DAY, false, WEIR_EXPIRY_HELD, 0},
    {"a sink just past it does not", 3, 100, 0, true, WEIR_EXPIRY_DONE, 100},
    {"two checkpoints must remain", 1, 100, 0, true, WEIR_EXPIRY_CHECKPOINT, 0},
    {"an empty log has nothing to give", 0, 0, 0, true, WEIR_EXPIRY_NONE, 0},
};

static void run_row(void **state)
{
    const struct row *row = *state;
    struct weir_manifest manifest = stretches(row->checkpoints, MIB, 1000);
    add_sink(&manifest, "f/quick", manifest.log_end);
    struct weir_cursor *slow = add_sink(&manifest, "f/slow", row->cursor);
    struct weir_hold hold = {0};
    assert_int_equal(weir_retention_expire(&week, &manifest, row->needed, row->now_ms, &hold), row->result);
    assert_int_equal(manifest.log_start, row->log_start);
    if (row->result == WEIR_EXPIRY_HELD)
        assert_true(hold.cursor == slow && hold.until == 100);
    if (row->result == WEIR_EXPIRY_DONE)
        assert_int_equal(manifest.checkpoints[0].offset, manifest.log_start);
    weir_manifest_free(&manifest);
}

static enum weir_expiry expire(const struct weir_retention *retention, struct weir_manifest *manifest,
                               bool needed, int64_t now_ms)
{
    return weir_retention_expire(retention, manifest, needed, now_ms, &(struct weir_hold){0});
}

static void a_resend_holds_its_range_until_it_is_delivered(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(3, MIB, 1000);
    struct weir_cursor *cursor = add_sink(&manifest, "f/a", 250);
    cursor->hold_from = 50;
    cursor->hold_until = 250;
    assert_int_equal(expire(&roomy, &manifest, true, 0), WEIR_EXPIRY_HELD);
    cursor->mark.offset++;
    assert_int_equal(expire(&roomy, &manifest, true, 0), WEIR_EXPIRY_DONE);
    weir_manifest_free(&manifest);
}

static void output_holds_the_log_only_while_it_runs(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(4, MIB, 1000);
    struct weir_cursor *output = add_sink(&manifest, WEIR_OUTPUT_SINK, 30);
    assert_int_equal(expire(&(struct weir_retention){.output_runs = true}, &manifest, true, 0),
                     WEIR_EXPIRY_HELD);
    assert_int_equal(expire(&roomy, &manifest, true, 0), WEIR_EXPIRY_DONE);
    assert_int_equal(expire(&roomy, &manifest, true, 0), WEIR_EXPIRY_DONE);
    assert_true(output->mark.offset == 200 && output->skipped.from == 30 && output->skipped.end == 200);
    weir_manifest_free(&manifest);
}

static void doubtful_time_and_no_time_age_nothing(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(3, MIB, 1000);
    manifest.checkpoints[0].timer_ms = 0;
    weir_retention_discount(&manifest, 100 * DAY);
    assert_int_equal(expire(&week, &manifest, false, 109 * DAY), WEIR_EXPIRY_NONE);
    assert_int_equal(expire(&week, &manifest, false, 109 * DAY + 1), WEIR_EXPIRY_DONE);
    weir_manifest_free(&manifest);
}

static void a_checkpoint_waits_for_three_times_its_size_in_log(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(1, MIB, 2 * MIB);
    assert_false(weir_retention_wants_checkpoint(&week, &manifest, 100 * DAY)); /* nothing has followed it */
    manifest.log_end++;
    manifest.log_bytes += 6 * MIB - 1;
    assert_false(weir_retention_wants_checkpoint(&roomy, &manifest, 100 * DAY));
    assert_true(weir_retention_wants_checkpoint(&week, &manifest, 2 * DAY));
    manifest.log_bytes++;
    assert_true(weir_retention_wants_checkpoint(&roomy, &manifest, 0));
    weir_manifest_free(&manifest);
}

static void thinning_spares_the_first_and_the_last_two(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(12, MIB, 1000);
    manifest.log_start = 100;
    assert_true(weir_retention_thin(&roomy, &manifest));
    assert_false(weir_retention_thin(&roomy, &manifest));
    const uint64_t kept[] = {100, 500, 900, 1100, 1200};
    assert_int_equal(manifest.checkpoint_count, WEIR_COUNT(kept));
    for (size_t i = 0; i < WEIR_COUNT(kept); i++)
        assert_int_equal(manifest.checkpoints[i].offset, kept[i]);
    weir_manifest_free(&manifest);
}

static void the_budget_gives_way_to_the_state(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(1, MIB, 16 * MIB);
    assert_int_equal(weir_retention_budget(&roomy, &manifest), 64 * MIB);
    add_stretch(&manifest, MIB, 20 * MIB);
    assert_int_equal(weir_retention_budget(&roomy, &manifest), 80 * MIB);
    weir_manifest_free(&manifest);
}

static void the_forecast_counts_delivered_log_as_room(void **state)
{
    (void)state;
    struct weir_manifest manifest = stretches(4, 8 * MIB, 0);
    struct weir_store_usage usage = {.used = 32 * MIB, .log = 32 * MIB};
    struct weir_cursor *cursor = add_sink(&manifest, "f/a", 0);
    assert_in_range(weir_retention_forecast(&manifest, &usage, 0).full_in_ms, 4 * DAY - 1, 4 * DAY);
    cursor->mark.offset = 350;
    assert_in_range(weir_retention_forecast(&manifest, &usage, 0).full_in_ms, 7 * DAY - 1, 7 * DAY);
    weir_manifest_free(&manifest);
}

int main(void)
{
    struct CMUnitTest tests[WEIR_COUNT(rows)];
    for (size_t i = 0; i < WEIR_COUNT(rows); i++)
        tests[i] = (struct CMUnitTest){rows[i].name, run_row, NULL, NULL, (void *)&rows[i]};
    const struct CMUnitTest others[] = {
        cmocka_unit_test(a_resend_holds_its_range_until_it_is_delivered),
        cmocka_unit_test(output_holds_the_log_only_while_it_runs),
        cmocka_unit_test(doubtful_time_and_no_time_age_nothing),
        cmocka_unit_test(a_checkpoint_waits_for_three_times_its_size_in_log),
        cmocka_unit_test(thinning_spares_the_first_and_the_last_two),
        cmocka_unit_test(the_budget_gives_way_to_the_state),
        cmocka_unit_test(the_forecast_counts_delivered_log_as_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
