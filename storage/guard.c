#include "storage/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction earlier[WEIR_COUNT(faults)];
static _Thread_local sigjmp_buf *escape;

void weir_guard_trip(void)
{
    if (escape != NULL)
        siglongjmp(*escape, 1);
}

static void on_fault(int number)
{
    weir_guard_trip();
    /* Not LMDB's: give it to whoever handled it before us. */
    for (size_t i = 0; i < WEIR_COUNT(faults); i++)
        sigaction(faults[i], &earlier[i], NULL);
    raise(number);
}

static void install(void)
{
    /* SA_NODEFER leaves the signal mask alone, so the jump need not save and restore it. */
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
    for (size_t i = 0; i < WEIR_COUNT(faults); i++)
        sigaction(faults[i], &action, &earlier[i]);
}

enum weir_status weir_guard(enum weir_status (*work)(void *context, struct weir_error *err), void *context,
                            struct weir_error *err)
{
    static pthread_once_t installed = PTHREAD_ONCE_INIT;
    pthread_once(&installed, install);

    sigjmp_buf here;
    sigjmp_buf *outer = escape;
    if (sigsetjmp(here, 0) != 0) {
        escape = outer;
        return weir_fail(err, WEIR_CORRUPT, "a database page is damaged or cannot be read");
    }
    escape = &here;
    enum weir_status status = work(context, err);
    escape = outer;
    return status;
}
