/* No message quotes a connection string or a url, since either may hold a key. */
#include "connectors/service_bus/config.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define AT(member) offsetof(struct weir_bus_config, member)
#define BLANKS " \t\r\n"

const struct weir_option weir_bus_options[] = {
    {"connectionString", WEIR_OPTION_TEXT, AT(connection_string), .secret = true,
     .help = "Of the namespace, queue or topic, with the Listen right."},
    {"queue", WEIR_OPTION_TEXT, AT(queue), .routing = true,
     .help = "The queue to read. By default, the connection string's `EntityPath`."},
    {"topic", WEIR_OPTION_TEXT, AT(topic), .routing = true, .help = "The topic to read, instead of a queue."},
    {"subscription", WEIR_OPTION_TEXT, AT(subscription), .help = "That topic's subscription."},
    {"url", WEIR_OPTION_TEXT, AT(url), .secret = true,
     .help = "Instead of a connection string: `amqps://HOST[:PORT]`, or `amqp://HOST[:PORT]` without TLS."},
    {"address", WEIR_OPTION_TEXT, AT(address),
     .help = "Instead of a queue or topic: the address as the broker spells it."},
    {"username", WEIR_OPTION_TEXT, AT(username), .help = "With `url`, the user to log in as."},
    {"password", WEIR_OPTION_TEXT, AT(password), .secret = true, .help = "That user's password."},
    {"caFile", WEIR_OPTION_PATH, AT(ca_file), .help = "PEM certificates to trust besides the system's."},
    {"maxInflight", WEIR_OPTION_INT, AT(inflight_max), .initial = "500", .min = 1,
     .max = WEIR_BUS_INFLIGHT_MAX, .help = "How many messages may be locked for weir at once."},
    WEIR_FORMAT_OPTIONS(AT(format), true),
    {0}};

static char *copy(struct weir_arena *arena, const char *text, size_t size)
{
    char *result = weir_arena_array(arena, size + 1, 1);
    return memcpy(result, text, size);
}

static char *trimmed(struct weir_arena *arena, const char *text, size_t size)
{
    while (size > 0 && strchr(BLANKS, text[size - 1]) != NULL)
        size--;
    size_t skipped = size ? strspn(text, BLANKS) : 0;
    return copy(arena, text + skipped, size - skipped);
}

static bool skip(const char **text, const char *prefix)
{
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

/* Reads HOST[:PORT][/]. */
static enum weir_status read_authority(struct weir_bus_config *config, const char *text, const char *what,
                                       const struct weir_json *at, struct weir_arena *arena,
                                       struct weir_error *err)
{
    bool bracketed = skip(&text, "[");
    size_t size = bracketed
                      ? strcspn(text, "]")
                      : strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_");
    char *host = copy(arena, text, size);
    for (size_t i = 0; i < size; i++)
        host[i] = (char)tolower((unsigned char)host[i]);
    text += size;
    struct in6_addr address;
    if (size == 0 || (bracketed && (!skip(&text, "]") || inet_pton(AF_INET6, host, &address) != 1)))
        return weir_fail_at(err, at, "%s needs a host name or address; an IPv6 address goes in brackets",
                            what);
    long port = config->tls ? 5671 : 5672;
    if (skip(&text, ":")) {
        size_t digits = strspn(text, "0123456789");
        port = digits > 0 ? strtol(text, NULL, 10) : 0;
        text += digits;
    }
    if (port < 1 || port > UINT16_MAX)
        return weir_fail_at(err, at, "%s needs a port from 1 to 65535", what);
    if (*text != '\0' && strcmp(text, "/") != 0)
        return weir_fail_at(err, at, "%s must end after the host and port", what);
    config->host = host;
    config->port = (int)port;
    const char *form = bracketed ? "the broker at [%s]:%ld" : "the broker at %s:%ld";
    config->broker = at->concealed ? "the broker" : weir_arena_format(arena, form, host, port).data;
    return WEIR_OK;
}

/* The value of a connection string's last pair of that name; NULL if it is absent or empty. */
static const char *find_pair(const char *text, const char *name, struct weir_arena *arena)
{
    const char *value = NULL;
    while (*(text += strspn(text, ";" BLANKS)) != '\0') {
        const char *end = text + strcspn(text, ";");
        if (skip(&text, name) && (text += strspn(text, BLANKS), skip(&text, "=")))
            value = trimmed(arena, text, (size_t)(end - text));
        text = end;
    }
    return value != NULL && *value != '\0' ? value : NULL;
}

static enum weir_status read_connection_string(struct weir_bus_config *config, const struct weir_json *at,
                                               struct weir_arena *arena, const char **entity,
                                               struct weir_error *err)
{
    const char *text = config->connection_string;
    skip(&text, "\xEF\xBB\xBF");
    if (config->username != NULL || config->password != NULL)
        return weir_fail_at(err, at, "username and password go with url; connectionString has its own key");
    const char *endpoint = find_pair(text, "Endpoint", arena);
    if (endpoint == NULL || !skip(&endpoint, "sb://"))
        return weir_fail_at(err, at, "connectionString needs Endpoint=sb://HOST/");
    config->username = find_pair(text, "SharedAccessKeyName", arena);
    config->password = find_pair(text, "SharedAccessKey", arena);
    if (config->username == NULL || config->password == NULL)
        return weir_fail_at(err, at, "connectionString needs SharedAccessKeyName and SharedAccessKey%s",
                            find_pair(text, "SharedAccessSignature", arena)
                                ? "; a SharedAccessSignature cannot be used"
                                : "");
    config->tls = !weir_text_is_like(weir_text_of(find_pair(text, "UseDevelopmentEmulator", arena)), "true");
    *entity = find_pair(text, "EntityPath", arena);
    return read_authority(config, endpoint, "connectionString's Endpoint", at, arena, err);
}

static const char *unescaped(struct weir_arena *arena, const char *text, const char *end)
{
    char *result = copy(arena, text, (size_t)(end - text)), *out = result;
    for (const char *in = result; *in != '\0'; in++, out++) {
        bool escape = *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = (char)(escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
        in += escape ? 2 : 0;
    }
    *out = '\0';
    return result;
}

static enum weir_status read_url(struct weir_bus_config *config, const struct weir_json *at,
                                 struct weir_arena *arena, struct weir_error *err)
{
    const char *text = trimmed(arena, config->url, strlen(config->url));
    config->tls = skip(&text, "amqps://");
    if (!config->tls && !skip(&text, "amqp://"))
        return weir_fail_at(err, at, "url must start with amqps://, or with amqp:// for no TLS");
    const char *end = strrchr(text, '@');
    if (end != NULL) {
        const char *colon = memchr(text, ':', (size_t)(end - text));
        if (config->username != NULL || (colon != NULL && config->password != NULL))
            return weir_fail_at(err, at, "give the user and password in url or as options, not both");
        config->username = unescaped(arena, text, colon ? colon : end);
        config->password = colon ? unescaped(arena, colon + 1, end) : config->password;
        text = end + 1;
    }
    if ((config->username == NULL) != (config->password == NULL))
        return weir_fail_at(err, at, "username and password go together");
    return read_authority(config, text, "url", at, arena, err);
}

/* `entity` is the connection string's EntityPath, or NULL. */
static enum weir_status choose_address(struct weir_bus_config *config, const char *entity,
                                       const struct weir_json *at, struct weir_arena *arena,
                                       struct weir_error *err)
{
    if ((config->queue != NULL) + (config->topic || config->subscription) + (config->address != NULL) > 1)
        return weir_fail_at(err, at, "set only one of queue, topic with subscription, and address");
    if (config->topic != NULL && config->subscription == NULL)
        return weir_fail_at(err, at, "topic needs a subscription");
    const char *named = config->queue ? config->queue : config->topic;
    const char *within = named;
    if (named != NULL && entity != NULL && (!skip(&within, entity) || (*within != '\0' && *within != '/')))
        return weir_fail_at(err, at, "connectionString's EntityPath names another queue or topic");
    const char *name = config->address ? config->address : named ? named : entity;
    if (name == NULL)
        return weir_fail_at(err, at, "set queue, or topic and subscription, or address");
    if (*name == '\0' || (config->subscription != NULL && *config->subscription == '\0'))
        return weir_fail_at(err, at, "a queue, topic, subscription or address must not be empty");
    config->message_topic = name;
    config->address = config->subscription
                          ? weir_arena_format(arena, "%s/subscriptions/%s", name, config->subscription).data
                          : name;
    if (!weir_text_is_printable(weir_text_of(config->address)))
        return weir_fail_at(err, at,
                            "a queue, topic, subscription or address must have no control character");
    return WEIR_OK;
}

enum weir_status weir_bus_check(void *config, const struct weir_json *written, struct weir_arena *arena,
                                struct weir_error *err)
{
    struct weir_bus_config *bus = config;
    const char *entity = NULL;
    if ((bus->connection_string == NULL) == (bus->url == NULL))
        return weir_fail_at(err, written, "set either connectionString or url");
    if (bus->url != NULL)
        TRY(read_url(bus, weir_json_get(written, "url"), arena, err));
    else
        TRY(read_connection_string(bus, weir_json_get(written, "connectionString"), arena, &entity, err));
    TRY(choose_address(bus, entity, written, arena, err));
    const struct weir_json *ca = weir_json_get(written, "caFile");
    if (bus->ca_file != NULL && !bus->tls)
        return weir_fail_at(err, ca, "caFile is set, but this connection has no TLS");
    if (bus->ca_file != NULL && access(bus->ca_file, R_OK) != 0)
        return weir_fail_at(err, ca, "cannot read caFile: %s", strerror(errno));
    return weir_format_check(&bus->format, written, arena, err);
}
