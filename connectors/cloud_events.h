/* CloudEvents attributes, which travel as user properties. */
#ifndef WEIR_CONNECTORS_CLOUD_EVENTS_H
#define WEIR_CONNECTORS_CLOUD_EVENTS_H

#include "connectors/sink.h"

enum weir_cloud_events_mode {
    WEIR_CLOUD_EVENTS_PROPAGATE,
    WEIR_CLOUD_EVENTS_CREATE,
};
extern const char *const weir_cloud_events_modes[]; /* for a choice */

struct weir_cloud_events {
    int mode;           /* enum weir_cloud_events_mode */
    const char *source; /* for an event that is created; NULL: aio:// and the sink's name */
    const char *schema; /* the output's, or NULL */
};

/* Changes the user properties of `message`, a copy of the delivery's as it is to be sent. Attributes are
 * recognised bare or after `ce_` or `ce-`, and written after `prefix`. What is no event stays as it is. */
void weir_cloud_events_apply(const struct weir_cloud_events *events, const struct weir_link *link,
                             const struct weir_delivery *delivery, const char *prefix,
                             struct weir_arena *arena, struct weir_message *message);

#endif
