/* weir's own form: `storage`, and `flows` that each run from sources through a line of steps. */
#include "schemas/loader.h"
#include "schemas/schema_files.h"

#define STORAGE(field) offsetof(struct weir_storage_config, field)

static const char *const when_full_choices[] = {"pause", "dropOldest", NULL};

const struct weir_option weir_storage_options[] = {
    {"maxBytes", WEIR_OPTION_BYTES, STORAGE(max_bytes), .initial = "4GiB", .min = 1 << 20,
     .help = "The most disk space that the store may take."},
    {"linger", WEIR_OPTION_DURATION, STORAGE(linger_ms), .initial = "100ms", .max = 60000,
     .help = "How long messages may gather before a commit. Longer spares flash; shorter answers sooner."},
    {"keep", WEIR_OPTION_DURATION, STORAGE(keep_ms), .min = 1,
     .help =
         "Also remove delivered records once they are this old. Without it they stay until room is needed."},
    {"whenFull", WEIR_OPTION_CHOICE, STORAGE(when_full), .initial = "pause", .choices = when_full_choices,
     .help = "What to do when undelivered outputs fill the store: pause the sources, or give up the oldest."},
    {"maxPayloadBytes", WEIR_OPTION_BYTES, STORAGE(max_payload_bytes), .initial = "1MiB", .min = 1,
     .max = 256 << 20, .help = "A larger message becomes a reject that keeps its first bytes and its size."},
    {0}};

static const struct weir_option document_keys[] = {{.name = "storage"}, {.name = "flows"}, {0}};

struct flow {
    const struct weir_json *from, *steps, *to;
    bool enabled;
};

static const struct weir_option flow_options[] = {
    {"from", WEIR_OPTION_VALUE, .offset = offsetof(struct flow, from)},
    {"steps", WEIR_OPTION_VALUE, .offset = offsetof(struct flow, steps)},
    {"to", WEIR_OPTION_VALUE, .offset = offsetof(struct flow, to)},
    {"enabled", WEIR_OPTION_BOOL, offsetof(struct flow, enabled), .initial = "true"},
    {0}};

/* One `type: {options}` of a list. */
struct item {
    const struct weir_component *type;
    const struct weir_json *name, *options;
};

static enum weir_status read_type(struct weir_loader *loader, enum weir_draft_role role,
                                  const struct weir_json *written, struct item *item)
{
    if (written->type == WEIR_JSON_STRING) {
        item->options = weir_loader_object(loader, written);
        return weir_draft_find_type(loader, role, written, &item->type);
    }
    const char *what = weir_draft_role_word(role);
    for (const struct weir_json *member = written->type == WEIR_JSON_OBJECT ? written->first : NULL;
         member != NULL; member = member->next) {
        if (weir_text_is(member->key, "name"))
            continue;
        if (item->type != NULL)
            return weir_fail_at(loader->err, member,
                                "this stands beside \"%s\": indent it further if it is an option, or start "
                                "it with \"- \" if it is another %s",
                                item->type->name, what);
        const struct weir_json *type = weir_loader_value(loader, WEIR_JSON_STRING, member->key, member);
        TRY(weir_draft_find_type(loader, role, type, &item->type));
        item->options = member;
    }
    if (item->type == NULL)
        return weir_fail_at(loader->err, written, "expected a %s in the form TYPE: {options}", what);
    return WEIR_OK;
}

static enum weir_status read_item(struct weir_loader *loader, enum weir_draft_role role,
                                  const struct weir_json *written, struct item *item)
{
    TRY(read_type(loader, role, written, item));
    const struct weir_json *name = weir_json_get(written, "name");
    const struct weir_json *inner = weir_json_get(item->options, "name");
    if (inner != NULL) {
        if (name != NULL)
            return weir_fail_at(loader->err, inner, "\"name\" is given twice: here and beside the type");
        name = inner;
        struct weir_json *rest = weir_loader_object(loader, item->options);
        WEIR_JSON_EACH (member, item->options)
            if (member != inner)
                weir_json_append(loader->arena, rest, member->key, member);
        item->options = rest;
    }
    if (name == NULL || name->type == WEIR_JSON_NULL)
        item->name = weir_loader_value(loader, WEIR_JSON_STRING, weir_text_of(item->type->name), written);
    else if (name->type == WEIR_JSON_ARRAY || name->type == WEIR_JSON_OBJECT)
        return weir_fail_at(loader->err, name, "\"name\" must be text, not %s",
                            weir_json_type_name(name->type));
    else
        item->name = weir_loader_value(loader, WEIR_JSON_STRING, name->text, name);
    return weir_options_check_keys(item->type->options, item->options, loader->err);
}

static const struct weir_option *routing_rows(struct weir_loader *loader, const struct weir_option *options)
{
    size_t count = 0;
    while (options[count].name != NULL)
        count++;
    struct weir_option *rows = weir_arena_array(loader->arena, count + 1, sizeof *rows), *next = rows;
    for (size_t i = 0; i < count; i++)
        if (options[i].routing)
            *next++ = options[i];
    return rows;
}

static enum weir_status read_connector(struct weir_loader *loader, struct weir_draft_node *node,
                                       const struct item *item)
{
    const struct weir_option *routing = routing_rows(loader, item->type->options);
    if (weir_draft_is_replaced(loader, node->role)) {
        for (const struct weir_option *option = routing; option->name != NULL; option++)
            TRY(weir_substitute(loader, weir_json_get(item->options, option->name)));
    } else {
        TRY(weir_substitute(loader, item->options));
        TRY(weir_draft_set_connector(loader, node, item->type, item->options));
    }
    node->options = weir_loader_normalise(loader, routing, item->options, true);
    return weir_loader_validate(loader, routing, node->options);
}

static enum weir_status add_item(struct weir_loader *loader, struct weir_draft *draft,
                                 enum weir_draft_role role, const struct weir_json *written)
{
    struct item item = {0};
    TRY(read_item(loader, role, written, &item));
    /* Numbering them would hand one's state or cursor to the other when the list is edited. */
    for (size_t i = 0; i < draft->node_count; i++)
        if (draft->nodes[i].role == role && weir_text_equal(draft->nodes[i].name->text, item.name->text))
            return weir_fail_at(loader->err, item.name,
                                "the %s on line %u is also called %s; give this one a \"name\" of its own",
                                weir_draft_role_word(role), draft->nodes[i].name->place->line,
                                weir_quoted_value(loader->arena, item.name));
    struct weir_draft_node *node;
    TRY(weir_draft_add(loader, draft, role, item.name, &node));
    if (role != WEIR_DRAFT_STEP)
        return read_connector(loader, node, &item);
    TRY(weir_substitute(loader, item.options));
    TRY(weir_schema_embed(loader, &item.options));
    return weir_draft_set_step(loader, node, item.type, item.options);
}

/* A lone item is a list of one. */
static enum weir_status add_items(struct weir_loader *loader, struct weir_draft *draft,
                                  enum weir_draft_role role, const struct weir_json *list)
{
    if (list == NULL)
        return WEIR_OK;
    if (list->type != WEIR_JSON_ARRAY)
        return add_item(loader, draft, role, list);
    WEIR_JSON_EACH (item, list)
        TRY(add_item(loader, draft, role, item));
    return WEIR_OK;
}

static void connect_in_line(struct weir_loader *loader, struct weir_draft *draft, size_t first_step,
                            size_t first_sink)
{
    for (size_t i = 0; i < first_sink; i++) {
        size_t next = WEIR_MAX(i + 1, first_step), end = next < first_sink ? next + 1 : draft->node_count;
        for (; next < end; next++)
            weir_draft_connect(loader, &draft->nodes[i], next, draft->nodes[next].name);
    }
}

static enum weir_status read_flow(struct weir_loader *loader, const struct weir_json *written)
{
    struct weir_draft *draft;
    struct flow flow = {0};
    TRY(weir_draft_open(loader, weir_loader_value(loader, WEIR_JSON_STRING, written->key, written), &draft));
    TRY(weir_substitute(loader, weir_json_get(written, "enabled")));
    TRY(weir_options_parse(flow_options, written, loader->arena, &flow, loader->err));
    draft->enabled = flow.enabled;

    const char *name = weir_quoted(loader->arena, written->key);
    TRY(add_items(loader, draft, WEIR_DRAFT_SOURCE, flow.from));
    size_t first_step = draft->node_count;
    if (first_step == 0)
        return weir_fail_at(loader->err, written, "flow %s needs a source under \"from\"", name);
    TRY(add_items(loader, draft, WEIR_DRAFT_STEP, flow.steps));
    size_t first_sink = draft->node_count;
    TRY(add_items(loader, draft, WEIR_DRAFT_SINK, flow.to));
    if (draft->node_count == first_sink)
        return weir_fail_at(loader->err, written, "flow %s needs a destination under \"to\"", name);
    connect_in_line(loader, draft, first_step, first_sink);
    return WEIR_OK;
}

enum weir_status weir_native_read(struct weir_loader *loader, const struct weir_json *document)
{
    TRY(weir_options_check_keys(document_keys, document, loader->err));
    const struct weir_json *storage = weir_json_get(document, "storage");
    if (storage != NULL) {
        if (loader->storage != NULL)
            return weir_fail_at(loader->err, storage, "\"storage\" is given twice; the first is at %s:%u",
                                loader->storage->place->file, loader->storage->place->line);
        TRY(weir_substitute(loader, storage));
        loader->storage = storage;
    }
    const struct weir_json *flows = weir_json_get(document, "flows");
    if (flows == NULL || flows->type == WEIR_JSON_NULL)
        return WEIR_OK;
    if (flows->type != WEIR_JSON_OBJECT)
        return weir_fail_at(
            loader->err, flows,
            "\"flows\" must give each flow under its name, as NAME: {from, steps, to}, not %s",
            weir_json_type_name(flows->type));
    WEIR_JSON_EACH (flow, flows)
        TRY(read_flow(loader, flow));
    return WEIR_OK;
}
