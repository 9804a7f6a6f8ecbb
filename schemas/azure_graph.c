/* The DataflowGraph resource: its nodes and the connections between them. */
#include "schemas/azure.h"

static const char *const modes[] = {"Enabled", "Disabled", NULL};
static const char *const node_types[] = {"Source", "Graph", "Destination", NULL};
static const char *const header_actions[] = {"AddIfNotPresent", "AddOrReplace", "Remove", NULL};

static const struct weir_option body_fields[] = {
    {"mode", WEIR_OPTION_CHOICE, .choices = modes},
    WEIR_AZURE_ANY("nodes"),
    WEIR_AZURE_ANY("nodeConnections"),
    WEIR_AZURE_ANY("profileRef"),
    WEIR_AZURE_ANY("requestDiskPersistence"),
    WEIR_AZURE_ANY("fileStores"),
    {0},
};

static const struct weir_option node_fields[] = {
    {"name", WEIR_OPTION_TEXT, .required = true},
    {"nodeType", WEIR_OPTION_CHOICE, .choices = node_types, .required = true},
    WEIR_AZURE_ANY("sourceSettings"),
    WEIR_AZURE_ANY("graphSettings"),
    WEIR_AZURE_ANY("destinationSettings"),
    {0},
};

static const struct weir_option source_fields[] = {
    {"endpointRef", WEIR_OPTION_TEXT, .required = true},
    {"dataSources", WEIR_OPTION_LIST, .required = true},
    WEIR_AZURE_ANY("assetRef"),
    {0},
};

static const struct weir_option graph_fields[] = {
    {"artifact", WEIR_OPTION_TEXT, .required = true},
    WEIR_AZURE_ANY("registryEndpointRef"),
    WEIR_AZURE_ANY("configuration"),
    {0},
};

static const struct weir_option destination_fields[] = {
    {"endpointRef", WEIR_OPTION_TEXT, .required = true},
    {"dataDestination", WEIR_OPTION_TEXT, .required = true},
    WEIR_AZURE_ANY("headers"),
    WEIR_AZURE_ANY("outputSchemaSettings"),
    {0},
};

static const struct weir_option header_fields[] = {
    {"actionType", WEIR_OPTION_CHOICE, .choices = header_actions, .required = true},
    {"key", WEIR_OPTION_TEXT, .required = true},
    {.name = "value"},
    {0},
};

static const struct weir_option connection_fields[] = {WEIR_AZURE_ANY("from"), WEIR_AZURE_ANY("to"), {0}};
static const struct weir_option end_fields[] = {
    {"name", WEIR_OPTION_TEXT, .required = true}, WEIR_AZURE_ANY("schema"), {0}};
static const struct weir_option schema_fields[] = {
    {"serializationFormat", WEIR_OPTION_TEXT, .initial = "Json"}, {.name = "schemaRef"}, {0}};

/* A schema alone checks nothing in Azure either, so only its format matters. */
static enum weir_status check_schema(struct weir_loader *loader, const struct weir_json *written)
{
    const struct weir_json *fields;
    TRY(weir_azure_fields(loader, written, schema_fields, WEIR_AZURE_REFUSE_MISSPELT, &fields));
    const struct weir_json *format = weir_json_get(fields, "serializationFormat");
    if (!weir_text_is_like(format->text, "Json"))
        return weir_fail_at(loader->err, format,
                            "weir does not support the serializationFormat %s, only Json",
                            weir_quoted_value(loader->arena, format));
    return WEIR_OK;
}

static enum weir_status read_source(struct weir_loader *loader, struct weir_draft_node *node,
                                    const struct weir_json *fields)
{
    struct weir_json *routing = weir_loader_object(loader, fields);
    weir_loader_set(loader, routing, "topics", weir_json_get(fields, "dataSources"));
    node->options = routing;
    return weir_azure_set_connector(loader, node, weir_json_get(fields, "endpointRef"));
}

static enum weir_status read_step(struct weir_loader *loader, struct weir_draft_node *node,
                                  const struct weir_json *fields)
{
    const struct weir_json *configuration = weir_json_get(fields, "configuration");
    if (configuration != NULL)
        TRY(weir_azure_require(loader, fields, "configuration", WEIR_JSON_ARRAY, &configuration));
    return weir_azure_set_step(loader, node, weir_json_get(fields, "artifact"), configuration);
}

static enum weir_status read_headers(struct weir_loader *loader, const struct weir_json *fields,
                                     struct weir_json *routing)
{
    const struct weir_json *list;
    TRY(weir_azure_require(loader, fields, "headers", WEIR_JSON_ARRAY, &list));
    struct weir_json *headers = weir_loader_array(loader, list);
    WEIR_JSON_EACH (written, list) {
        const struct weir_json *header;
        TRY(weir_azure_fields(loader, written, header_fields, WEIR_AZURE_REFUSE, &header));
        struct weir_json *added = weir_json_append(loader->arena, headers, WEIR_TEXT(""), header);
        /* Here an empty string is a value. */
        const struct weir_json *value = weir_json_get(written, "value");
        if (value != NULL && value->type == WEIR_JSON_STRING && value->text.size == 0 &&
            !weir_azure_is(header, "actionType", "Remove"))
            weir_loader_set(loader, added, "value", value);
    }
    weir_loader_set(loader, routing, "headers", headers);
    return WEIR_OK;
}

static enum weir_status read_destination(struct weir_loader *loader, struct weir_draft_node *node,
                                         const struct weir_json *fields)
{
    TRY(check_schema(loader, weir_json_get(fields, "outputSchemaSettings")));
    struct weir_json *routing = weir_loader_object(loader, fields);
    weir_loader_set(loader, routing, "topic", weir_json_get(fields, "dataDestination"));
    if (weir_json_get(fields, "headers") != NULL)
        TRY(read_headers(loader, fields, routing));
    node->options = routing;
    return weir_azure_set_connector(loader, node, weir_json_get(fields, "endpointRef"));
}

/* In the order of `node_types`. */
static const struct node_type {
    enum weir_draft_role role;
    const char *settings;
    const struct weir_option *fields;
    enum weir_status (*read)(struct weir_loader *loader, struct weir_draft_node *node,
                             const struct weir_json *fields);
} readers[] = {
    {WEIR_DRAFT_SOURCE, "sourceSettings", source_fields, read_source},
    {WEIR_DRAFT_STEP, "graphSettings", graph_fields, read_step},
    {WEIR_DRAFT_SINK, "destinationSettings", destination_fields, read_destination},
};

/* The node count if there is none. */
static size_t find_node(const struct weir_draft *draft, struct weir_text name)
{
    size_t index = 0;
    while (index < draft->node_count && !weir_text_equal(draft->nodes[index].name->text, name))
        index++;
    return index;
}

static enum weir_status read_node(struct weir_loader *loader, struct weir_draft *draft,
                                  const struct weir_json *written)
{
    const struct weir_json *fields, *settings;
    TRY(weir_azure_fields(loader, written, node_fields, WEIR_AZURE_WARN, &fields));
    const struct node_type *type = readers;
    for (size_t i = 0; i < WEIR_COUNT(readers); i++)
        if (weir_azure_is(fields, "nodeType", node_types[i]))
            type = &readers[i];
    const struct weir_json *name = weir_json_get(fields, "name");
    size_t other = find_node(draft, name->text);
    if (other < draft->node_count)
        return weir_fail_at(loader->err, name, "the node on line %u is also called %s",
                            draft->nodes[other].name->place->line, weir_quoted_value(loader->arena, name));
    struct weir_draft_node *node;
    TRY(weir_draft_add(loader, draft, type->role, name, &node));
    TRY(weir_azure_require(loader, fields, type->settings, WEIR_JSON_OBJECT, &settings));
    TRY(weir_azure_fields(loader, settings, type->fields, WEIR_AZURE_REFUSE_MISSPELT, &settings));
    return type->read(loader, node, settings);
}

static enum weir_status refuse_end(struct weir_loader *loader, const struct weir_draft *draft,
                                   const struct weir_json *name)
{
    const char *quoted = weir_quoted_value(loader->arena, name);
    const char *port = memmem(name->text.data, name->text.size, ".output.", strlen(".output."));
    if (port != NULL &&
        find_node(draft, (struct weir_text){name->text.data, port - name->text.data}) < draft->node_count)
        return weir_fail_at(loader->err, name, "%s names a port, but only a branch has ports", quoted);
    struct weir_nearest nearest = {.typed = name->text};
    for (size_t i = 0; i < draft->node_count; i++)
        weir_nearest_offer(&nearest, weir_arena_copy(loader->arena, draft->nodes[i].name->text).data);
    if (nearest.name != NULL)
        return weir_fail_at(loader->err, name, "there is no node %s; did you mean \"%s\"?", quoted,
                            nearest.name);
    return weir_fail_at(loader->err, name, "there is no node %s", quoted);
}

static enum weir_status read_end(struct weir_loader *loader, const struct weir_draft *draft,
                                 const struct weir_json *connection, const char *key, size_t *index)
{
    const struct weir_json *end;
    TRY(weir_azure_require(loader, connection, key, WEIR_JSON_OBJECT, &end));
    TRY(weir_azure_fields(loader, end, end_fields, WEIR_AZURE_REFUSE_MISSPELT, &end));
    TRY(check_schema(loader, weir_json_get(end, "schema")));
    const struct weir_json *name = weir_json_get(end, "name");
    *index = find_node(draft, name->text);
    return *index < draft->node_count ? WEIR_OK : refuse_end(loader, draft, name);
}

static enum weir_status read_connection(struct weir_loader *loader, struct weir_draft *draft,
                                        const struct weir_json *written)
{
    const struct weir_json *fields;
    size_t from, to;
    TRY(weir_azure_fields(loader, written, connection_fields, WEIR_AZURE_REFUSE_MISSPELT, &fields));
    TRY(read_end(loader, draft, fields, "from", &from));
    TRY(read_end(loader, draft, fields, "to", &to));
    weir_draft_connect(loader, &draft->nodes[from], to, written);
    return WEIR_OK;
}

enum weir_status weir_azure_read_graph(struct weir_loader *loader, const struct weir_azure_resource *graph)
{
    const struct weir_json *fields, *nodes, *connections;
    struct weir_draft *draft;
    TRY(weir_draft_open(loader, graph->name, &draft));
    TRY(weir_azure_fields(loader, graph->body, body_fields, WEIR_AZURE_WARN, &fields));
    draft->enabled = !weir_azure_is(fields, "mode", "Disabled");
    TRY(weir_azure_require(loader, fields, "nodes", WEIR_JSON_ARRAY, &nodes));
    TRY(weir_azure_require(loader, fields, "nodeConnections", WEIR_JSON_ARRAY, &connections));
    WEIR_JSON_EACH (node, nodes)
        TRY(read_node(loader, draft, node));
    WEIR_JSON_EACH (connection, connections)
        TRY(read_connection(loader, draft, connection));
    return WEIR_OK;
}
