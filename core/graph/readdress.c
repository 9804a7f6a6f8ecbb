/* What a sink that was added later would have been sent. */
#include "core/graph/nodes.h"

static bool feeds(const struct weir_node *emitter, const struct weir_node *sink)
{
    for (size_t i = 0; emitter != NULL && i < emitter->to_count; i++)
        if (emitter->to[i] == sink)
            return true;
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): a flow's depth and the ways through it are bounded
static bool leads_to(const struct weir_node *node, const struct weir_node *target)
{
    bool leads = node == target;
    for (size_t i = 0; !leads && i < node->to_count; i++)
        leads = leads_to(node->to[i], target);
    return leads;
}

/* Steps keep the input's topic, but what a window sends has that of an earlier record. */
static bool follows_window(const struct weir_plan *plan, const struct weir_node *emitter)
{
    for (size_t i = 0; i < plan->timed_count; i++)
        if (plan->timed[i]->type->ticks_before_messages && leads_to(plan->timed[i], emitter))
            return true;
    return false;
}

/* The topic that an output had before its sink addressed it; empty if that cannot be told. */
static struct weir_text topic_before(const struct weir_plan *plan, const struct weir_node *emitter,
                                     const struct weir_record *record, const struct weir_output *stored)
{
    const struct weir_node *sibling = weir_plan_find(plan, WEIR_ROLE_SINK, stored->sink);
    if (sibling != NULL &&
        (sibling->address.topic == NULL || strcmp(sibling->address.topic, "${inputTopic}") == 0))
        return stored->message.topic;
    if (follows_window(plan, emitter))
        return (struct weir_text){0};
    if (record->kind != WEIR_RECORD_COMMAND)
        return record->message.topic;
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

    struct weir_item item = {.message = stored->message};
    item.message.topic = topic_before(&graph->plan, emitter, record, stored);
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
