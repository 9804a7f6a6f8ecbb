#include "core/formats/format.h"

#include "core/formats/message_pack.h"

enum kind {
    JSON,
    MESSAGE_PACK,
    AVRO,
};

const char *const weir_format_names[] = {[JSON] = "json", [MESSAGE_PACK] = "msgpack", [AVRO] = "avro", NULL};

struct weir_format_codec {
    const char *title, *content_type;
};

enum weir_status weir_format_check(struct weir_format *format, const struct weir_json *written,
                                   struct weir_arena *arena, struct weir_error *err)
{
    static const struct weir_format_codec message_pack = {"MessagePack", "application/vnd.msgpack"};
    const char *extra = format->schema ? "schema" : format->schema_id ? "schemaId" : NULL;
    (void)arena;
    if (format->kind == AVRO)
        return weir_fail_at(err, written, "Avro is not built yet");
    if (extra != NULL)
        return weir_fail_at(err, weir_json_get(written, extra), "\"%s\" needs \"format: avro\"", extra);
    format->codec = format->kind == MESSAGE_PACK ? &message_pack : NULL;
    return WEIR_OK;
}

enum weir_status weir_format_decode(const struct weir_format *format, struct weir_message *message,
                                    struct weir_arena *arena, struct weir_error *err)
{
    if (format->codec == NULL || message->payload_is_json)
        return WEIR_OK;
    struct weir_buffer json = {0};
    enum weir_status status = weir_message_pack_decode(message->payload, &json, err);
    if (status == WEIR_OK) {
        message->payload = weir_arena_copy(arena, weir_buffer_text(&json));
        message->content_type = WEIR_TEXT("application/json");
        message->payload_is_json = true;
    }
    weir_buffer_free(&json);
    return status == WEIR_OK ? WEIR_OK : weir_wrap(err, "cannot decode %s", format->codec->title);
}

enum weir_status weir_format_encode(const struct weir_format *format, struct weir_message *message,
                                    struct weir_arena *arena, struct weir_error *err)
{
    if (format->codec == NULL)
        return WEIR_OK;
    struct weir_buffer bytes = {0};
    struct weir_json *value;
    enum weir_status status =
        weir_json_parse(message->payload, WEIR_JSON_DEPTH_MAX, arena, &value, NULL, err);
    if (status == WEIR_OK)
        status = weir_message_pack_encode(value, arena, &bytes, err);
    if (status == WEIR_OK) {
        message->payload = weir_arena_copy(arena, weir_buffer_text(&bytes));
        message->content_type = weir_text_of(format->codec->content_type);
        message->payload_is_json = message->payload_is_text = false;
    }
    weir_buffer_free(&bytes);
    return status == WEIR_OK ? WEIR_OK : weir_wrap(err, "cannot encode %s", format->codec->title);
}
