/* The options of the Kafka and Event Hubs sources and sinks. An event hub is Kafka with its settings filled
 * in. */
#ifndef WEIR_CONNECTORS_KAFKA_CONFIG_H
#define WEIR_CONNECTORS_KAFKA_CONFIG_H

#include "connectors/cloud_events.h"
#include "connectors/entra/entra.h"
#include "core/formats/format.h"
#include "core/template.h"

enum weir_kafka_partitioning {
    /* By `key`. Without one: by a total's asset, or else by the key that the message came with, if any. */
    WEIR_KAFKA_BY_KEY,
    WEIR_KAFKA_SPREAD,
    WEIR_KAFKA_STATIC,   /* one partition for this store */
    WEIR_KAFKA_BY_TOPIC, /* the key is the topic that the input came on */
    WEIR_KAFKA_BY_PROPERTY,
};

/* One of librdkafka's settings. The value may be secret. */
struct weir_kafka_setting {
    const char *name, *value;
};

struct weir_kafka_config {
    /* A source's. */
    struct weir_list topics;
    const char *group;     /* NULL: one named after the source */
    bool decodes_amqp;     /* header values that an AMQP sender left encoded */
    bool adds_key_headers; /* Azure's `Key` and `Timestamp` user properties */

    /* A sink's. */
    const char *topic, *key, *key_property;
    struct weir_template key_template; /* if there is a `key` */
    int partitioning;                  /* enum weir_kafka_partitioning */
    bool copies_properties;            /* of the input; those that a rule wrote are sent anyway */
    struct weir_cloud_events cloud_events;

    struct weir_format format;

    /* Derived from the rest of the options, in the order to apply them: weir's defaults, then the user's. */
    struct weir_kafka_setting *settings;
    size_t setting_count;
    const struct weir_entra_config *entra; /* NULL unless it signs in with tokens */
    bool is_event_hubs;
    const char *cluster; /* for messages: "the cluster at HOST:PORT", unless that is concealed */
};

#endif
