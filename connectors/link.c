#include "connectors/link.h"

#include <time.h>

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct weir_clock_reading weir_clock_read(void)
{
    return (struct weir_clock_reading){read_ms(CLOCK_REALTIME), read_ms(CLOCK_BOOTTIME)};
}

int64_t weir_steady_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}
