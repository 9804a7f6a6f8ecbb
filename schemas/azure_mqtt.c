/* An endpoint's `mqttSettings` as the options of the native mqtt source and sink. */
#include "schemas/azure.h"
#include "schemas/files.h"

static const char *const tls_modes[] = {"Enabled", "Disabled", NULL};
static const char *const retain_modes[] = {"Keep", "Never", NULL};

static const struct weir_option mqtt_fields[] = {
    {"host", WEIR_OPTION_TEXT, .initial = "aio-broker:18883"},
    {"protocol", WEIR_OPTION_TEXT, .initial = "Mqtt"},
    {"cloudEventAttributes", WEIR_OPTION_TEXT, .initial = "Propagate"},
    {"qos", WEIR_OPTION_INT, .initial = "1", .max = 1},
    {"retain", WEIR_OPTION_CHOICE, .initial = "Keep", .choices = retain_modes},
    {"sessionExpirySeconds", WEIR_OPTION_INT, .max = UINT32_MAX},
    {"keepAliveSeconds", WEIR_OPTION_INT, .initial = "60", .min = 5, .max = UINT16_MAX},
    {"maxInflightMessages", WEIR_OPTION_INT, .initial = "100", .min = 1, .max = UINT16_MAX},
    {.name = "clientIdPrefix"},
    WEIR_AZURE_ANY("authentication"),
    WEIR_AZURE_ANY("tls"),
    {0},
};

static const struct weir_option tls_fields[] = {
    {"mode", WEIR_OPTION_CHOICE, .choices = tls_modes}, {.name = "trustedCaCertificateConfigMapRef"}, {0}};

static const struct weir_option authentication_fields[] = {
    {"method", WEIR_OPTION_TEXT, .required = true},
    WEIR_AZURE_ANY("anonymousSettings"),
    WEIR_AZURE_ANY("x509CertificateSettings"),
    WEIR_AZURE_ANY("serviceAccountTokenSettings"),
    WEIR_AZURE_ANY("systemAssignedManagedIdentitySettings"),
    WEIR_AZURE_ANY("userAssignedManagedIdentitySettings"),
    {0},
};

static const struct weir_option certificate_fields[] = {{"secretRef", WEIR_OPTION_TEXT, .required = true},
                                                        {0}};

static enum weir_status require_value(struct weir_loader *loader, const struct weir_json *fields,
                                      const char *key, const char *supported)
{
    const struct weir_json *value = weir_json_get(fields, key);
    if (!weir_text_is_like(value->text, supported))
        return weir_fail_at(loader->err, value, "weir does not support the %s %s, only %s", key,
                            weir_quoted_value(loader->arena, value), supported);
    return WEIR_OK;
}

static enum weir_status set_url(struct weir_loader *loader, const struct weir_json *host, bool secure,
                                struct weir_json *options)
{
    const char *name = weir_arena_copy(loader->arena, host->text).data;
    if (strpbrk(name, "/@ ") != NULL)
        return weir_fail_at(loader->err, host, "\"host\" must be NAME or NAME:PORT, with nothing else");
    const char *bracket = strrchr(name, ']');
    const char *port = strchr(bracket ? bracket : name, ':') ? "" : secure ? ":8883" : ":1883";
    struct weir_text url =
        weir_arena_format(loader->arena, "%s://%s%s", secure ? "mqtts" : "mqtt", name, port);
    weir_loader_set_text(loader, options, "url", url.data, host);
    return WEIR_OK;
}

enum weir_status weir_azure_set_certificate(struct weir_loader *loader, const struct weir_json *reference,
                                            struct weir_json *options)
{
    static const struct {
        const char *option, *key;
        const char *tls_key; /* its name in a Kubernetes TLS secret; NULL if it is optional */
    } files[] = {
        {"certFile", "client_cert.pem", "tls.crt"},
        {"keyFile", "client_key.pem", "tls.key"},
        {"chainFile", "client_intermediate_certs.pem", NULL},
    };
    const char *folder;
    TRY(weir_azure_secret_folder(loader, reference, "Secret", &folder));
    for (size_t i = 0; i < WEIR_COUNT(files); i++) {
        const char *path = weir_path_join(loader->arena, folder, files[i].key);
        if (!weir_path_exists(path) && files[i].tls_key != NULL)
            path = weir_path_join(loader->arena, folder, files[i].tls_key);
        if (weir_path_exists(path))
            weir_loader_set_text(loader, options, files[i].option, path, reference);
        else if (files[i].tls_key != NULL)
            return weir_fail_at(loader->err, reference, "%s holds neither %s nor %s", folder, files[i].key,
                                files[i].tls_key);
    }
    return WEIR_OK;
}

static enum weir_status set_authentication(struct weir_loader *loader, const struct weir_json *settings,
                                           bool secure, struct weir_json *options)
{
    const struct weir_json *fields;
    TRY(weir_azure_require(loader, settings, "authentication", WEIR_JSON_OBJECT, &fields));
    const struct weir_json *method = weir_azure_get(fields, "method");
    bool by_certificate = method != NULL && weir_text_is_like(method->text, "X509Certificate");
    if (method != NULL && !by_certificate && !weir_text_is_like(method->text, "Anonymous"))
        return weir_fail_at(loader->err, method,
                            "weir does not support the authentication method %s for MQTT; it supports: "
                            "Anonymous, X509Certificate",
                            weir_quoted_value(loader->arena, method));
    TRY(weir_azure_fields(loader, fields, authentication_fields, WEIR_AZURE_REFUSE, &fields));
    if (!by_certificate)
        return WEIR_OK;
    if (!secure)
        return weir_fail_at(loader->err, method, "X509Certificate needs TLS, but tls.mode is Disabled");
    TRY(weir_azure_require(loader, fields, "x509CertificateSettings", WEIR_JSON_OBJECT, &fields));
    TRY(weir_azure_fields(loader, fields, certificate_fields, WEIR_AZURE_REFUSE, &fields));
    return weir_azure_set_certificate(loader, weir_json_get(fields, "secretRef"), options);
}

static void set_seconds(struct weir_loader *loader, struct weir_json *options, const char *key,
                        const struct weir_json *seconds)
{
    if (seconds != NULL)
        weir_loader_set_text(loader, options, key,
                             weir_arena_format(loader->arena, "%.*ss", WEIR_TEXT_ARG(seconds->text)).data,
                             seconds);
}

static enum weir_status set_shared(struct weir_loader *loader, const struct weir_json *fields,
                                   struct weir_json *options)
{
    const struct weir_json *tls;
    TRY(weir_azure_fields(loader, weir_json_get(fields, "tls"), tls_fields, WEIR_AZURE_REFUSE, &tls));
    bool secure = !weir_azure_is(tls, "mode", "Disabled");
    TRY(set_url(loader, weir_json_get(fields, "host"), secure, options));
    TRY(set_authentication(loader, fields, secure, options));
    const struct weir_json *trusted = weir_json_get(tls, "trustedCaCertificateConfigMapRef"), *pem = NULL;
    if (secure && trusted != NULL)
        TRY(weir_azure_certificates(loader, trusted, &pem));
    weir_loader_set(loader, options, "ca", pem);
    weir_loader_set(loader, options, "qos", weir_json_get(fields, "qos"));
    weir_loader_set(loader, options, "clientIdPrefix", weir_json_get(fields, "clientIdPrefix"));
    weir_loader_set(loader, options, "maxInflight", weir_json_get(fields, "maxInflightMessages"));
    set_seconds(loader, options, "keepAlive", weir_json_get(fields, "keepAliveSeconds"));
    return WEIR_OK;
}

enum weir_status weir_azure_mqtt(struct weir_loader *loader, const struct weir_json *settings,
                                 struct weir_azure_connection *connection)
{
    const struct weir_json *fields;
    TRY(weir_azure_fields(loader, settings, mqtt_fields, WEIR_AZURE_REFUSE, &fields));
    TRY(require_value(loader, fields, "protocol", "Mqtt"));
    TRY(require_value(loader, fields, "cloudEventAttributes", "Propagate"));
    struct weir_json *source = weir_loader_object(loader, settings),
                     *sink = weir_loader_object(loader, settings);
    TRY(set_shared(loader, fields, source));
    WEIR_JSON_EACH (member, source)
        weir_json_append(loader->arena, sink, member->key, member);
    set_seconds(loader, source, "sessionExpiry", weir_json_get(fields, "sessionExpirySeconds"));
    weir_loader_set(loader, sink, "retain", weir_json_get(fields, "retain"));
    *connection = (struct weir_azure_connection){"mqtt", source, sink};
    return WEIR_OK;
}
