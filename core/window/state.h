/* The open windows of one step. */
#ifndef WEIR_CORE_WINDOW_STATE_H
#define WEIR_CORE_WINDOW_STATE_H

#include "core/rules/scope.h"
#include "core/window/summary.h"

/* A window ends under the rules that it opened with: others would need values that it never kept. So the
 * state has its own copy of each summary in use. */
struct weir_edition {
    struct weir_edition *next; /* in byte order of the summaries' sources */
    struct weir_arena arena;
    struct weir_summary summary;
    size_t windows;
};

struct weir_window_key {
    struct weir_text text;
    enum weir_json_type type; /* WEIR_JSON_NULL for the window of a step without a key */
};

struct weir_window {
    struct weir_window_key key;
    int64_t due_ms;
    struct weir_edition *edition;
    uint64_t messages, bytes, first_offset, last_offset;
    struct weir_kept envelope; /* the topics and properties of its last message */
    struct weir_aggregates for_rules, for_triggers;
    char key_bytes[];
};

struct weir_windows {
    void *by_key, *by_deadline; /* tsearch trees */
    struct weir_window *earliest;
    size_t count;
    struct weir_edition *editions;
    int64_t skew_ms; /* timer time less the time of day, for boundaries */
    struct weir_last_values last;
};

/* NULL if none is open. */
struct weir_window *weir_windows_find(const struct weir_windows *windows, struct weir_window_key key);
struct weir_window *weir_windows_add(struct weir_windows *windows, struct weir_window_key key, int64_t due_ms,
                                     const struct weir_summary *summary);
void weir_windows_remove(struct weir_windows *windows, struct weir_window *window);

/* Leaves `scratch` empty. */
void weir_window_keep_envelope(struct weir_window *window, const struct weir_item *item,
                               struct weir_buffer *scratch);
/* An item without a payload, which lives in `arena`. */
struct weir_item weir_window_envelope(const struct weir_window *window, struct weir_arena *arena);

/* For the operator's type. */
void *weir_windows_open(void);
void weir_windows_close(void *state);
void weir_windows_configure(void *state, const void *config);
enum weir_status weir_windows_save(const void *state, struct weir_rows *rows, struct weir_error *err);
void weir_windows_load(void *state, const void *config, struct weir_items *row);

#endif
