/* A librdkafka handle with weir's settings, sign-in and error reporting. It logs nothing of its own, and its
 * callbacks run on the connector's thread, when that polls the handle's main queue. */
#ifndef WEIR_CONNECTORS_KAFKA_CLIENT_H
#define WEIR_CONNECTORS_KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "connectors/kafka/config.h"

/* It is the handle's opaque, so it must not move. */
struct weir_kafka_client {
    rd_kafka_t *handle;
    void *owner;

    /* Private. */
    const struct weir_kafka_config *config;
    const struct weir_link *link;
    struct weir_entra *entra;
    struct weir_error trouble; /* the last cause, until a broker answers */
    size_t causes_outranked;
    bool failing, needs_token;
};

/* Start from the configuration's settings, add callbacks and settings of your own, and open. A consumer made
 * from a sink's configuration gets only the settings that a consumer has. */
rd_kafka_conf_t *weir_kafka_client_settings(const struct weir_kafka_config *config, rd_kafka_type_t type);

/* Takes `settings`. Needs no peer. Close it whatever the result. */
enum weir_status weir_kafka_client_open(struct weir_kafka_client *client,
                                        const struct weir_kafka_config *config, const struct weir_link *link,
                                        rd_kafka_type_t type, rd_kafka_conf_t *settings, void *owner,
                                        struct weir_error *err);

/* Waits for no peer. */
void weir_kafka_client_close(struct weir_kafka_client *client);

/* Waits for a broker's answer about `topic`, or about none if that is NULL, for some seconds or until a stop.
 * WEIR_UNAVAILABLE gives the cause. Release the result with rd_kafka_metadata_destroy. It polls the main
 * queue, so that must not be forwarded to one that holds messages. */
enum weir_status weir_kafka_client_describe(struct weir_kafka_client *client, const char *topic,
                                            const struct rd_kafka_metadata **metadata,
                                            struct weir_error *err);

/* WEIR_UNAVAILABLE if polling has shown that no broker can be reached, the sign-in is refused or the handle
 * is spent. The cause is in plain words that stay the same while it lasts, and holds no secret. */
enum weir_status weir_kafka_client_check(struct weir_kafka_client *client, struct weir_error *err);

#endif
