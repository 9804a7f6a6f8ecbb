/* What a sink that was added later would have been sent. */
#include "core/graph/nodes.h"

static bool feeds(const struct weir_node *emitter, const struct weir_node *sink)
{
    for (size_t i = 0; emitter != NULL && i < emitter->to_count; i++)
        if (emitter->to[i] == sink)
            return true;
    return false;
}

/* The topic that a command's output had before its sink addressed it; empty if that cannot be told. */
static struct weir_text command_topic(const struct weir_plan *plan, const struct weir_node *emitter,
                                      const struct weir_output *stored)
{
    const struct weir_node *sibling = weir_plan_find(plan, WEIR_ROLE_SINK, stored->sink);
    if (sibling != NULL && sibling->address.topic == NULL)
        return stored->message.topic;
    bool knows = emitter->type != NULL && emitter->type->command_topic != NULL;
    return knows ? emitter->type->command_topic(emitter->config) : (struct weir_text){0};
}

bool weir_graph_readdress(const struct weir_graph *graph, struct weir_text sink,
                          const struct weir_record *record, const struct weir_output *stored,
                          struct weir_arena *arena, struct weir_output *output, struct weir_fault *fault)
{
    const struct weir_node *target = weir_plan_find(&graph->plan, WEIR_ROLE_SINK, sink);
    const struct weir_node *emitter = weir_plan_find(&graph->plan, WEIR_ROLE_STEP, stored->emitter);
    if (!feeds(emitter, target))
        emitter = weir_plan_find(&graph->plan, WEIR_ROLE_SOURCE, stored->emitter);
    if (target == NULL || !feeds(emitter, target))
        return false;

    /* Steps keep the input's topic, so taking that undoes what the sibling did. */
    struct weir_item item = {.message = stored->message};
    item.message.topic = record->kind == WEIR_RECORD_COMMAND ? command_topic(&graph->plan, emitter, stored)
                                                             : record->message.topic;
    const struct weir_node *sibling = weir_plan_find(&graph->plan, WEIR_ROLE_SINK, stored->sink);
    if (sibling != NULL)
        weir_address_undo_headers(&sibling->address, &record->message, arena, &item.message);

    *output = (struct weir_output){.sink = target->name, .emitter = stored->emitter, .index = stored->index};
    *fault = (struct weir_fault){0};
    struct weir_error err;
    if (weir_address_apply(&target->address, record, &item, arena, &output->message, &err) != WEIR_OK)
        *fault = (struct weir_fault){WEIR_TEXT("invalid"), weir_arena_copy(arena, weir_text_of(err.message))};
    return true;
}
