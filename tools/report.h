/* What weir tells its operator, on stderr. Any thread may call these. */
#ifndef WEIR_TOOLS_REPORT_H
#define WEIR_TOOLS_REPORT_H

#include <stdint.h>

#include "core/error.h"

/* One line, after "weir: ". Control characters are escaped, so users' text cannot forge another line. */
void weir_report(const char *format, ...) WEIR_PRINTF(1);

/* Shows how far long work has got, on one line that rewrites itself. Only on a terminal, only once the work
 * has lasted half a second, and a few times a second. A `total` of 0 is unknown. */
void weir_report_progress(const char *doing, uint64_t done, uint64_t total);
void weir_report_progress_end(void);

/* "1.5 MiB". */
struct weir_size_text {
    char text[16];
};
struct weir_size_text weir_size_text(uint64_t bytes);

#endif
