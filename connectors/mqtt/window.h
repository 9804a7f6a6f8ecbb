/* Recognises what a broker sends again because weir stopped between the commit and the acknowledgement.
 *
 * The window holds the packet id and a hash of the session's latest logged messages. When the session is
 * resumed, the leading run of packets that are flagged DUP and match it, in order, are repeats. That is sound
 * only while ids count upward: a broker that reuses one may give it to a new message with the same payload.
 * In doubt a message is logged again rather than lost. Zeroed, a window is empty. */
#ifndef WEIR_CONNECTORS_MQTT_WINDOW_H
#define WEIR_CONNECTORS_MQTT_WINDOW_H

#include "core/record.h"

enum {
    /* Far more than a batch: acknowledgements die with their connection, and brokers overshoot. */
    WEIR_MQTT_WINDOW_SIZE = 30000
};

/* What the log cannot tell, and so goes into the source's position. */
struct weir_mqtt_window_state {
    uint32_t count;   /* of the latest logged packets, those since the session began or its ids last fell */
    uint32_t doubt;   /* ids fell, and are trusted again once this many have counted upward */
    uint16_t last_id; /* 0 for none */
};

struct weir_mqtt_window {
    struct weir_mqtt_window_state state;
    uint64_t end;  /* how many packets were ever added; the ring holds the last of them */
    bool resuming; /* the leading run lasts */
    uint64_t next; /* the packet after the run's last match; 0 before its first */
    uint64_t ring[WEIR_MQTT_WINDOW_SIZE];
};

/* Refills the ring at the start, oldest first, and leaves `state` alone. */
void weir_mqtt_window_recall(struct weir_mqtt_window *window, const struct weir_record *record);

/* A connection has begun. */
void weir_mqtt_window_connect(struct weir_mqtt_window *window, bool session_present);

/* False for a repeat. Otherwise the record is remembered, and must be logged. */
bool weir_mqtt_window_admit(struct weir_mqtt_window *window, const struct weir_record *record, bool dup,
                            uint16_t inflight_max);

#endif
