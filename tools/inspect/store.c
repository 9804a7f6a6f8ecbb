#include <inttypes.h>

#include "storage/block.h"
#include "tools/inspect/view.h"
#include "tools/print.h"
#include "tools/report.h"

/* One JSON object, or a fact to a line. */
struct facts {
    bool json;
    struct weir_buffer out;
    struct weir_arena arena;
};

/* Empty `json` is null. */
static void add_fact(struct facts *facts, const char *key, const char *label, struct weir_text json,
                     struct weir_text shown)
{
    if (facts->json) {
        weir_json_write_key(&facts->out, key);
        weir_buffer_add(&facts->out, json.size ? json : WEIR_TEXT("null"));
        return;
    }
    weir_buffer_format(&facts->out, "%-27s", label);
    weir_buffer_add_printable(&facts->out, shown.size ? shown : WEIR_TEXT("-"), shown.size + 1);
    weir_buffer_add_char(&facts->out, '\n');
}

static void add_text(struct facts *facts, const char *key, const char *label, struct weir_text text)
{
    struct weir_buffer quoted = {0};
    if (text.size > 0)
        weir_json_write_string(&quoted, text);
    add_fact(facts, key, label, weir_buffer_text(&quoted), text);
    weir_buffer_free(&quoted);
}

static struct weir_text digits(struct facts *facts, uint64_t number)
{
    return weir_arena_format(&facts->arena, "%" PRIu64, number);
}

static void add_number(struct facts *facts, const char *key, const char *label, uint64_t number)
{
    add_fact(facts, key, label, digits(facts, number), digits(facts, number));
}

static void add_size(struct facts *facts, const char *key, const char *label, uint64_t bytes)
{
    struct weir_size_text size = weir_size_text(bytes);
    add_fact(facts, key, label, digits(facts, bytes), weir_text_of(size.text));
}

struct arrival {
    struct weir_arena *arena;
    struct weir_text time; /* of the last message, command or tick that was met */
};

static enum weir_status note_arrival(void *context, const struct weir_entry *entry, struct weir_error *err)
{
    (void)err;
    struct arrival *arrival = context;
    if (weir_record_has_arrival(&entry->record))
        arrival->time = weir_view_time(entry->record.wall_ms, arrival->arena);
    return WEIR_OK;
}

/* Leaves both empty if nothing has arrived. */
static enum weir_status read_times(const struct weir_inspection *inspection, struct arrival *first,
                                   struct arrival *last, struct weir_error *err)
{
    uint64_t start, end = inspection->manifest->log_end;
    TRY(weir_log_find_time(inspection->store, inspection->manifest, INT64_MIN, &start, err));
    struct weir_walk walk = {.doing = "reading the log",
                             .interest = WEIR_LOG_ALL,
                             .range = {start, WEIR_MIN(start + 1, end)},
                             .visit = note_arrival,
                             .context = first};
    TRY(weir_history_walk(inspection->store, &walk, err));

    /* The log reads only forwards, so its end is searched in stretches that double. */
    walk.context = last;
    for (uint64_t size = 4; last->time.size == 0 && end > start; size *= 2) {
        walk.range = (struct weir_range){end - WEIR_MIN(size, end - start), end};
        TRY(weir_history_walk(inspection->store, &walk, err));
        end = walk.range.start;
    }
    return WEIR_OK;
}

static enum weir_status add_log(struct facts *facts, const struct weir_inspection *inspection,
                                struct weir_error *err)
{
    const struct weir_manifest *manifest = inspection->manifest;
    struct arrival first = {.arena = &facts->arena}, last = first;
    TRY(read_times(inspection, &first, &last, err));
    add_number(facts, "logStart", "First offset kept", manifest->log_start);
    add_number(facts, "logEnd", "Next offset", manifest->log_end);
    add_text(facts, "firstTime", "First time kept", first.time);
    add_text(facts, "lastTime", "Last time", last.time);

    struct weir_buffer offsets = {0};
    for (size_t i = 0; i < manifest->checkpoint_count; i++)
        weir_buffer_format(&offsets, "%s%" PRIu64, i ? ", " : "", manifest->checkpoints[i].offset);
    add_fact(facts, "checkpoints", "Checkpoints before offsets",
             weir_arena_format(&facts->arena, "[%s]", weir_buffer_string(&offsets)),
             weir_buffer_text(&offsets));
    weir_buffer_free(&offsets);
    return WEIR_OK;
}

static enum weir_status print_facts(struct facts *facts, const struct weir_inspection *inspection,
                                    struct weir_error *err)
{
    const struct weir_manifest *manifest = inspection->manifest;
    struct weir_store_usage usage;
    TRY(weir_store_usage(inspection->store, &usage, err));
    char id[WEIR_ID_TEXT_SIZE + 1];
    weir_id_format(manifest->store_id, id);

    if (facts->json)
        weir_buffer_add_char(&facts->out, '{');
    add_text(facts, "folder", "Folder", weir_text_of(inspection->folder));
    add_number(facts, "format", "Format", WEIR_STORE_FORMAT);
    add_text(facts, "id", "Id", weir_text_of(id));
    TRY(add_log(facts, inspection, err));
    add_size(facts, "fileBytes", "File size", usage.file);
    add_size(facts, "maxBytes", "Budget", manifest->max_bytes);
    add_size(facts, "usedBytes", "Used", usage.used);
    add_size(facts, "logBytes", "  by the log", usage.log);
    add_size(facts, "rejectBytes", "  by rejects", usage.rejects);
    add_size(facts, "checkpointBytes", "  by checkpoints", usage.checkpoints);
    add_size(facts, "logBytesWritten", "Log ever written", manifest->log_bytes);
    add_size(facts, "checkpointBytesWritten", "Checkpoints ever written", manifest->checkpoint_bytes);
    add_number(facts, "commits", "Commits", manifest->commit);
    if (facts->json)
        weir_buffer_add(&facts->out, WEIR_TEXT("}\n"));
    return weir_print(&facts->out, err);
}

enum weir_status weir_view_store(const struct weir_inspection *inspection, struct weir_error *err)
{
    struct facts facts = {.json = inspection->flags->json};
    enum weir_status status = print_facts(&facts, inspection, err);
    weir_buffer_free(&facts.out);
    weir_arena_free(&facts.arena);
    return status;
}
