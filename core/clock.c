#include "core/clock.h"

#include "core/error.h"

#define LEAP_MS (366 * 86400000LL)  /* a longer step is a clock being set, not time passing */
#define EARLIEST_MS 1577836800000LL /* 2020: a machine whose clock is before this has not set it */
#define STEP_BACK_MS 60000          /* given times may be out of order by this much */
#define JITTER_MS 1000

static int64_t believable(int64_t elapsed_ms)
{
    return elapsed_ms >= 0 && elapsed_ms <= LEAP_MS ? elapsed_ms : 0;
}

static void start(struct weir_clock *clock, int64_t wall_ms)
{
    if (!clock->started)
        *clock = (struct weir_clock){
            .started = true, .timer_ms = wall_ms, .wall_ms = wall_ms, .boot_ms = -1, .latest_ms = wall_ms};
}

/* Tracks the furthest wall time, and says whether this one is behind it. */
static bool is_behind(struct weir_clock *clock, int64_t wall_ms)
{
    bool undoes_leap = clock->latest_ms - wall_ms > LEAP_MS && clock->before_leap_ms >= EARLIEST_MS &&
                       wall_ms >= clock->before_leap_ms;
    if (wall_ms - clock->latest_ms > LEAP_MS)
        clock->before_leap_ms = clock->latest_ms;
    if (wall_ms > clock->latest_ms || undoes_leap)
        clock->latest_ms = wall_ms;
    return wall_ms < clock->latest_ms - JITTER_MS;
}

void weir_clock_stamp(struct weir_clock *clock, struct weir_id boot_id, struct weir_clock_reading reading,
                      struct weir_record *record)
{
    start(clock, reading.wall_ms);
    bool read_here = clock->boot_ms >= 0;
    if (read_here && weir_id_equal(boot_id, clock->boot_id)) {
        clock->timer_ms += believable(reading.boot_ms - clock->boot_ms);
        clock->boot_ms = WEIR_MAX(clock->boot_ms, reading.boot_ms);
    } else {
        /* Only the wall clock can tell how long the power was off. The uptime is a lower bound. */
        int64_t by_wall_ms = believable(reading.wall_ms - clock->wall_ms);
        clock->timer_ms += WEIR_MAX(by_wall_ms, read_here ? believable(reading.boot_ms) : 0);
        clock->boot_ms = reading.boot_ms;
        clock->boot_id = boot_id;
    }
    clock->wall_ms = record->wall_ms = reading.wall_ms;
    record->timer_ms = clock->timer_ms;
    record->clock_behind = is_behind(clock, reading.wall_ms) || reading.wall_ms < EARLIEST_MS;
}

void weir_clock_adopt(struct weir_clock *clock, struct weir_record *record)
{
    start(clock, record->wall_ms);
    int64_t elapsed_ms = record->wall_ms - clock->wall_ms;
    clock->timer_ms += believable(elapsed_ms);
    if (elapsed_ms >= 0 || elapsed_ms < -STEP_BACK_MS)
        clock->wall_ms = record->wall_ms;
    clock->boot_ms = -1;
    record->timer_ms = clock->timer_ms;
    record->clock_behind = is_behind(clock, record->wall_ms);
}
