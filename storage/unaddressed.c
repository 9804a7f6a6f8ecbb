#include "storage/unaddressed.h"

#include "storage/recovery.h"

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
    return status;
}

void weir_unaddressed_close(struct weir_unaddressed *replay)
{
    weir_graph_close(replay->graph);
    weir_arena_free(&replay->arena);
    *replay = (struct weir_unaddressed){0};
}

enum weir_status weir_unaddressed_add(struct weir_unaddressed *replay, const struct weir_entry **entry,
                                      struct weir_error *err)
{
    const struct weir_entry *stored = *entry;
    weir_arena_reset(&replay->arena);
    struct weir_outcome outcome;
    struct weir_entry fresh = {.record = stored->record}, *whole = &replay->entry;
    TRY(weir_graph_step(replay->graph, &fresh, &replay->arena, &outcome, err));

    *whole = *stored;
    whole->outputs = weir_arena_array(&replay->arena, stored->output_count + outcome.unaddressed_count,
                                      sizeof *whole->outputs);
    for (size_t i = 0; i < stored->output_count; i++)
        whole->outputs[i] = stored->outputs[i];
    for (size_t i = 0; i < outcome.unaddressed_count; i++)
        whole->outputs[whole->output_count++] = outcome.unaddressed[i];
    *entry = whole;
    return WEIR_OK;
}
