#include "core/message.h"

bool weir_message_equal(const struct weir_message *a, const struct weir_message *b)
{
    if (a->property_count != b->property_count)
        return false;
    for (size_t i = 0; i < a->property_count; i++)
        if (!weir_text_equal(a->properties[i].key, b->properties[i].key) ||
            !weir_text_equal(a->properties[i].value, b->properties[i].value))
            return false;
    return weir_text_equal(a->topic, b->topic) && weir_text_equal(a->payload, b->payload) &&
           weir_text_equal(a->content_type, b->content_type) &&
           weir_text_equal(a->response_topic, b->response_topic) &&
           weir_text_equal(a->correlation_data, b->correlation_data) && a->expiry_s == b->expiry_s &&
           a->retain == b->retain && a->payload_is_text == b->payload_is_text;
}
