#include "storage/retention.h"

enum {
    CHECKPOINTS_IN_BUDGET = 4,   /* the newest two, room for the next, and about as much log */
    LOG_PER_CHECKPOINT = 3,      /* bytes of log for each byte of checkpoint written */
    LOG_PER_KEPT_CHECKPOINT = 8, /* and for each that is kept */
    STRETCHES_IN_BUDGET = 16,
    STRETCHES_IN_KEEP = 8,
    INTERVAL_BYTES_MIN = 1 << 20,
};

static struct weir_checkpoint newest(const struct weir_manifest *manifest)
{
    size_t count = manifest->checkpoint_count;
    return count ? manifest->checkpoints[count - 1] : (struct weir_checkpoint){0};
}

uint64_t weir_retention_checkpoint_room(const struct weir_manifest *manifest)
{
    uint64_t bytes = newest(manifest).bytes;
    return bytes + bytes / 8;
}

uint64_t weir_retention_budget(const struct weir_retention *retention, const struct weir_manifest *manifest)
{
    return WEIR_MAX(retention->max_bytes, CHECKPOINTS_IN_BUDGET * newest(manifest).bytes);
}

static bool is_long_ago(const struct weir_retention *retention, int64_t then_ms, int64_t now_ms)
{
    return retention->keep_ms > 0 && now_ms - then_ms >= retention->keep_ms / STRETCHES_IN_KEEP;
}

bool weir_retention_wants_checkpoint(const struct weir_retention *retention,
                                     const struct weir_manifest *manifest, int64_t now_ms)
{
    struct weir_checkpoint last = newest(manifest);
    uint64_t interval = WEIR_MAX(LOG_PER_CHECKPOINT * last.bytes, INTERVAL_BYTES_MIN);
    interval = WEIR_MIN(interval, weir_retention_budget(retention, manifest) / 4);
    return manifest->log_end > last.offset && (manifest->log_bytes - last.log_bytes >= interval ||
                                               is_long_ago(retention, last.timer_ms, now_ms));
}

bool weir_retention_thin(const struct weir_retention *retention, struct weir_manifest *manifest)
{
    uint64_t budget = weir_retention_budget(retention, manifest);
    uint64_t spacing =
        WEIR_MAX(budget / STRETCHES_IN_BUDGET, LOG_PER_KEPT_CHECKPOINT * newest(manifest).bytes);
    spacing = WEIR_MIN(spacing, budget / 4);
    size_t count = manifest->checkpoint_count;
    /* The first is the state at the log's start, unless the log starts at the beginning. */
    for (size_t i = manifest->log_start > 0; i + 2 < manifest->checkpoint_count;) {
        const struct weir_checkpoint *checkpoint = &manifest->checkpoints[i];
        struct weir_checkpoint before = i ? checkpoint[-1] : (struct weir_checkpoint){0};
        if (checkpoint->log_bytes - before.log_bytes >= spacing ||
            is_long_ago(retention, before.timer_ms, checkpoint[1].timer_ms))
            i++;
        else
            weir_manifest_remove_checkpoint(manifest, i);
    }
    return manifest->checkpoint_count < count;
}

static struct weir_cursor *furthest_behind(const struct weir_retention *retention,
                                           const struct weir_manifest *manifest)
{
    struct weir_cursor *furthest = NULL;
    for (size_t i = 0; i < manifest->cursor_count; i++) {
        struct weir_cursor *cursor = &manifest->cursors[i];
        if (!retention->output_runs && weir_text_is(cursor->sink, WEIR_OUTPUT_SINK))
            continue;
        if (furthest == NULL || weir_cursor_needs(cursor) < weir_cursor_needs(furthest))
            furthest = cursor;
    }
    return furthest;
}

enum weir_expiry weir_retention_expire(const struct weir_retention *retention, struct weir_manifest *manifest,
                                       bool needed, int64_t now_ms, struct weir_hold *hold)
{
    size_t next = 0;
    while (next < manifest->checkpoint_count && manifest->checkpoints[next].offset <= manifest->log_start)
        next++;
    if (next == manifest->checkpoint_count)
        return needed && manifest->log_end > manifest->log_start ? WEIR_EXPIRY_CHECKPOINT : WEIR_EXPIRY_NONE;

    const struct weir_checkpoint *checkpoint = &manifest->checkpoints[next];
    if (!needed && (retention->keep_ms == 0 || now_ms - checkpoint->timer_ms <= retention->keep_ms))
        return WEIR_EXPIRY_NONE;
    *hold = (struct weir_hold){furthest_behind(retention, manifest), checkpoint->offset};
    if (hold->cursor != NULL && weir_cursor_needs(hold->cursor) < hold->until)
        return WEIR_EXPIRY_HELD;
    if (next + 1 == manifest->checkpoint_count)
        return WEIR_EXPIRY_CHECKPOINT;

    manifest->log_start = checkpoint->offset;
    while (next-- > 0)
        weir_manifest_remove_checkpoint(manifest, 0);
    struct weir_cursor *output = weir_manifest_cursor(manifest, WEIR_TEXT(WEIR_OUTPUT_SINK));
    if (output != NULL && weir_cursor_needs(output) < manifest->log_start) {
        output->mark = (struct weir_mark){WEIR_MAX(output->mark.offset, manifest->log_start), 0, 0};
        output->hold_until = 0;
    }
    return WEIR_EXPIRY_DONE;
}
