/* --diff: the outputs and rejects that another configuration would add, remove or change. */
#include <inttypes.h>
#include <stdlib.h>

#include "schemas/envelope.h"
#include "tools/print.h"
#include "tools/replay/replay.h"
#include "tools/report.h"

enum change {
    ADDED,
    REMOVED,
    CHANGED,
};
static const char *const change_names[] = {"added", "removed", "changed"};

/* An output or a reject. */
struct result {
    struct weir_text name; /* of its sink or node, as the tried plan has it */
    size_t position;
    const struct weir_output *output;
    const struct weir_reject *reject;
};

struct results {
    struct result *items;
    size_t count;
};

struct diff {
    struct weir_rerun rerun;
    uint64_t outputs[WEIR_COUNT(change_names)], rejects[WEIR_COUNT(change_names)];
    struct weir_buffer out, line;
};

/* Any order serves that puts a node's results together, in the order that it made them. */
static int compare_groups(const struct result *a, const struct result *b)
{
    if ((a->output == NULL) != (b->output == NULL))
        return a->output ? -1 : 1;
    return weir_text_compare(a->name, b->name);
}

static int compare_results(const void *left, const void *right)
{
    const struct result *a = left, *b = right;
    int order = compare_groups(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static struct results list_results(const struct weir_entry *entry, const struct weir_names *names,
                                   struct weir_arena *arena)
{
    struct results results = {.count = entry->output_count + entry->reject_count};
    results.items = weir_arena_array(arena, results.count, sizeof *results.items);
    for (size_t i = 0; i < results.count; i++) {
        struct result *result = &results.items[i];
        if (i < entry->output_count) {
            result->output = &entry->outputs[i];
            result->name = weir_names_translate(names, "sink", result->output->sink);
        } else {
            result->reject = &entry->rejects[i - entry->output_count];
            result->name = weir_names_translate(names, NULL, result->reject->node);
        }
        result->position = i;
    }
    qsort(results.items, results.count, sizeof *results.items, compare_results);
    return results;
}

/* Both are of one group. Ids are left out: they follow from names, and so change with every rename. */
static bool results_equal(const struct result *a, const struct result *b)
{
    return a->output ? weir_message_equal(&a->output->message, &b->output->message)
                     : weir_text_equal(a->reject->fault.reason, b->reject->fault.reason);
}

static void write_name_part(struct weir_buffer *out, const char *key, struct weir_text part)
{
    weir_json_write_key(out, key);
    if (part.size > 0)
        weir_json_write_string(out, part);
    else
        weir_buffer_add(out, WEIR_TEXT("null"));
}

void weir_replay_write_name(struct weir_buffer *out, const char *key, struct weir_text full_name)
{
    write_name_part(out, "flow", weir_name_flow(full_name));
    write_name_part(out, key, weir_name_local(full_name));
}

static void write_object(struct weir_buffer *out, const struct result *result)
{
    weir_buffer_add_char(out, '{');
    if (result->output != NULL) {
        weir_envelope_write_message(out, &result->output->message);
    } else {
        weir_json_write_key(out, "reason");
        weir_json_write_string(out, result->reject->fault.reason);
        weir_json_write_key(out, "detail");
        weir_json_write_string(out, result->reject->fault.detail);
    }
    weir_buffer_add_char(out, '}');
}

static void write_side(struct diff *diff, const char *key, char sign, const struct result *result)
{
    if (result == NULL)
        return;
    if (diff->rerun.replay->flags->json) {
        weir_json_write_key(&diff->out, key);
        write_object(&diff->out, result);
        return;
    }
    diff->line.size = 0;
    write_object(&diff->line, result);
    weir_buffer_format(&diff->out, "\n  %c ", sign);
    weir_buffer_add_printable(&diff->out, weir_buffer_text(&diff->line), diff->line.size);
}

/* One of `before` and `after` may be NULL. */
static void write_change(struct diff *diff, uint64_t offset, const struct result *before,
                         const struct result *after)
{
    struct weir_buffer *out = &diff->out;
    bool json = diff->rerun.replay->flags->json;
    enum change change = before == NULL ? ADDED : after == NULL ? REMOVED : CHANGED;
    const struct result *result = after ? after : before;
    const char *kind = result->output ? "output" : "reject";
    (result->output ? diff->outputs : diff->rejects)[change]++;
    if (json) {
        weir_buffer_format(out, "{\"offset\":%" PRIu64 ",\"kind\":\"%s\",\"change\":\"%s\"", offset, kind,
                           change_names[change]);
        weir_replay_write_name(out, result->output ? "sink" : "step", result->name);
    } else {
        weir_buffer_format(out, "offset %" PRIu64 ": %s %s%s", offset, kind, change_names[change],
                           result->name.size ? " at " : "");
        weir_buffer_add_printable(out, result->name, result->name.size);
    }
    write_side(diff, "before", '-', before);
    write_side(diff, "after", '+', after);
    weir_buffer_add(out, json ? WEIR_TEXT("}\n") : WEIR_TEXT("\n"));
}

static enum weir_status compare(void *context, const struct weir_entry *stored,
                                const struct weir_entry *fresh, struct weir_error *err)
{
    struct diff *diff = context;
    struct results before = list_results(stored, &diff->rerun.names, &diff->rerun.arena);
    struct results after = list_results(fresh, &(struct weir_names){0}, &diff->rerun.arena);
    for (size_t i = 0, j = 0; i < before.count || j < after.count;) {
        int order = i == before.count  ? 1
                    : j == after.count ? -1
                                       : compare_groups(&before.items[i], &after.items[j]);
        const struct result *was = order <= 0 ? &before.items[i++] : NULL;
        const struct result *now = order >= 0 ? &after.items[j++] : NULL;
        if (order != 0 || !results_equal(was, now))
            write_change(diff, stored->record.offset, was, now);
    }
    return weir_print(&diff->out, err);
}

static void report_summary(const struct diff *diff, uint64_t totals)
{
    uint64_t changes = totals;
    for (size_t i = 0; i < WEIR_COUNT(change_names); i++)
        changes += diff->outputs[i] + diff->rejects[i];
    if (changes == 0) {
        weir_report("nothing would change");
        return;
    }
    weir_report("outputs: %" PRIu64 " added, %" PRIu64 " removed, %" PRIu64 " changed; rejects: %" PRIu64
                " added, %" PRIu64 " removed, %" PRIu64 " changed; totals: %" PRIu64 " would differ",
                diff->outputs[ADDED], diff->outputs[REMOVED], diff->outputs[CHANGED], diff->rejects[ADDED],
                diff->rejects[REMOVED], diff->rejects[CHANGED], totals);
}

enum weir_status weir_replay_diff(const struct weir_replay *replay, struct weir_error *err)
{
    /* First, since a running service may have replaced its checkpoint by the time the replay ends. */
    struct weir_graph *before;
    TRY(weir_history_recover(replay->store, replay->manifest, replay->range.end, &before, err));

    struct diff diff = {.rerun = {.replay = replay, .visit = compare, .context = &diff}};
    uint64_t totals = 0;
    enum weir_status status = weir_rerun_run(&diff.rerun, err);
    if (status == WEIR_OK)
        status = weir_replay_diff_totals(before, &diff.rerun, &totals, err);
    if (status == WEIR_OK)
        status = weir_print_flush(err);
    if (status == WEIR_OK)
        report_summary(&diff, totals);
    weir_rerun_close(&diff.rerun);
    weir_buffer_free(&diff.out);
    weir_buffer_free(&diff.line);
    weir_graph_close(before);
    return status;
}
