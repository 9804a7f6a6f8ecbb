/* A line of options, and then a payload. What decodes is JSON, and what encodes decodes again. */
#include "core/formats/format.h"
#include "tests/fuzz/fuzz.h"

static bool decodes(const struct weir_format *format, struct weir_message *message, struct weir_arena *arena)
{
    struct weir_json *json;
    struct weir_error err;
    if (weir_format_decode(format, message, arena, &err) != WEIR_OK)
        return false;
    WEIR_ASSERT(weir_json_parse(message->payload, WEIR_JSON_DEPTH_MAX, arena, &json, NULL, &err) == WEIR_OK);
    return true;
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    static const struct weir_option options[] = {WEIR_FORMAT_OPTIONS(0, true), {0}};
    struct weir_format format = {0};
    struct weir_json *written;
    struct weir_error err;
    if (weir_json_parse(fuzz_cut(&input, "\n"), WEIR_JSON_DEPTH_MAX, arena, &written, NULL, &err) !=
            WEIR_OK ||
        weir_options_parse(options, written, arena, &format, &err) != WEIR_OK ||
        weir_format_check(&format, written, arena, &err) != WEIR_OK || format.codec == NULL)
        return;

    /* If it does not decode, it may be JSON to encode. */
    struct weir_message message = {.payload = input};
    bool was_decoded = decodes(&format, &message, arena);
    if (weir_format_encode(&format, &message, arena, &err) != WEIR_OK) {
        WEIR_ASSERT(!was_decoded || format.schema != NULL); /* a NaN is null by now, which Avro may refuse */
        return;
    }
    /* Avro can write what weir would not take: many values of no size, or a default that is no decimal. */
    WEIR_ASSERT(decodes(&format, &message, arena) || format.schema != NULL);
}
