#include "connectors/source.h"

#include <inttypes.h>

void weir_inbox_cut(struct weir_inbox *inbox, struct weir_record *record, uint64_t size)
{
    struct weir_text kept = record->message.payload;
    kept.size = WEIR_MIN(kept.size, WEIR_OVERSIZE_KEPT_BYTES);
    record->message.payload = weir_arena_copy(&inbox->arena, kept);
    record->message.payload_is_json = false;
    record->fault.reason = WEIR_TEXT("tooLarge");
    record->fault.detail = weir_arena_format(
        &inbox->arena,
        "the message has %" PRIu64 " bytes, over storage.maxPayloadBytes (%zu); its first %zu are kept", size,
        inbox->payload_bytes_max, kept.size);
}

void weir_inbox_add(struct weir_inbox *inbox, const struct weir_arrival *arrival)
{
    WEIR_ASSERT(inbox->count < inbox->count_max);
    struct weir_record *record = &inbox->arrivals[inbox->count].record;
    const struct weir_message *message = &record->message;
    inbox->arrivals[inbox->count++] = *arrival;
    if (message->payload.size > inbox->payload_bytes_max && record->fault.reason.size == 0)
        weir_inbox_cut(inbox, record, message->payload.size);

    inbox->bytes += weir_message_bytes(message) + record->metadata.size;
    if (inbox->count == inbox->count_max || inbox->bytes >= inbox->bytes_max)
        inbox->full = true;
}

void weir_inbox_add_position(struct weir_inbox *inbox, struct weir_position position)
{
    inbox->positions =
        weir_arena_push(&inbox->arena, inbox->positions, inbox->position_count, sizeof position);
    inbox->positions[inbox->position_count++] = (struct weir_position){
        weir_arena_copy(&inbox->arena, position.key), weir_arena_copy(&inbox->arena, position.value)};
}
