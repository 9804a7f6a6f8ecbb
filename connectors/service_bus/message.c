#include "connectors/service_bus/message.h"

#include "connectors/service_bus/value.h"

/* In the order of their descriptors, which start at 0x70. */
enum section {
    HEADER,
    DELIVERY_ANNOTATIONS,
    ANNOTATIONS,
    PROPERTIES,
    APPLICATION_PROPERTIES,
    DATA,
    SEQUENCE,
    VALUE,
    FOOTER,
    NO_SECTION,
};

static const char *const section_names[] = {"amqp:header:list",
                                            "amqp:delivery-annotations:map",
                                            "amqp:message-annotations:map",
                                            "amqp:properties:list",
                                            "amqp:application-properties:map",
                                            "amqp:data:binary",
                                            "amqp:amqp-sequence:list",
                                            "amqp:amqp-value:*",
                                            "amqp:footer:map"};

/* Places in the properties section. */
enum {
    MESSAGE_ID = 0,
    SUBJECT = 3,
    CORRELATION_ID = 5,
    CONTENT_TYPE = 6,
    GROUP_ID = 10,
    FIELD_COUNT,
};

static const struct {
    const char *name, *annotation;
} hub_properties[] = {
    {"ConnectionDeviceId", "iothub-connection-device-id"},
    {"ConnectionModuleId", "iothub-connection-module-id"},
    {"AuthMethod", "iothub-connection-auth-method"},
    {"AuthGenerationId", "iothub-connection-auth-generation-id"},
    {"ConnectionDeviceGenerationId", "iothub-connection-auth-generation-id"},
    {"MessageSource", "iothub-message-source"},
    {"InterfaceName", "dt-dataschema"},
};

struct parts {
    struct weir_amqp_value annotations, application, fields[FIELD_COUNT];
    struct weir_text bare; /* what the sender wrote, which no broker may change */
    enum section body;     /* HEADER until there is one */
    uint64_t item_count;   /* in the sequence sections so far */
};

static enum section section_of(const struct weir_amqp_value *value)
{
    for (enum section section = HEADER; section < NO_SECTION; section++)
        if (value->descriptor == 0x70U + section ||
            weir_text_is(value->descriptor_name, section_names[section]))
            return section;
    return NO_SECTION;
}

/* Several sequence sections make one array. */
static const char *add_sequence(struct parts *parts, const struct weir_amqp_value *list,
                                struct weir_buffer *payload, size_t bytes_max)
{
    if (parts->item_count == 0)
        payload->size = 0;
    else if (list->number == 0)
        return NULL;
    size_t joint = parts->item_count > 0 ? --payload->size : 0;
    const char *fault = weir_amqp_write_json(payload, list, bytes_max);
    if (parts->item_count > 0)
        payload->data[joint] = ',';
    parts->item_count += list->number;
    return fault;
}

static const char *add_body(struct parts *parts, enum section section, const struct weir_amqp_value *value,
                            struct weir_buffer *payload, size_t bytes_max)
{
    if ((parts->body != HEADER && (parts->body != section || section == VALUE)) ||
        (section == DATA && value->kind != WEIR_AMQP_BINARY) ||
        (section == SEQUENCE && value->kind != WEIR_AMQP_LIST))
        return weir_amqp_malformed;
    parts->body = section;
    if (section == SEQUENCE)
        return add_sequence(parts, value, payload, bytes_max);
    if (value->kind == WEIR_AMQP_BINARY || value->kind == WEIR_AMQP_STRING)
        weir_buffer_add(payload, value->bytes);
    else if (value->kind != WEIR_AMQP_NULL)
        return weir_amqp_write_json(payload, value, bytes_max);
    return NULL;
}

static bool read_fields(struct parts *parts, struct weir_amqp_value list)
{
    for (size_t i = 0; i < WEIR_MIN(list.number, FIELD_COUNT); i++)
        if (!weir_amqp_take(&list.bytes, &parts->fields[i])) {
            parts->fields[i].kind = WEIR_AMQP_NULL;
            return false;
        }
    return list.kind == WEIR_AMQP_LIST || list.kind == WEIR_AMQP_NULL;
}

/* Returns NULL, or why the message cannot be read. What came before the fault is kept. */
static const char *split(struct weir_text rest, struct parts *parts, struct weir_buffer *payload,
                         size_t bytes_max)
{
    const char *fault = NULL;
    while (rest.size > 0 && fault == NULL) {
        struct weir_text from = rest;
        struct weir_amqp_value value;
        bool whole = weir_amqp_take(&rest, &value);
        enum section section = section_of(&value);
        if (section >= PROPERTIES && parts->bare.size == 0)
            parts->bare = from;
        if (section >= DATA && section <= VALUE &&
            (whole || value.kind == WEIR_AMQP_BINARY || value.kind == WEIR_AMQP_STRING))
            fault = add_body(parts, section, &value, payload, bytes_max);
        if (!whole || section == NO_SECTION || (section == PROPERTIES && !read_fields(parts, value)))
            fault = weir_amqp_malformed;
        else if (section == ANNOTATIONS && value.kind == WEIR_AMQP_MAP)
            parts->annotations = value;
        else if (section == APPLICATION_PROPERTIES && value.kind == WEIR_AMQP_MAP)
            parts->application = value;
    }
    return fault;
}

/* Of kind NULL if it is absent. */
static struct weir_amqp_value find(struct weir_amqp_value map, const char *name)
{
    struct weir_amqp_value key, value;
    while (weir_amqp_take(&map.bytes, &key) && weir_amqp_take(&map.bytes, &value))
        if (weir_text_is(key.bytes, name))
            return value;
    return (struct weir_amqp_value){.kind = WEIR_AMQP_NULL};
}

static bool is_scalar(struct weir_amqp_value value)
{
    return value.kind > WEIR_AMQP_NULL && value.kind < WEIR_AMQP_LIST;
}

static void write_member(struct weir_buffer *out, const char *name, struct weir_amqp_value value)
{
    if (!is_scalar(value))
        return;
    size_t start = out->size;
    weir_json_write_key(out, name);
    if (weir_amqp_write_json(out, &value, SIZE_MAX) != NULL)
        out->size = start;
}

/* Some senders give a time as plain milliseconds. */
static struct weir_amqp_value as_time(struct weir_amqp_value value)
{
    if (value.kind == WEIR_AMQP_SIGNED || value.kind == WEIR_AMQP_UNSIGNED)
        value.kind = WEIR_AMQP_TIMESTAMP;
    return value;
}

static void write_metadata(struct weir_buffer *out, const struct parts *parts)
{
    weir_buffer_add(out, WEIR_TEXT("{\"ServiceBus\":{"));
    write_member(out, "MessageId", parts->fields[MESSAGE_ID]);
    write_member(out, "CorrelationId", parts->fields[CORRELATION_ID]);
    write_member(out, "SequenceNumber", find(parts->annotations, "x-opt-sequence-number"));
    write_member(out, "EnqueuedTimeUtc", as_time(find(parts->annotations, "x-opt-enqueued-time")));
    write_member(out, "Subject", parts->fields[SUBJECT]);
    write_member(out, "SessionId", parts->fields[GROUP_ID]);
    write_member(out, "PartitionKey", find(parts->annotations, "x-opt-partition-key"));
    size_t end = out->size;
    weir_buffer_add(out, WEIR_TEXT("},\"IoTHub\":{"));
    size_t empty = out->size;
    for (size_t i = 0; i < WEIR_COUNT(hub_properties); i++)
        write_member(out, hub_properties[i].name, find(parts->annotations, hub_properties[i].annotation));
    write_member(out, "EnqueueTime", as_time(find(parts->annotations, "iothub-enqueuedtime")));
    /* Where IoT Hub's properties came as application properties, the look-up finds them by itself. */
    if (out->size > empty || is_scalar(find(parts->application, hub_properties[0].annotation))) {
        write_member(out, "MessageId", parts->fields[MESSAGE_ID]);
        write_member(out, "CorrelationId", parts->fields[CORRELATION_ID]);
    } else {
        out->size = end;
    }
    weir_buffer_add(out, WEIR_TEXT("}}"));
}

/* A null is left out. A value with no text, such as a decimal, or too long a text, keeps its AMQP bytes. */
static bool read_user_properties(struct weir_amqp_value map, struct weir_arena *arena,
                                 struct weir_buffer *scratch, struct weir_message *message)
{
    struct weir_property *properties = NULL;
    while (map.bytes.size > 0) {
        struct weir_amqp_value key, value;
        if (!weir_amqp_take(&map.bytes, &key) || !weir_amqp_take(&map.bytes, &value))
            return false;
        if (value.kind == WEIR_AMQP_NULL)
            continue;
        size_t bytes_max = 64 + 8 * value.bytes.size;
        scratch->size = 0;
        bool written = weir_amqp_write_text(scratch, &value, bytes_max) == NULL && scratch->size <= bytes_max;
        properties = weir_arena_push(arena, properties, message->property_count, sizeof *properties);
        properties[message->property_count++] =
            (struct weir_property){weir_arena_copy(arena, key.bytes),
                                   weir_arena_copy(arena, written ? weir_buffer_text(scratch) : value.bytes)};
        message->properties = properties;
    }
    return true;
}

/* The number alone would not do: a queue that is made again counts from 1 again. */
static void identify(const struct parts *parts, struct weir_id entity, struct weir_record *record)
{
    struct weir_amqp_value number = find(parts->annotations, "x-opt-sequence-number");
    struct weir_amqp_value time = as_time(find(parts->annotations, "x-opt-enqueued-time"));
    if (number.kind != WEIR_AMQP_SIGNED && number.kind != WEIR_AMQP_UNSIGNED)
        return;
    struct weir_id id = weir_id_chain_number(entity, number.number);
    record->has_event_id = true;
    record->event_id = time.kind == WEIR_AMQP_TIMESTAMP ? weir_id_chain_number(id, time.number)
                                                        : weir_id_chain(id, parts->bare);
}

void weir_bus_message_read(struct weir_text wire, uint64_t size, struct weir_id entity,
                           struct weir_inbox *inbox, struct weir_buffer *scratch, struct weir_record *record)
{
    struct weir_arena *arena = &inbox->arena;
    struct weir_message *message = &record->message;
    struct parts parts = {0};
    scratch->size = 0;
    const char *fault = split(wire, &parts, scratch, inbox->payload_bytes_max);
    bool is_cut = size > wire.size;
    /* Where there is no body to keep, the message's own bytes are kept. */
    message->payload = fault != NULL && (!is_cut || scratch->size == 0) ? wire : weir_buffer_text(scratch);
    if (is_cut || message->payload.size > inbox->payload_bytes_max)
        weir_inbox_cut(inbox, record, is_cut ? size : message->payload.size);
    else
        message->payload = weir_arena_copy(arena, message->payload);

    if (!read_user_properties(parts.application, arena, scratch, message))
        fault = weir_amqp_malformed;
    if (fault != NULL && record->fault.reason.size == 0)
        record->fault = (struct weir_fault){
            WEIR_TEXT("invalid"), weir_arena_format(arena, "the message cannot be read: %s", fault)};
    if (parts.fields[CONTENT_TYPE].kind == WEIR_AMQP_STRING)
        message->content_type = weir_arena_copy(arena, parts.fields[CONTENT_TYPE].bytes);
    scratch->size = 0;
    write_metadata(scratch, &parts);
    record->metadata = weir_arena_copy(arena, weir_buffer_text(scratch));
    identify(&parts, entity, record);
}
