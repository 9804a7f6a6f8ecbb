/* Some brokers answer an output that they will never take by hanging up. So does one that takes no output at
 * all, and so does a bad link. This finds out which it is, over several connections:
 *
 *   1. After two hang-ups with the same output at the front, outputs go one at a time.
 *   2. One that meets three hang-ups alone, or a refusal and a hang-up, is set aside, and the next is tried.
 *   3. If a later one gets through, those set aside are tried once more, in case the broker was just mended.
 *      Only a hang-up then condemns them.
 *
 * Zeroed, it suspects nothing. */
#ifndef WEIR_CONNECTORS_MQTT_BLAME_H
#define WEIR_CONNECTORS_MQTT_BLAME_H

#include "connectors/sink.h"

/* Why an output will not be delivered. The texts are constants; without a reason, nothing is wrong. */
struct weir_mqtt_verdict {
    const char *reason, *detail;
    enum weir_refusal_cause cause;
};

/* For an MQTT 5 reason code. Empty unless the code is about the message. */
struct weir_mqtt_verdict weir_mqtt_verdict_of(int code);

struct weir_mqtt_blame {
    /* The broker's latest answer on this connection, if that was a doubtful refusal. */
    struct weir_mqtt_verdict refusal;
    struct weir_id refused;

    struct weir_id front;
    unsigned hangups, strikes; /* with `front` at the front; with it alone */
    struct weir_mqtt_verdict condemned;
    uint64_t singly;    /* how many more outputs go one at a time */
    uint64_t last_call; /* how many more are on their last try */

    struct weir_id *aside; /* in the order of sending */
    size_t aside_count, aside_capacity;
    size_t passed;                 /* of those, on this connection */
    struct weir_mqtt_verdict held; /* what they are held back for */
};

bool weir_mqtt_blame_wants_one_at_a_time(const struct weir_mqtt_blame *blame);

/* Asked of each output in turn. With a reason, it is not to be sent. */
struct weir_mqtt_verdict weir_mqtt_blame_judge(struct weir_mqtt_blame *blame, struct weir_id id);

/* The broker took or refused an output. True if the sink must not settle it, but connect again for step 3. */
bool weir_mqtt_blame_answered(struct weir_mqtt_blame *blame, struct weir_id id,
                              struct weir_mqtt_verdict verdict);

void weir_mqtt_blame_settled(struct weir_mqtt_blame *blame);

/* The broker hung up on `unsettled` outputs, if any, from `front` on. `code` is that of its DISCONNECT, or 0.
 */
void weir_mqtt_blame_hangup(struct weir_mqtt_blame *blame, struct weir_id front, uint64_t unsettled,
                            int code);

/* The connection ended in some other way. */
void weir_mqtt_blame_ended(struct weir_mqtt_blame *blame);

void weir_mqtt_blame_free(struct weir_mqtt_blame *blame);

#endif
