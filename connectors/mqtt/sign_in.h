/* The token that a connection shows in MQTT 5's enhanced authentication. libmosquitto cannot send the AUTH
 * packet that would replace it, so a newer token takes a new connection. Zeroed, it has shown none. */
#ifndef WEIR_CONNECTORS_MQTT_SIGN_IN_H
#define WEIR_CONNECTORS_MQTT_SIGN_IN_H

#include <mosquitto.h>

#include "connectors/mqtt/config.h"

struct weir_mqtt_sign_in {
    struct weir_entra *entra;
    struct weir_buffer token;
    int64_t look_ms; /* when to look for a newer one */
    bool outdated;
};

static inline bool weir_mqtt_uses_tokens(const struct weir_mqtt_config *config)
{
    return config->entra != NULL || config->service_account_token != NULL;
}

/* Checks the options against the rest, and reads the token file. Connects to nothing. */
enum weir_status weir_mqtt_sign_in_check(struct weir_mqtt_config *config, const struct weir_json *written,
                                         struct weir_arena *arena, struct weir_error *err);

/* Before each connection. These three do nothing for one that uses no token. */
enum weir_status weir_mqtt_sign_in_fetch(struct weir_mqtt_sign_in *sign_in,
                                         const struct weir_mqtt_config *config, const struct weir_link *link,
                                         struct weir_error *err);
void weir_mqtt_sign_in_add(const struct weir_mqtt_sign_in *sign_in, const struct weir_mqtt_config *config,
                           mosquitto_property **properties);

/* Whether a newer token is to be had. Cheap, but for the times when it asks Entra. */
bool weir_mqtt_sign_in_is_outdated(struct weir_mqtt_sign_in *sign_in, const struct weir_mqtt_config *config);

/* Takes the reason code of a CONNACK. */
void weir_mqtt_sign_in_answered(struct weir_mqtt_sign_in *sign_in, int reason);

void weir_mqtt_sign_in_close(struct weir_mqtt_sign_in *sign_in);

#endif
