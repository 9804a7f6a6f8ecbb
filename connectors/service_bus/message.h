/* Turns the bytes of an AMQP message into a record. */
#ifndef WEIR_CONNECTORS_SERVICE_BUS_MESSAGE_H
#define WEIR_CONNECTORS_SERVICE_BUS_MESSAGE_H

#include "connectors/source.h"

enum {
    /* Room for the sections around the body: Service Bus allows 64 KB of properties, and adds its own. */
    WEIR_BUS_HEADER_BYTES_MAX = 128 * 1024
};

/* `wire` is the message, or the first bytes of one that had `size`. Fills in all of `record` but the topic,
 * in the inbox's arena; what cannot be read gets a fault. If the message has a sequence number, `event_id`
 * follows from `entity`, that number, and the enqueued time or else the content. */
void weir_bus_message_read(struct weir_text wire, uint64_t size, struct weir_id entity,
                           struct weir_inbox *inbox, struct weir_buffer *scratch, struct weir_record *record);

#endif
