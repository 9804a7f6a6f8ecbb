#include "tools/report.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "core/buffer.h"

enum {
    REPORT_BYTES_MAX = 4096,
    PROGRESS_DELAY_MS = 500,
    PROGRESS_INTERVAL_MS = 200,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t progress_due_ms; /* 0 while no work is under way */
static bool progress_visible;

static void erase_progress(void)
{
    if (progress_visible)
        fputs("\r\033[K", stderr);
    progress_visible = false;
}

void weir_report(const char *format, ...)
{
    char message[REPORT_BYTES_MAX + 2]; /* one byte too many, so that a cut is marked */
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    struct weir_buffer line = {0};
    weir_buffer_add(&line, WEIR_TEXT("weir: "));
    weir_buffer_add_printable(&line, weir_text_of(message), REPORT_BYTES_MAX);
    weir_buffer_add_char(&line, '\n');
    pthread_mutex_lock(&lock);
    erase_progress();
    fwrite(line.data, 1, line.size, stderr);
    pthread_mutex_unlock(&lock);
    weir_buffer_free(&line);
}

static void draw_progress(const char *doing, uint64_t done, uint64_t total)
{
    if (total == 0)
        fprintf(stderr, "\rweir: %s: %" PRIu64 "\033[K", doing, done);
    else
        fprintf(stderr, "\rweir: %s: %d%%\033[K", doing,
                (int)(100 * (double)WEIR_MIN(done, total) / (double)total));
    progress_visible = true;
}

void weir_report_progress(const char *doing, uint64_t done, uint64_t total)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    pthread_mutex_lock(&lock);
    if (progress_due_ms == 0) {
        progress_due_ms = now_ms + PROGRESS_DELAY_MS;
    } else if (now_ms >= progress_due_ms) {
        progress_due_ms = now_ms + PROGRESS_INTERVAL_MS;
        if (isatty(STDERR_FILENO))
            draw_progress(doing, done, total);
    }
    pthread_mutex_unlock(&lock);
}

void weir_report_progress_end(void)
{
    pthread_mutex_lock(&lock);
    erase_progress();
    progress_due_ms = 0;
    pthread_mutex_unlock(&lock);
}

struct weir_size_text weir_size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1023.95 && unit + 1 < WEIR_COUNT(units)) { /* 1023.95 would print as 1024.0 */
        amount /= 1024;
        unit++;
    }
    struct weir_size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}
