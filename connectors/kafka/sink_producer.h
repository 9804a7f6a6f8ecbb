/* A window of outputs on their way to the brokers, settled in order as delivery reports come.
 *
 * A broker refuses a whole batch for one record's fault. The producer then stops, so that nothing overtakes
 * the batch, and on the next connection its records go alone, which shows the one to blame. */
#ifndef WEIR_CONNECTORS_KAFKA_SINK_PRODUCER_H
#define WEIR_CONNECTORS_KAFKA_SINK_PRODUCER_H

#include "connectors/kafka/client.h"
#include "connectors/kafka/sink_topics.h"

enum {
    WEIR_KAFKA_WINDOW = 32768
};

/* Zeroed but for the first three, it is ready to connect. It must not move. */
struct weir_kafka_producer {
    const struct weir_kafka_config *config;
    const struct weir_sink_link *link;
    struct weir_kafka_topics *topics;
    struct weir_kafka_client client;
    uint64_t sent, settled;
    bool ends_refused; /* the last output settled was refused, so the cursor may be waiting before it */

    /* Private. */
    struct weir_kafka_flight *flights; /* a ring */
    size_t bytes;                      /* awaiting a report */
    int64_t heard_ms;
    struct weir_error failure;
    bool is_alone, is_spent;
    bool has_small_batches;          /* from this connection on */
    bool wants_small_batches;        /* from the next */
    struct weir_name_table suspects; /* by id */
    uint32_t suspects_tried;
};

enum weir_status weir_kafka_producer_connect(struct weir_kafka_producer *producer, struct weir_error *err);

/* Each of these takes the next output. This one takes the record's headers too. */
enum weir_status weir_kafka_producer_send(struct weir_kafka_producer *producer,
                                          struct weir_kafka_topic *topic, struct weir_id id,
                                          struct weir_kafka_record *record, struct weir_error *err);
/* For an output that is refused, or with no reason, that the topic already holds. */
enum weir_status weir_kafka_producer_omit(struct weir_kafka_producer *producer,
                                          struct weir_kafka_refusal refusal, struct weir_error *err);

/* Takes delivery reports, waiting up to `timeout_ms` if any are due. */
enum weir_status weir_kafka_producer_poll(struct weir_kafka_producer *producer, int timeout_ms,
                                          struct weir_error *err);

void weir_kafka_producer_disconnect(struct weir_kafka_producer *producer);
void weir_kafka_producer_free(struct weir_kafka_producer *producer);

/* What a broker's error says against an output or its topic. No reason if it says nothing. */
struct weir_kafka_refusal weir_kafka_refusal_of(rd_kafka_resp_err_t code);

/* With one topic for all outputs, a refusal of that topic is an outage: WEIR_UNAVAILABLE. */
enum weir_status weir_kafka_refusal_check(const struct weir_kafka_config *config, const char *topic,
                                          struct weir_kafka_refusal refusal, struct weir_error *err);

#endif
