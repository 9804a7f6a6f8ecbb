#include "connectors/entra/config.h"

#include <stdlib.h>

#include "connectors/http.h"

static const char *const methods[] = {"clientSecret", "workloadIdentity", "managedIdentity", NULL};
static const char whole_resource[] = "/.default";

#define AT(member) offsetof(struct weir_entra_config, member)

const struct weir_option weir_entra_options[] = {
    {"method", WEIR_OPTION_CHOICE, AT(method), .choices = methods,
     .help = "By default the first of these that has its secret or file."},
    {"tenantId", WEIR_OPTION_TEXT, AT(tenant_id), .help = "The directory. By default `AZURE_TENANT_ID`."},
    {"clientId", WEIR_OPTION_TEXT, AT(client_id),
     .help = "The application, or a user-assigned identity. By default `AZURE_CLIENT_ID`."},
    {"clientSecret", WEIR_OPTION_TEXT, AT(client_secret), .secret = true,
     .help = "The application's secret. By default `AZURE_CLIENT_SECRET`."},
    {"tokenFile", WEIR_OPTION_PATH, AT(token_file),
     .help = "A workload identity's federated token. By default `AZURE_FEDERATED_TOKEN_FILE`."},
    {"scope", WEIR_OPTION_TEXT, AT(scope),
     .help = "What the token is for. By default the connector's service."},
    {"authority", WEIR_OPTION_TEXT, AT(authority),
     .help = "Entra's address. By default `AZURE_AUTHORITY_HOST`, or Azure's public cloud."},
    {"identityEndpoint", WEIR_OPTION_TEXT, AT(identity_endpoint),
     .help = "Where a managed identity asks. By default `AZURE_POD_IDENTITY_AUTHORITY_HOST`, or Azure's "
             "instance metadata service."},
    {"caFile", WEIR_OPTION_PATH, AT(ca_file),
     .help = "PEM certificates to trust for those two, instead of the system's."},
    {0}};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first != NULL ? first : second;
}

/* What is written counts before the environment, whose secret belongs to its own client. */
static enum weir_entra_method likely_method(const struct weir_entra_config *config)
{
    if (config->client_secret != NULL)
        return WEIR_ENTRA_CLIENT_SECRET;
    if (config->token_file != NULL)
        return WEIR_ENTRA_WORKLOAD_IDENTITY;
    if (config->identity_endpoint != NULL)
        return WEIR_ENTRA_MANAGED_IDENTITY;
    const char *own = variable("AZURE_CLIENT_ID");
    bool is_other = own && config->client_id && !weir_text_is_like(weir_text_of(own), config->client_id);
    if (variable("AZURE_CLIENT_SECRET") != NULL && !is_other)
        return WEIR_ENTRA_CLIENT_SECRET;
    return variable("AZURE_FEDERATED_TOKEN_FILE") ? WEIR_ENTRA_WORKLOAD_IDENTITY
                                                  : WEIR_ENTRA_MANAGED_IDENTITY;
}

static const struct weir_json *place_of(const struct weir_json *written, const char *option)
{
    const struct weir_json *value = weir_json_get(written, option);
    return value != NULL ? value : written;
}

static enum weir_status require(const char **value, const char *option, const char *name,
                                const struct weir_json *written, struct weir_error *err)
{
    *value = either(*value, variable(name));
    if (*value == NULL)
        return weir_fail_at(err, written, "entra needs \"%s\", or the variable %s", option, name);
    return WEIR_OK;
}

static struct weir_text without_slash(const char *address)
{
    struct weir_text text = weir_text_of(address);
    while (text.size > 0 && text.data[text.size - 1] == '/')
        text.size--;
    return text;
}

static enum weir_status plan_sign_in(struct weir_entra_config *config, const struct weir_json *written,
                                     struct weir_arena *arena, struct weir_error *err)
{
    TRY(require(&config->tenant_id, "tenantId", "AZURE_TENANT_ID", written, err));
    TRY(require(&config->client_id, "clientId", "AZURE_CLIENT_ID", written, err));
    if (config->method == WEIR_ENTRA_CLIENT_SECRET)
        TRY(require(&config->client_secret, "clientSecret", "AZURE_CLIENT_SECRET", written, err));
    else
        TRY(require(&config->token_file, "tokenFile", "AZURE_FEDERATED_TOKEN_FILE", written, err));
    const char *tenant = config->tenant_id;
    if (*tenant == '.' ||
        tenant[strspn(tenant, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-")] != '\0')
        return weir_fail_at(err, place_of(written, "tenantId"),
                            "\"tenantId\" (or AZURE_TENANT_ID) must be a GUID or a domain name");
    config->authority = either(config->authority,
                               either(variable("AZURE_AUTHORITY_HOST"), "https://login.microsoftonline.com"));
    if (strstr(config->authority, "://") == NULL)
        config->authority = weir_arena_format(arena, "https://%s", config->authority).data;
    enum weir_http_route route = weir_http_route_of(config->authority);
    if (route != WEIR_HTTP_SECURE && route != WEIR_HTTP_LOOPBACK)
        return weir_fail_at(err, place_of(written, "authority"),
                            "\"authority\" (or AZURE_AUTHORITY_HOST) gets a secret, so it must be "
                            "https://HOST, or http:// on this machine, with no user or query");
    config->direct = route == WEIR_HTTP_LOOPBACK;
    struct weir_text authority = without_slash(config->authority);
    config->url =
        weir_arena_format(arena, "%.*s/%s/oauth2/v2.0/token", WEIR_TEXT_ARG(authority), tenant).data;
    return WEIR_OK;
}

static enum weir_status plan_managed(struct weir_entra_config *config, struct weir_text resource,
                                     const struct weir_json *written, struct weir_arena *arena,
                                     struct weir_error *err)
{
    config->identity_endpoint =
        either(config->identity_endpoint,
               either(variable("AZURE_POD_IDENTITY_AUTHORITY_HOST"), "http://169.254.169.254"));
    enum weir_http_route route = weir_http_route_of(config->identity_endpoint);
    if (route == WEIR_HTTP_UNUSABLE || route == WEIR_HTTP_OPEN)
        return weir_fail_at(
            err, place_of(written, "identityEndpoint"),
            "\"identityEndpoint\" (or AZURE_POD_IDENTITY_AUTHORITY_HOST) must be https://HOST, "
            "or http:// on this machine or a link-local address, with no user or query");
    struct weir_buffer url = {0};
    weir_buffer_add(&url, without_slash(config->identity_endpoint));
    if (strchr(strstr(weir_buffer_string(&url), ":/") + strlen("://"), '/') == NULL)
        weir_buffer_add(&url, WEIR_TEXT("/metadata/identity/oauth2/token"));
    weir_buffer_add(&url, WEIR_TEXT("?api-version=2018-02-01"));
    weir_http_add_field(&url, "resource", resource);
    if (config->client_id != NULL)
        weir_http_add_field(&url, "client_id", weir_text_of(config->client_id));
    config->url = weir_arena_copy(arena, weir_buffer_text(&url)).data;
    config->direct = true;
    weir_buffer_free(&url);
    return WEIR_OK;
}

/* Entra takes a scope and a managed identity its resource. Users may write either. */
static struct weir_text resource_of(const char *scope)
{
    struct weir_text text = weir_text_of(scope);
    size_t size = strlen(whole_resource);
    if (text.size >= size && weir_text_is(weir_text_after(text, text.size - size), whole_resource))
        text.size -= size;
    return text;
}

static enum weir_status check_written(const struct weir_entra_config *config, const struct weir_json *written,
                                      struct weir_error *err)
{
    for (const struct weir_option *option = weir_entra_options; option->name != NULL; option++) {
        const struct weir_json *value = weir_json_get(written, option->name);
        if (value != NULL && value->type == WEIR_JSON_STRING && value->text.size == 0)
            return weir_fail_at(err, value, "\"%s\" is empty", option->name);
    }
    const char *unused = config->client_secret && config->method != WEIR_ENTRA_CLIENT_SECRET ? "clientSecret"
                         : config->token_file && config->method != WEIR_ENTRA_WORKLOAD_IDENTITY ? "tokenFile"
                                                                                                : NULL;
    if (unused != NULL)
        return weir_fail_at(err, place_of(written, unused), "\"%s\" does not go with the method %s", unused,
                            methods[config->method]);
    return WEIR_OK;
}

enum weir_status weir_entra_configure(const struct weir_json *written, const char *scope,
                                      struct weir_arena *arena, const struct weir_entra_config **config,
                                      struct weir_error *err)
{
    struct weir_entra_config *made = weir_arena_array(arena, 1, sizeof *made);
    *config = made;
    TRY(weir_options_parse(weir_entra_options, written, arena, made, err));
    /* With `method: managedIdentity` alone, the system's identity is meant whatever the environment says. */
    if (made->method < 0) {
        made->method = (int)likely_method(made);
        made->client_id = either(made->client_id, variable("AZURE_CLIENT_ID"));
    }
    TRY(check_written(made, written, err));
    struct weir_text resource = resource_of(either(made->scope, scope));
    if (resource.size == 0)
        return weir_fail_at(err, written, "entra needs a \"scope\" here");
    made->scope = weir_arena_format(arena, "%.*s%s", WEIR_TEXT_ARG(resource), whole_resource).data;
    return made->method == WEIR_ENTRA_MANAGED_IDENTITY ? plan_managed(made, resource, written, arena, err)
                                                       : plan_sign_in(made, written, arena, err);
}
