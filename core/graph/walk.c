/* Carries a message from its sources to its sinks: depth first, edges in order. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/graph/nodes.h"

enum {
    DETAIL_BYTES_MAX = 1000,
    QUOTED_BYTES_MAX = 300,
};

static void add_reject(struct weir_walk *walk, const struct weir_node *node, struct weir_text reason,
                       struct weir_text detail)
{
    struct weir_entry *entry = walk->entry;
    struct weir_buffer line = {0};
    if (entry->record.line > 0) {
        weir_buffer_format(&line, "line %" PRIu64 " of ", entry->record.line);
        weir_buffer_add_printable(&line, entry->record.file, DETAIL_BYTES_MAX);
        weir_buffer_add(&line, WEIR_TEXT(": "));
    }
    weir_buffer_add_printable(&line, detail, DETAIL_BYTES_MAX);
    entry->rejects =
        weir_arena_push(walk->arena, entry->rejects, entry->reject_count, sizeof *entry->rejects);
    entry->rejects[entry->reject_count++] =
        (struct weir_reject){node ? node->name : (struct weir_text){0},
                             {reason, weir_arena_copy(walk->arena, weir_buffer_text(&line))}};
    weir_buffer_free(&line);
}

__attribute__((format(printf, 4, 0))) static void reject_formatted(struct weir_walk *walk,
                                                                   const struct weir_node *node,
                                                                   const char *reason, const char *format,
                                                                   va_list args)
{
    char detail[DETAIL_BYTES_MAX + 8]; /* enough to see that it is too long, with no character cut */
    vsnprintf(detail, sizeof detail, format, args);
    add_reject(walk, node, weir_text_of(reason), weir_text_of(detail));
}

void weir_walk_reject(struct weir_walk *walk, const struct weir_node *node, const char *reason,
                      const char *format, ...)
{
    va_list args;
    va_start(args, format);
    reject_formatted(walk, node, reason, format, args);
    va_end(args);
}

void weir_step_reject(struct weir_step *step, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    reject_formatted(step->walk, step->node, reason, format, args);
    va_end(args);
}

/* False if this record has already come here from another source. */
static bool enter(struct weir_walk *walk, struct weir_node *node)
{
    if (node->walk_number == walk->graph->walk_count)
        return node->origin == walk->origin;
    node->walk_number = walk->graph->walk_count;
    node->origin = walk->origin;
    node->sent = 0;
    return true;
}

struct weir_step weir_walk_step(struct weir_walk *walk, struct weir_node *node)
{
    enter(walk, node);
    walk->graph->scratch.size = 0;
    return (struct weir_step){.config = node->config,
                              .state = node->state,
                              .record = &walk->entry->record,
                              .arena = walk->arena,
                              .scratch = &walk->graph->scratch,
                              .outcome = walk->outcome,
                              .walk = walk,
                              .node = node};
}

static void deliver(struct weir_walk *walk, const struct weir_node *sink, const struct weir_node *emitter,
                    uint32_t index, struct weir_item *item)
{
    struct weir_entry *entry = walk->entry;
    entry->outputs =
        weir_arena_push(walk->arena, entry->outputs, entry->output_count, sizeof *entry->outputs);
    struct weir_output *output = &entry->outputs[entry->output_count];
    output->sink = sink->name;
    output->emitter = emitter->name;
    output->index = index;
    struct weir_error err;
    if (weir_address_apply(&sink->address, &entry->record, item, walk->arena, &output->message, &err) ==
        WEIR_OK)
        entry->output_count++;
    else
        weir_walk_reject(walk, sink, "invalid", "%s", err.message);
}

/* The node before a sink is the emitter even of what it only passed on, so that two copies of a message
 * that reach one sink by different ways get different ids. */
static void send_on(struct weir_walk *walk, struct weir_node *from, struct weir_item *item)
{
    uint32_t index = from->sent++;
    for (size_t i = 0; i < from->to_count; i++) {
        struct weir_node *node = from->to[i];
        if (!enter(walk, node))
            continue;
        if (node->role == WEIR_ROLE_SINK) {
            deliver(walk, node, from, index, item);
        } else {
            struct weir_step step = weir_walk_step(walk, node);
            node->type->apply(&step, item);
        }
    }
}

void weir_step_pass(struct weir_step *step, struct weir_item *item)
{
    send_on(step->walk, step->node, item);
    step->scratch->size = 0;
}

void weir_step_emit(struct weir_step *step, const struct weir_item *cause, struct weir_text json)
{
    static const struct weir_item computed = {
        .message = {.content_type = {"application/json", sizeof "application/json" - 1},
                    .payload_is_json = true}};
    struct weir_item item = computed;
    item.message.topic = cause->message.topic;
    item.message.payload = weir_arena_copy(step->arena, json);
    item.message.properties = cause->message.properties;
    item.message.property_count = cause->message.property_count;
    item.output_topic = cause->output_topic;
    weir_step_pass(step, &item);
}

const struct weir_json *weir_step_json(struct weir_step *step, struct weir_item *item)
{
    const struct weir_json *json;
    struct weir_error err;
    if (weir_item_json(item, step->arena, &json, &err) == WEIR_OK)
        return json;
    weir_step_reject(step, "invalid", "%s", err.message);
    return NULL;
}

struct weir_text weir_step_name(const struct weir_step *step)
{
    return step->node->name;
}

static void take(struct weir_walk *walk, struct weir_node *source, struct weir_item *item)
{
    const struct weir_fault *fault = &walk->entry->record.fault;
    walk->outcome->routed = true;
    walk->origin = source;
    enter(walk, source);
    if (fault->reason.size > 0)
        add_reject(walk, source, fault->reason, fault->detail);
    else
        send_on(walk, source, item);
}

static bool is_meant_for(const struct weir_record *record, const struct weir_node *source)
{
    return record->kind != WEIR_RECORD_RETRY || record->flow.size == 0 ||
           weir_text_equal(record->flow, source->flow->name);
}

static bool takes(const struct weir_node *source, const struct weir_record *record)
{
    return source->flow->enabled && weir_intake_takes(&source->intake, record->message.topic);
}

/* A file given with --input may hold any traffic, so what no flow wants of it is only counted. Anything else
 * was accepted on some flow's behalf. */
static void reject_unrouted(struct weir_walk *walk, const struct weir_node *named)
{
    const struct weir_record *record = &walk->entry->record;
    struct weir_text topic = record->message.topic;
    topic.size = WEIR_MIN(topic.size, QUOTED_BYTES_MAX);
    if (record->fault.reason.size > 0)
        add_reject(walk, NULL, record->fault.reason, record->fault.detail);
    else if (named != NULL && !named->flow->enabled)
        weir_walk_reject(walk, named, "unrouted", "flow \"%.*s\" is disabled",
                         WEIR_TEXT_ARG(named->flow->name));
    else if (named != NULL)
        weir_walk_reject(walk, named, "unrouted", "the topic \"%.*s\" matches none of this source's filters",
                         WEIR_TEXT_ARG(topic));
    else if (record->kind == WEIR_RECORD_RETRY && record->flow.size > 0)
        weir_walk_reject(walk, NULL, "unrouted", "no enabled flow named \"%.*s\" takes the topic \"%.*s\"",
                         WEIR_TEXT_ARG(record->flow), WEIR_TEXT_ARG(topic));
    else if (record->kind == WEIR_RECORD_RETRY || record->source.size > 0)
        weir_walk_reject(walk, NULL, "unrouted", "no enabled flow takes the topic \"%.*s\"",
                         WEIR_TEXT_ARG(topic));
}

void weir_walk_message(struct weir_walk *walk)
{
    const struct weir_record *record = &walk->entry->record;
    const struct weir_node_list *sources = &walk->graph->plan.roles[WEIR_ROLE_SOURCE];
    struct weir_item item = {.message = record->message};
    struct weir_node *named = weir_plan_find(&walk->graph->plan, WEIR_ROLE_SOURCE, record->source);
    if (named != NULL && !is_meant_for(record, named))
        named = NULL;

    bool routable = record->fault.reason.size == 0 || record->message.topic.size > 0;
    if (routable && named != NULL && takes(named, record))
        take(walk, named, &item);
    for (size_t i = 0; routable && named == NULL && i < sources->names.count; i++)
        if (is_meant_for(record, sources->nodes[i]) && takes(sources->nodes[i], record))
            take(walk, sources->nodes[i], &item);
    if (!walk->outcome->routed)
        reject_unrouted(walk, named);
}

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

    /* Steps keep the input's topic and user properties, so taking those undoes what the sibling did. */
    struct weir_item item = {.message = stored->message};
    item.message.topic = record->kind == WEIR_RECORD_COMMAND ? command_topic(&graph->plan, emitter, stored)
                                                             : record->message.topic;
    item.message.properties = record->message.properties;
    item.message.property_count = record->message.property_count;

    *output = (struct weir_output){.sink = target->name, .emitter = stored->emitter, .index = stored->index};
    *fault = (struct weir_fault){0};
    struct weir_error err;
    if (weir_address_apply(&target->address, record, &item, arena, &output->message, &err) != WEIR_OK)
        *fault = (struct weir_fault){WEIR_TEXT("invalid"), weir_arena_copy(arena, weir_text_of(err.message))};
    return true;
}
