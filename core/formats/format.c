#include "core/formats/format.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "core/formats/avro_values.h"
#include "core/formats/message_pack.h"

enum kind {
    JSON,
    MESSAGE_PACK,
    AVRO,
};

/* Confluent's frame: a zero, the schema's id in four bytes with the highest first, and then the value. */
enum {
    FRAME_BYTES = 5
};

const char *const weir_format_names[] = {[JSON] = "json", [MESSAGE_PACK] = "msgpack", [AVRO] = "avro", NULL};

struct weir_format_codec {
    const char *title, *content_type;
    const struct weir_avro_schema *avro;
};

enum weir_status weir_format_check(struct weir_format *format, const struct weir_json *written,
                                   struct weir_arena *arena, struct weir_error *err)
{
    static const struct weir_format_codec message_pack = {"MessagePack", "application/vnd.msgpack", NULL};
    if (format->kind != AVRO) {
        const char *extra = format->schema ? "schema" : format->schema_id ? "schemaId" : NULL;
        if (extra != NULL)
            return weir_fail_at(err, weir_json_get(written, extra), "\"%s\" needs \"format: avro\"", extra);
        format->codec = format->kind == MESSAGE_PACK ? &message_pack : NULL;
        return WEIR_OK;
    }
    if (format->schema == NULL)
        return weir_fail_at(err, weir_json_get(written, "format"),
                            "Avro needs a \"schema\": the path of an .avsc file");
    struct weir_format_codec *codec = weir_arena_take(arena, sizeof *codec);
    *codec = (struct weir_format_codec){"Avro", "application/avro", NULL};
    format->codec = codec;
    return weir_avro_compile(format->schema, arena, &codec->avro, err);
}

const char *weir_format_title(const struct weir_format *format)
{
    return format->codec->title;
}

static enum weir_status take_frame(int64_t schema_id, struct weir_text *bytes, struct weir_error *err)
{
    uint32_t id;
    if (bytes->size < FRAME_BYTES || bytes->data[0] != 0)
        return weir_fail(err, WEIR_INVALID,
                         "the payload does not start with Confluent's frame, as \"schemaId\" asks");
    memcpy(&id, bytes->data + 1, sizeof id);
    if (ntohl(id) != schema_id)
        return weir_fail(err, WEIR_INVALID, "the payload has schema id %" PRIu32 ", not %" PRId64, ntohl(id),
                         schema_id);
    *bytes = weir_text_after(*bytes, FRAME_BYTES);
    return WEIR_OK;
}

/* The usual mistakes, which would otherwise show only as a field that makes no sense. */
static const char *guess_at(const struct weir_format *format, struct weir_text payload,
                            struct weir_arena *arena)
{
    struct weir_json *json;
    struct weir_error unused;
    if (weir_json_parse(payload, WEIR_JSON_DEPTH_MAX, arena, &json, NULL, &unused) == WEIR_OK)
        return "; it looks like JSON";
    if (format->kind == AVRO && weir_text_starts(payload, WEIR_TEXT("Obj\1")))
        return "; it looks like a whole Avro file";
    if (format->kind == AVRO && format->schema_id == 0 && payload.size >= FRAME_BYTES &&
        weir_text_starts(payload, WEIR_TEXT("\0\0")))
        return "; if it has Confluent's frame, set \"schemaId\"";
    return "";
}

static enum weir_status decode(const struct weir_format *format, struct weir_text payload,
                               struct weir_buffer *json, struct weir_error *err)
{
    struct weir_text rest = payload;
    if (format->schema_id != 0)
        TRY(take_frame(format->schema_id, &rest, err));
    TRY(format->kind == AVRO ? weir_avro_decode(format->codec->avro, &rest, json, err)
                             : weir_message_pack_decode(&rest, json, err));
    if (rest.size > 0)
        return weir_fail(err, WEIR_INVALID, "the value ends after %zu of the payload's %zu bytes",
                         payload.size - rest.size, payload.size);
    return WEIR_OK;
}

enum weir_status weir_format_decode(const struct weir_format *format, struct weir_message *message,
                                    struct weir_arena *arena, struct weir_error *err)
{
    if (format->codec == NULL || message->payload_is_json)
        return WEIR_OK;
    struct weir_buffer json = {0};
    enum weir_status status = decode(format, message->payload, &json, err);
    if (status == WEIR_OK) {
        message->payload = weir_arena_copy(arena, weir_buffer_text(&json));
        message->content_type = WEIR_TEXT("application/json");
        message->payload_is_json = true;
    } else {
        const char *cause = message->payload.size ? weir_arena_copy(arena, weir_text_of(err->message)).data
                                                  : "the payload is empty";
        weir_error_set(err, status, "cannot decode %s: %s%s", format->codec->title, cause,
                       guess_at(format, message->payload, arena));
    }
    weir_buffer_free(&json);
    return status;
}

static enum weir_status encode(const struct weir_format *format, struct weir_text payload,
                               struct weir_arena *arena, struct weir_buffer *bytes, struct weir_error *err)
{
    struct weir_json *value;
    TRY(weir_json_parse(payload, WEIR_JSON_DEPTH_MAX, arena, &value, NULL, err));
    if (format->schema_id != 0) {
        uint32_t id = htonl((uint32_t)format->schema_id);
        weir_buffer_add_char(bytes, 0);
        weir_buffer_add(bytes, (struct weir_text){(const char *)&id, sizeof id});
    }
    return format->kind == AVRO ? weir_avro_encode(format->codec->avro, value, arena, bytes, err)
                                : weir_message_pack_encode(value, arena, bytes, err);
}

enum weir_status weir_format_encode(const struct weir_format *format, struct weir_message *message,
                                    struct weir_arena *arena, struct weir_error *err)
{
    if (format->codec == NULL)
        return WEIR_OK;
    struct weir_buffer bytes = {0};
    enum weir_status status = encode(format, message->payload, arena, &bytes, err);
    if (status == WEIR_OK) {
        message->payload = weir_arena_copy(arena, weir_buffer_text(&bytes));
        message->content_type = weir_text_of(format->codec->content_type);
        message->payload_is_json = message->payload_is_text = false;
    }
    weir_buffer_free(&bytes);
    return status == WEIR_OK ? WEIR_OK : weir_wrap(err, "cannot encode %s", format->codec->title);
}
