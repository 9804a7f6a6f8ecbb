#include "storage/unaddressed.h"

#include "storage/recovery.h"

enum {
    CONFIG_DEPTH_MAX = 2 * WEIR_JSON_DEPTH_MAX
};

/* Its node's name does not tell: a source, a step and a destination may share one. */
bool weir_reject_is_unaddressed(const struct weir_reject *reject)
{
    struct weir_text detail = reject->fault.detail,
                     cause = WEIR_TEXT("cannot make the destination's topic: ");
    return weir_text_is(reject->fault.reason, "invalid") && detail.size > 0 &&
           memmem(detail.data, detail.size, cause.data, cause.size) != NULL;
}

/* A copy of a configuration record's body, or of a part of it, in which no destination has a topic. */
// NOLINTNEXTLINE(misc-no-recursion): the parser has bounded the depth
static struct weir_json *without_topics(const struct weir_json *value, bool in_sink, struct weir_arena *arena)
{
    struct weir_json *copy = weir_json_new(arena, value->type, value->text);
    struct weir_text role = weir_json_string(weir_json_get(value, "role"));
    WEIR_JSON_EACH (child, value) {
        bool is_address = weir_text_is(role, "sink") && weir_text_is(child->key, "options");
        bool descends = is_address || (role.size == 0 && !in_sink && child->count > 0);
        if (!in_sink || !weir_text_is(child->key, "topic"))
            weir_json_append(arena, copy, child->key,
                             descends ? without_topics(child, is_address, arena) : child);
    }
    return copy;
}

static enum weir_status configure(struct weir_unaddressed *replay, struct weir_record record,
                                  struct weir_error *err)
{
    struct weir_json *body;
    TRY(weir_json_parse(record.message.payload, CONFIG_DEPTH_MAX, &replay->arena, &body, NULL, err));
    struct weir_buffer text = {0};
    weir_json_write(&text, without_topics(body, false, &replay->arena));
    record.message.payload = weir_buffer_text(&text);
    enum weir_status status = weir_graph_step(replay->graph, &(struct weir_entry){.record = record},
                                              &replay->arena, &(struct weir_outcome){0}, err);
    weir_buffer_free(&text);
    return status;
}

enum weir_status weir_unaddressed_open(struct weir_unaddressed *replay, struct weir_store *store,
                                       uint64_t offset, struct weir_error *err)
{
    struct weir_manifest manifest = {0};
    struct weir_recovery recovery = {0};
    enum weir_status status = weir_store_read_manifest(store, &manifest, err);
    if (status == WEIR_OK)
        status = weir_recover(store, &manifest, offset, &recovery, err);
    weir_manifest_free(&manifest);
    replay->graph = recovery.graph;
    TRY(status);
    struct weir_text plan = weir_graph_plan(replay->graph);
    if (plan.size == 0)
        return WEIR_OK;
    struct weir_text body = weir_arena_format(&replay->arena, "{\"plan\":%.*s}", WEIR_TEXT_ARG(plan));
    return configure(replay, (struct weir_record){.kind = WEIR_RECORD_CONFIG, .message.payload = body}, err);
}

void weir_unaddressed_close(struct weir_unaddressed *replay)
{
    weir_graph_close(replay->graph);
    weir_arena_free(&replay->arena);
    *replay = (struct weir_unaddressed){0};
}

static bool was_lost(const struct weir_entry *stored, const struct weir_output *output)
{
    bool rejected = false;
    for (size_t i = 0; i < stored->reject_count; i++)
        rejected |= weir_text_equal(stored->rejects[i].node, output->sink) &&
                    weir_reject_is_unaddressed(&stored->rejects[i]);
    for (size_t i = 0; rejected && i < stored->output_count; i++) {
        const struct weir_output *kept = &stored->outputs[i];
        if (kept->index == output->index && weir_text_equal(kept->sink, output->sink) &&
            weir_text_equal(kept->emitter, output->emitter))
            return false;
    }
    return rejected;
}

enum weir_status weir_unaddressed_add(struct weir_unaddressed *replay, const struct weir_entry **entry,
                                      struct weir_error *err)
{
    const struct weir_entry *stored = *entry;
    weir_arena_reset(&replay->arena);
    if (stored->record.kind == WEIR_RECORD_CONFIG)
        return configure(replay, stored->record, err);
    struct weir_entry fresh = {.record = stored->record}, *whole = &replay->entry;
    TRY(weir_graph_step(replay->graph, &fresh, &replay->arena, &(struct weir_outcome){0}, err));

    *whole = *stored;
    whole->outputs =
        weir_arena_array(&replay->arena, stored->output_count + fresh.output_count, sizeof *whole->outputs);
    for (size_t i = 0; i < stored->output_count; i++)
        whole->outputs[i] = stored->outputs[i];
    for (size_t i = 0; i < fresh.output_count; i++)
        if (was_lost(stored, &fresh.outputs[i]))
            whole->outputs[whole->output_count++] = fresh.outputs[i];
    *entry = whole;
    return WEIR_OK;
}
