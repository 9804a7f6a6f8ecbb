/* Speeds up the steady clock, and the two calls in which weir waits for it. */
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_MS = 1000000,
    NS_PER_S = 1000000000
};

static int64_t haste = 1, start_ns;

static int64_t to_ns(struct timespec time)
{
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static struct timespec from_ns(int64_t ns)
{
    return (struct timespec){ns / NS_PER_S, ns % NS_PER_S};
}

__attribute__((constructor)) static void read_haste(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    start_ns = to_ns(now);
    const char *text = getenv("POWER_HASTE");
    haste = text ? strtol(text, NULL, 10) : 1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_MONOTONIC)
        *now = from_ns(start_ns + (to_ns(*now) - start_ns) * haste);
    return result;
}

int poll(struct pollfd *waits, nfds_t count, int timeout_ms)
{
    struct timespec timeout = from_ns((int64_t)timeout_ms * NS_PER_MS / haste);
    return (int)syscall(SYS_ppoll, waits, count, timeout_ms < 0 ? NULL : &timeout, NULL, 0);
}

/* All of weir's conditions use the steady clock. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until)
{
    struct timespec real = from_ns(start_ns + (to_ns(*until) - start_ns) / haste);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &real);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
