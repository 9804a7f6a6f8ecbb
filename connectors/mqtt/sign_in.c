#include "connectors/mqtt/sign_in.h"

#include <mqtt_protocol.h>

#include "connectors/http.h"
#include "connectors/token.h"

enum {
    LOOK_MS = 250,
    LOOK_AFTER_FAILURE_MS = 30000, /* asking can take seconds, for which the connection stands still */
};

static const char event_grid_scope[] = "https://eventgrid.azure.net/.default";

static bool is_local(const char *host, struct weir_arena *arena)
{
    struct weir_text url = weir_arena_format(arena, strchr(host, ':') ? "http://[%s]" : "http://%s", host);
    return weir_http_route_of(url.data) == WEIR_HTTP_LOOPBACK;
}

enum weir_status weir_mqtt_sign_in_check(struct weir_mqtt_config *config, const struct weir_json *written,
                                         struct weir_arena *arena, struct weir_error *err)
{
    const struct weir_json *entra = config->entra_written;
    if (entra == NULL && config->service_account_token == NULL)
        return WEIR_OK;
    const char *option = entra ? "entra" : "serviceAccountToken";
    const struct weir_json *at = weir_json_get(written, option);
    if ((entra != NULL) + (config->service_account_token != NULL) + (config->password != NULL) > 1)
        return weir_fail_at(err, at, "set only one of password, serviceAccountToken and entra");
    if (config->version != WEIR_MQTT_5)
        return weir_fail_at(err, at, "%s needs MQTT 5", option);
    if (entra == NULL) {
        struct weir_text token;
        if (weir_token_read(config->service_account_token, arena, &token, err) != WEIR_OK)
            return weir_fail_at(err, at, "%s", err->message);
        return WEIR_OK;
    }
    if (!config->tls && !is_local(config->host, arena))
        return weir_fail_at(err, at, "an Entra token leaves this machine only under TLS; use mqtts://");
    return weir_entra_configure(entra, event_grid_scope, arena, &config->entra, err);
}

static enum weir_status latest(struct weir_entra *entra, const struct weir_mqtt_config *config,
                               struct weir_arena *arena, struct weir_text *text, struct weir_error *err)
{
    if (entra == NULL)
        return weir_token_read(config->service_account_token, arena, text, err);
    struct weir_entra_token token;
    TRY(weir_entra_get(entra, &token, err));
    *text = weir_text_of(token.text);
    return WEIR_OK;
}

enum weir_status weir_mqtt_sign_in_fetch(struct weir_mqtt_sign_in *sign_in,
                                         const struct weir_mqtt_config *config, const struct weir_link *link,
                                         struct weir_error *err)
{
    if (!weir_mqtt_uses_tokens(config))
        return WEIR_OK;
    if (config->entra != NULL && sign_in->entra == NULL)
        sign_in->entra = weir_entra_open(config->entra, link);
    struct weir_arena arena = {0};
    struct weir_text token = {0};
    enum weir_status status = latest(sign_in->entra, config, &arena, &token, err);
    sign_in->token.size = 0;
    weir_buffer_add(&sign_in->token, token);
    sign_in->look_ms = weir_steady_ms() + LOOK_MS;
    sign_in->outdated = false;
    weir_arena_free(&arena);
    return status;
}

void weir_mqtt_sign_in_add(const struct weir_mqtt_sign_in *sign_in, const struct weir_mqtt_config *config,
                           mosquitto_property **properties)
{
    if (!weir_mqtt_uses_tokens(config))
        return;
    mosquitto_property_add_string(properties, MQTT_PROP_AUTHENTICATION_METHOD,
                                  config->entra ? "OAUTH2-JWT" : "K8S-SAT");
    mosquitto_property_add_binary(properties, MQTT_PROP_AUTHENTICATION_DATA, sign_in->token.data,
                                  (uint16_t)sign_in->token.size);
}

/* Without a newer token the connection lasts as long as the broker lets it, and the next one reports why. */
bool weir_mqtt_sign_in_is_outdated(struct weir_mqtt_sign_in *sign_in, const struct weir_mqtt_config *config)
{
    if (!weir_mqtt_uses_tokens(config) || sign_in->outdated || weir_steady_ms() < sign_in->look_ms)
        return sign_in->outdated;
    struct weir_arena arena = {0};
    struct weir_text token = {0};
    struct weir_error unused;
    bool found = latest(sign_in->entra, config, &arena, &token, &unused) == WEIR_OK;
    sign_in->outdated = found && !weir_text_equal(token, weir_buffer_text(&sign_in->token));
    sign_in->look_ms = weir_steady_ms() + (found || sign_in->entra == NULL ? LOOK_MS : LOOK_AFTER_FAILURE_MS);
    weir_arena_free(&arena);
    return sign_in->outdated;
}

void weir_mqtt_sign_in_answered(struct weir_mqtt_sign_in *sign_in, int reason)
{
    if (sign_in->entra != NULL &&
        (reason == MQTT_RC_NOT_AUTHORIZED || reason == MQTT_RC_BAD_USERNAME_OR_PASSWORD))
        weir_entra_discard(sign_in->entra);
}

void weir_mqtt_sign_in_close(struct weir_mqtt_sign_in *sign_in)
{
    weir_entra_close(sign_in->entra);
    weir_buffer_free(&sign_in->token);
}
