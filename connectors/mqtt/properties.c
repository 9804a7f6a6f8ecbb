#include "connectors/mqtt/properties.h"

#include <mqtt_protocol.h>
#include <stdlib.h>

#include "core/topic.h"

enum {
    USER_PROPERTIES_MAX = 1000, /* the library's cost grows with their square */
    TAG_BYTES = 1,
    LENGTH_BYTES = 2,
};

static const char id_key[] = "weir-id";

static struct weir_text adopt(struct weir_arena *arena, char *string)
{
    struct weir_text text = weir_arena_copy(arena, weir_text_of(string));
    free(string);
    return text;
}

static struct weir_text read_string(const mosquitto_property *property, struct weir_arena *arena)
{
    char *string = NULL;
    mosquitto_property_read_string(property, mosquitto_property_identifier(property), &string, false);
    return adopt(arena, string);
}

static struct weir_text read_correlation(const mosquitto_property *property, struct weir_arena *arena)
{
    void *bytes = NULL;
    uint16_t size = 0;
    mosquitto_property_read_binary(property, MQTT_PROP_CORRELATION_DATA, &bytes, &size, false);
    struct weir_text text = weir_arena_copy(arena, (struct weir_text){bytes, size});
    free(bytes);
    return text;
}

static struct weir_property read_pair(const mosquitto_property *property, struct weir_arena *arena)
{
    char *key = NULL, *value = NULL;
    mosquitto_property_read_string_pair(property, MQTT_PROP_USER_PROPERTY, &key, &value, false);
    return (struct weir_property){adopt(arena, key), adopt(arena, value)};
}

void weir_mqtt_properties_read(const mosquitto_property *properties, struct weir_arena *arena,
                               struct weir_message *message)
{
    struct weir_property *pairs = NULL;
    uint8_t format = 0;
    for (const mosquitto_property *at = properties; at != NULL; at = mosquitto_property_next(at)) {
        switch (mosquitto_property_identifier(at)) {
        case MQTT_PROP_USER_PROPERTY:
            pairs = weir_arena_push(arena, pairs, message->property_count, sizeof *pairs);
            pairs[message->property_count++] = read_pair(at, arena);
            break;
        case MQTT_PROP_CONTENT_TYPE:
            message->content_type = read_string(at, arena);
            break;
        case MQTT_PROP_RESPONSE_TOPIC:
            message->response_topic = read_string(at, arena);
            break;
        case MQTT_PROP_CORRELATION_DATA:
            message->correlation_data = read_correlation(at, arena);
            break;
        case MQTT_PROP_MESSAGE_EXPIRY_INTERVAL:
            mosquitto_property_read_int32(at, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, &message->expiry_s, false);
            message->expiry_s = WEIR_MAX(message->expiry_s, 1); /* our 0 means that it never expires */
            break;
        case MQTT_PROP_PAYLOAD_FORMAT_INDICATOR:
            mosquitto_property_read_byte(at, MQTT_PROP_PAYLOAD_FORMAT_INDICATOR, &format, false);
            break;
        default:
            break;
        }
    }
    message->properties = pairs;
    message->payload_is_text = format != 0;
}

void weir_mqtt_properties_copy(const struct weir_message *from, struct weir_arena *arena,
                               struct weir_message *message)
{
    struct weir_property *pairs = weir_arena_array(arena, from->property_count, sizeof *pairs);
    for (size_t i = 0; i < from->property_count; i++)
        pairs[i] = (struct weir_property){weir_arena_copy(arena, from->properties[i].key),
                                          weir_arena_copy(arena, from->properties[i].value)};
    message->properties = pairs;
    message->property_count = from->property_count;
    message->content_type = weir_arena_copy(arena, from->content_type);
    message->response_topic = weir_arena_copy(arena, from->response_topic);
    message->correlation_data = weir_arena_copy(arena, from->correlation_data);
    message->expiry_s = from->expiry_s;
    message->payload_is_text = from->payload_is_text;
}

static bool is_string(struct weir_text text)
{
    return text.size == 0 || (text.size <= UINT16_MAX &&
                              mosquitto_validate_utf8(text.data, (int)text.size) == MOSQ_ERR_SUCCESS);
}

static bool is_binary(struct weir_text text)
{
    return text.size <= UINT16_MAX && !is_string(text);
}

static bool is_binary_from(const struct weir_message *input, struct weir_property pair)
{
    if (!is_binary(pair.key) && !is_binary(pair.value))
        return false;
    for (size_t i = 0; i < WEIR_MIN(input->property_count, (size_t)USER_PROPERTIES_MAX); i++)
        if (weir_text_equal(input->properties[i].key, pair.key) &&
            weir_text_equal(input->properties[i].value, pair.value))
            return true;
    return false;
}

bool weir_mqtt_properties_drop_binary(const struct weir_message *input, struct weir_arena *arena,
                                      struct weir_message *message)
{
    struct weir_property *kept = weir_arena_array(arena, message->property_count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < message->property_count; i++)
        if (!is_binary_from(input, message->properties[i]))
            kept[count++] = message->properties[i];
    bool any_dropped = count < message->property_count;
    message->properties = kept;
    message->property_count = count;
    return any_dropped;
}

static const char *fault_of(const struct weir_message *message)
{
    if (message->property_count > USER_PROPERTIES_MAX)
        return "it has more than 1000 user properties";
    for (size_t i = 0; i < message->property_count; i++)
        if (!is_string(message->properties[i].key) || !is_string(message->properties[i].value))
            return "a user property is not UTF-8, has a control character or is over 65535 bytes";
    if (!is_string(message->content_type))
        return "the content type is not UTF-8, has a control character or is over 65535 bytes";
    if (message->response_topic.size > 0 && weir_topic_fault(message->response_topic) != NULL)
        return "the response topic is not a valid topic";
    if (message->correlation_data.size > UINT16_MAX)
        return "the correlation data is over 65535 bytes";
    return NULL;
}

/* After fault_of, the library can fail only for want of memory. */
static void added(struct weir_mqtt_properties *out, int result, size_t value_bytes)
{
    WEIR_ASSERT(result == MOSQ_ERR_SUCCESS);
    out->bytes += TAG_BYTES + value_bytes;
}

static void add_pair(struct weir_mqtt_properties *out, const char *key, const char *value)
{
    added(out, mosquitto_property_add_string_pair(&out->list, MQTT_PROP_USER_PROPERTY, key, value),
          LENGTH_BYTES + strlen(key) + LENGTH_BYTES + strlen(value));
}

static void add_string(struct weir_mqtt_properties *out, int tag, struct weir_text text,
                       struct weir_arena *scratch)
{
    if (text.size > 0)
        added(out, mosquitto_property_add_string(&out->list, tag, weir_arena_copy(scratch, text).data),
              LENGTH_BYTES + text.size);
}

const char *weir_mqtt_properties_write(struct weir_mqtt_properties *out, const struct weir_message *message,
                                       struct weir_id id, struct weir_arena *scratch)
{
    const char *fault = fault_of(message);
    if (fault != NULL)
        return fault;
    for (size_t i = 0; i < message->property_count; i++) {
        const struct weir_property *pair = &message->properties[i];
        if (!weir_text_is(pair->key, id_key))
            add_pair(out, weir_arena_copy(scratch, pair->key).data,
                     weir_arena_copy(scratch, pair->value).data);
    }
    char id_text[WEIR_ID_TEXT_SIZE + 1];
    weir_id_format(id, id_text);
    add_pair(out, id_key, id_text);

    add_string(out, MQTT_PROP_CONTENT_TYPE, message->content_type, scratch);
    add_string(out, MQTT_PROP_RESPONSE_TOPIC, message->response_topic, scratch);
    struct weir_text correlation = message->correlation_data;
    if (correlation.size > 0)
        added(out,
              mosquitto_property_add_binary(&out->list, MQTT_PROP_CORRELATION_DATA, correlation.data,
                                            (uint16_t)correlation.size),
              LENGTH_BYTES + correlation.size);
    if (message->expiry_s > 0)
        added(out,
              mosquitto_property_add_int32(&out->list, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, message->expiry_s),
              sizeof(uint32_t));
    if (message->payload_is_text)
        added(out, mosquitto_property_add_byte(&out->list, MQTT_PROP_PAYLOAD_FORMAT_INDICATOR, 1), 1);
    return NULL;
}
