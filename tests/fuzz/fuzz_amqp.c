/* Any bytes, whole or cut short, give a record within the limit, with metadata that is JSON. */
#include "connectors/service_bus/message.h"
#include "tests/fuzz/fuzz.h"

enum {
    PAYLOAD_BYTES_MAX = 2048
};

static void check(struct weir_text wire, size_t size, struct weir_arena *arena)
{
    struct weir_inbox inbox = {.payload_bytes_max = PAYLOAD_BYTES_MAX};
    struct weir_buffer scratch = {0};
    struct weir_record record = {0};
    struct weir_json *metadata;
    struct weir_error err;
    weir_bus_message_read(wire, size, (struct weir_id){0}, &inbox, &scratch, &record);
    weir_buffer_free(&scratch);
    WEIR_ASSERT(record.message.payload.size <= PAYLOAD_BYTES_MAX);
    WEIR_ASSERT(size == wire.size || weir_text_is(record.fault.reason, "tooLarge"));
    WEIR_ASSERT(weir_json_parse(record.metadata, WEIR_JSON_DEPTH_MAX, arena, &metadata, NULL, &err) ==
                WEIR_OK);
    weir_arena_copy(arena, record.message.payload); /* which must not point into `scratch` */
    weir_arena_free(&inbox.arena);
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    check(input, input.size, arena);
    check(input, input.size + 1, arena);
}
