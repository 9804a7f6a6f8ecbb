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

int main(void)
{
    struct CMUnitTest tests[WEIR_COUNT(rows)];
    for (size_t i = 0; i < WEIR_COUNT(rows); i++)
        tests[i] = (struct CMUnitTest){rows[i].name, run_row, NULL, NULL, (void *)&rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
