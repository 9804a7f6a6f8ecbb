/* The configuration of a `window` step. */
#ifndef WEIR_CORE_WINDOW_OPTIONS_H
#define WEIR_CORE_WINDOW_OPTIONS_H

#include "core/window/summary.h"
#include "core/window/triggers.h"

/* A window closes when it reaches `amount`, unless that is 0. */
struct weir_window_cap {
    int64_t amount;
    enum weir_boundary boundary;
};

struct weir_window_config {
    struct {
        const struct weir_json *count, *triggers, *datasets, *accumulate, *delay, *memory, *rules;
        const char *key;
        int boundary;
    } written;

    int64_t every_ms; /* 0: windows are not aligned, and last for `timeout_ms` */
    int64_t timeout_ms;
    struct weir_window_cap messages, bytes;
    struct weir_triggers triggers;
    struct weir_scope *scope;
    const struct weir_input *key; /* NULL for one window at a time */
    int64_t windows_max;
    struct weir_summary summary;
};

extern const struct weir_option weir_window_options[];
enum weir_status weir_window_check(void *config, const struct weir_json *written, struct weir_arena *arena,
                                   struct weir_error *err);
void weir_window_describe(const void *config, struct weir_buffer *out);

#endif
