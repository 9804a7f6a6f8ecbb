/* The options of the Service Bus source. */
#ifndef WEIR_CONNECTORS_SERVICE_BUS_CONFIG_H
#define WEIR_CONNECTORS_SERVICE_BUS_CONFIG_H

#include "core/formats/format.h"

enum {
    WEIR_BUS_INFLIGHT_MAX = 2000
};

struct weir_bus_config {
    /* As written. A connection string or url fills in those that it holds. */
    const char *connection_string, *url;
    const char *queue, *topic, *subscription, *address;
    const char *username, *password;
    const char *ca_file;
    int64_t inflight_max;
    struct weir_format format;

    /* Derived, as is `address` when it was not written. */
    const char *host; /* in lower case */
    int port;
    bool tls;
    const char *message_topic;
    const char *broker; /* for messages: "the broker at HOST:PORT", unless that is concealed */
};

extern const struct weir_option weir_bus_options[];

enum weir_status weir_bus_check(void *config, const struct weir_json *written, struct weir_arena *arena,
                                struct weir_error *err);

#endif
