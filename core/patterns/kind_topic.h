/* The topics on which a step accepts one kind of message. This lets a broker's access control decide who may
 * send that kind. */
#ifndef WEIR_CORE_PATTERNS_KIND_TOPIC_H
#define WEIR_CORE_PATTERNS_KIND_TOPIC_H

#include "core/operator.h"
#include "core/topic.h"

struct weir_kind_topic {
    struct weir_text filter; /* empty if there is none */
    bool literal;
};

/* `filter` is the value of the option `key` in `written`. If it is NULL, `topic` stays as it is. */
enum weir_status weir_kind_topic_read(const struct weir_json *written, const char *key, const char *filter,
                                      struct weir_kind_topic *topic, struct weir_error *err);

/* False if it has rejected the message. */
static inline bool weir_kind_topic_admits(struct weir_step *step, const struct weir_kind_topic *bound,
                                          struct weir_text kind, struct weir_text topic)
{
    if (bound->literal ? weir_text_equal(bound->filter, topic) : weir_filter_matches(bound->filter, topic))
        return true;
    weir_step_reject(step, "invalid", "a %.*s is accepted only on %.*s, and this one came on %.*s",
                     WEIR_TEXT_ARG(kind), WEIR_TEXT_ARG(bound->filter), WEIR_TEXT_ARG(topic));
    return false;
}

#endif
