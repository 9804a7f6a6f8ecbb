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

/* The rows of a sink's option table, for a struct weir_cloud_events at `at`. */
/* clang-format off */
#define WEIR_CLOUD_EVENTS_OPTIONS(at) \
    {"cloudEvents", WEIR_OPTION_CHOICE, (at) + offsetof(struct weir_cloud_events, mode), \
     .initial = "propagate", .choices = weir_cloud_events_modes, \
     .help = "Whether to pass CloudEvents attributes on, or to make every output an event."}, \
    {"cloudEventSource", WEIR_OPTION_TEXT, (at) + offsetof(struct weir_cloud_events, source), \
     .help = "The `source` of events that are created. By default `aio://FLOW/DESTINATION`."}, \
    {"cloudEventSchema", WEIR_OPTION_TEXT, (at) + offsetof(struct weir_cloud_events, schema), \
     .help = "The `dataschema` of every event."}
/* clang-format on */

/* Changes the user properties of `message`, a copy of the delivery's as it is to be sent. Attributes are
 * recognised bare or after `ce_` or `ce-`, and written after `prefix`. What is no event stays as it is. */
void weir_cloud_events_apply(const struct weir_cloud_events *events, const struct weir_link *link,
                             const struct weir_delivery *delivery, const char *prefix,
                             struct weir_arena *arena, struct weir_message *message);

#endif
