#include "core/patterns/kind_topic.h"

enum weir_status weir_kind_topic_read(const struct weir_json *written, const char *key, const char *filter,
                                      struct weir_kind_topic *topic, struct weir_error *err)
{
    if (filter == NULL)
        return WEIR_OK;
    const char *fault = weir_filter_fault(weir_text_of(filter));
    if (fault != NULL)
        return weir_fail_at(err, weir_json_get(written, key), "\"%s\" %s", key, fault);
    topic->filter = weir_filter_unshared(weir_text_of(filter));
    topic->literal = weir_topic_fault(topic->filter) == NULL;
    return WEIR_OK;
}
