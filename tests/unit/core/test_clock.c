#include "core/clock.h"
#include "tests/unit/unit.h"

#define NOW 1790000000000LL /* in 2026 */
#define HOUR 3600000LL
#define YEAR (365 * 24 * HOUR)

/* `boot` 0 is a time that the record brought with it. `elapsed_ms` is timer time since the first reading. */
struct reading {
    int boot;
    int64_t boot_ms, wall_ms, elapsed_ms;
    bool behind;
};

static const struct row {
    const char *name;
    size_t count;
    struct reading readings[4];
} rows[] = {
    {"time passes", 2, {{1, 10, NOW, 0, false}, {1, 510, NOW + 500, 500, false}}},
    {"a step back freezes nothing, and is behind until it has caught up",
     4,
     {{1, 0, NOW, 0, false},
      {1, 100, NOW - HOUR, 100, true},
      {1, 200, NOW - HOUR + 100, 200, true},
      {1, 100 + HOUR, NOW, 100 + HOUR, false}}},
    {"a step forward is no time", 2, {{1, 0, NOW, 0, false}, {1, 100, NOW + 240 * HOUR, 100, false}}},
    {"nor is being set from 1970", 2, {{1, 5000, 5000, 0, true}, {1, 6000, NOW, 1000, false}}},
    {"a week without power counts",
     2,
     {{1, HOUR, NOW, 0, false}, {2, 900, NOW + 168 * HOUR, 168 * HOUR, false}}},
    {"a boot into 1970 counts its uptime",
     3,
     {{1, HOUR, NOW, 0, false}, {2, 900, 900, 900, true}, {2, 1900, NOW + HOUR, 1900, false}}},
    {"a boot into 2099 counts its uptime, and the way back is not behind",
     3,
     {{1, HOUR, NOW, 0, false}, {2, 900, NOW + 73 * YEAR, 900, false}, {2, 1900, NOW + HOUR, 1900, false}}},
    {"a clock that was behind the log and is right after a boot has not jumped",
     3,
     {{1, HOUR, NOW, 0, false}, {2, 900, NOW - 2400 * HOUR, 900, true}, {3, 500, NOW + HOUR, HOUR, false}}},
    {"a clock that starts from the same old date at each boot is behind",
     4,
     {{1, 500, NOW - 3 * YEAR, 0, false},
      {1, 600, NOW, 100, false},
      {1, 600 + HOUR, NOW + HOUR, 100 + HOUR, false},
      {2, 900, NOW - 3 * YEAR + 400, 1000 + HOUR, true}}},
    {"readings from two threads may cross",
     3,
     {{1, 100, NOW, 0, false}, {1, 98, NOW - 2, 0, false}, {1, 101, NOW + 1, 1, false}}},
    {"given times serve as both clocks", 2, {{0, 0, 200, 0, false}, {0, 0, 400, 200, false}}},
    {"given times a little out of order do not add up",
     3,
     {{0, 0, NOW, 0, false}, {0, 0, NOW - 500, 0, false}, {0, 0, NOW + 100, 100, false}}},
    {"given times that step back freeze nothing",
     3,
     {{0, 0, NOW, 0, false}, {0, 0, NOW - HOUR, 0, true}, {0, 0, NOW - HOUR + 100, 100, true}}},
    {"one given time in 2099 is no time",
     3,
     {{0, 0, NOW, 0, false}, {0, 0, NOW + 73 * YEAR, 0, false}, {0, 0, NOW + 100, 0, false}}},
};

static void run_row(void **state)
{
    const struct row *row = *state;
    struct weir_clock clock = {0};
    for (size_t i = 0; i < row->count; i++) {
        const struct reading *reading = &row->readings[i];
        struct weir_record record = {.wall_ms = reading->wall_ms};
        if (reading->boot == 0)
            weir_clock_adopt(&clock, &record);
        else
            weir_clock_stamp(&clock, (struct weir_id){{(uint8_t)reading->boot}},
                             (struct weir_clock_reading){reading->wall_ms, reading->boot_ms}, &record);
        assert_int_equal(record.wall_ms, reading->wall_ms);
        assert_int_equal(record.timer_ms - row->readings[0].wall_ms, reading->elapsed_ms);
        assert_int_equal(record.clock_behind, reading->behind);
    }
}

static const struct weir_id first_boot = {{1}}, second_boot = {{2}};

static int64_t timer_at(struct weir_clock *clock, struct weir_id boot, int64_t wall_ms, int64_t boot_ms)
{
    struct weir_record record = {0};
    weir_clock_stamp(clock, boot, (struct weir_clock_reading){wall_ms, boot_ms}, &record);
    return record.timer_ms;
}

static void a_step_after_a_boot_is_not_time_without_power(void **state)
{
    (void)state;
    struct weir_clock clock = {0};
    timer_at(&clock, first_boot, NOW, HOUR);
    assert_int_equal(weir_clock_resume(&clock, second_boot, (struct weir_clock_reading){NOW + HOUR, 900}),
                     HOUR - 900);
    assert_int_equal(timer_at(&clock, second_boot, NOW + 2400 * HOUR, 1000), NOW + HOUR + 100);
}

static void uptime_that_goes_back_between_runs_freezes_nothing(void **state)
{
    (void)state;
    struct weir_clock clock = {0};
    timer_at(&clock, first_boot, NOW, HOUR);
    assert_int_equal(weir_clock_resume(&clock, first_boot, (struct weir_clock_reading){NOW, 900}), 0);
    assert_int_equal(timer_at(&clock, first_boot, NOW + 100, 1000), NOW + 100);
}

static void a_record_with_a_fault_leaves_the_clock_alone(void **state)
{
    (void)state;
    struct weir_clock clock = {0};
    struct weir_record broken = {.fault.reason = WEIR_TEXT("invalid")}, old = {.wall_ms = NOW - HOUR};
    weir_clock_stamp(&clock, first_boot, (struct weir_clock_reading){NOW, 900}, &broken);
    weir_clock_adopt(&clock, &old);
    assert_int_equal(broken.wall_ms, NOW);
    assert_int_equal(old.timer_ms, NOW - HOUR);
    assert_false(old.clock_behind);
}

static void age_ignores_steps(void **state)
{
    (void)state;
    struct weir_clock clock = {0};
    struct weir_record record = {0};
    weir_clock_stamp(&clock, first_boot, (struct weir_clock_reading){5000, 5000}, &record);
    assert_int_equal(weir_clock_age_ms(&clock, (struct weir_clock_reading){NOW, 7000}, &record), 2000);
}

int main(void)
{
    struct CMUnitTest tests[WEIR_COUNT(rows)];
    for (size_t i = 0; i < WEIR_COUNT(rows); i++)
        tests[i] = (struct CMUnitTest){rows[i].name, run_row, NULL, NULL, (void *)&rows[i]};
    const struct CMUnitTest others[] = {
        cmocka_unit_test(a_step_after_a_boot_is_not_time_without_power),
        cmocka_unit_test(uptime_that_goes_back_between_runs_freezes_nothing),
        cmocka_unit_test(a_record_with_a_fault_leaves_the_clock_alone),
        cmocka_unit_test(age_ignores_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
