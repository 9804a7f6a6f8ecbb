/* A message, as it came from a source or as a step made it. It owns none of its bytes. */
#ifndef WEIR_CORE_MESSAGE_H
#define WEIR_CORE_MESSAGE_H

#include <stdint.h>

#include "core/text.h"

struct weir_property {
    struct weir_text key, value;
};

struct weir_message {
    struct weir_text topic;
    struct weir_text payload;
    const struct weir_property *properties; /* user properties or headers, in order; keys may repeat */
    size_t property_count;
    struct weir_text content_type;
    struct weir_text response_topic;
    struct weir_text correlation_data;
    uint32_t expiry_s; /* counted from the record's arrival; 0 for none */
    bool retain;
    bool payload_is_text; /* MQTT's payload format indicator */
    bool payload_is_json; /* known to be JSON on one line, which spares a writer from parsing it */
};

/* Equal in everything that a receiver can see. */
bool weir_message_equal(const struct weir_message *a, const struct weir_message *b);

#endif
