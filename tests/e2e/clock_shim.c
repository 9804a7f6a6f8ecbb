/* LD_PRELOAD: shows one process another clock. The file $CLOCK_SHIM holds three numbers, and is read at each
 * call: what to add to the wall clock and to the uptime, in milliseconds, and a number for the boot id. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum setting {
    WALL_MS,
    UPTIME_MS,
    BOOT,
};

static long long read_setting(enum setting setting)
{
    char text[96] = "", *rest = text;
    const char *path = getenv("CLOCK_SHIM");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        abort();
    close(fd);
    long long value = 0;
    for (unsigned i = 0; i <= setting; i++)
        value = strtoll(rest, &rest, 10);
    return value;
}

static int shifted_time(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result != 0 || (clock != CLOCK_REALTIME && clock != CLOCK_BOOTTIME))
        return result;
    long long ms = now->tv_sec * 1000 + now->tv_nsec / 1000000 +
                   read_setting(clock == CLOCK_REALTIME ? WALL_MS : UPTIME_MS);
    *now = (struct timespec){ms / 1000, ms % 1000 * 1000000};
    return 0;
}

static FILE *open_with_boot_id(const char *path, const char *mode)
{
    static char boot_id[32];
    if (strcmp(path, "/proc/sys/kernel/random/boot_id") == 0)
        return fmemopen(boot_id, (size_t)snprintf(boot_id, sizeof boot_id, "%lld", read_setting(BOOT)), "r");
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next(path, mode);
}

__typeof__(clock_gettime) clock_gettime __attribute__((alias("shifted_time")));
__typeof__(fopen) fopen __attribute__((alias("open_with_boot_id")));
