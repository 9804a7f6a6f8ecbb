/* Turns clock readings into a record's times. A gateway may boot in 1970, or be stepped by hours or
 * decades; timer time must neither freeze nor jump when that happens. The readings come from outside. */
#ifndef WEIR_CORE_CLOCK_H
#define WEIR_CORE_CLOCK_H

#include "core/record.h"

struct weir_clock_reading {
    int64_t wall_ms;
    int64_t boot_ms; /* since the machine started, suspension included */
};

/* Stored with each commit. Zeroed, it has seen no record. */
struct weir_clock {
    bool started;
    int64_t timer_ms;
    int64_t wall_ms; /* the wall time that `timer_ms` goes with */
    int64_t boot_ms; /* likewise, under `boot_id`; negative if the last time was not read here */
    struct weir_id boot_id;
    int64_t latest_ms;      /* the furthest that the wall clock has been */
    int64_t before_leap_ms; /* `latest_ms` before it last leapt more than a year ahead */
};

/* Gives `record` its times from this machine's clocks. */
void weir_clock_stamp(struct weir_clock *clock, struct weir_id boot_id, struct weir_clock_reading reading,
                      struct weir_record *record);

/* The same for a record that brought its own time, in `wall_ms`, to serve as both clocks. */
void weir_clock_adopt(struct weir_clock *clock, struct weir_record *record);

#endif
