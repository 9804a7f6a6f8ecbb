/* librdkafka's settings: weir's defaults, and what `properties` may change. */
#include "connectors/kafka/client.h"
#include "connectors/kafka/config_parts.h"

static const struct weir_kafka_setting defaults[] = {
    {"client.id", "weir", .scope = WEIR_KAFKA_BOTH},
    {"socket.keepalive.enable", "true", .scope = WEIR_KAFKA_BOTH},
    {"socket.nagle.disable", "true", .scope = WEIR_KAFKA_BOTH},
    {"ssl.endpoint.identification.algorithm", "https", .scope = WEIR_KAFKA_BOTH},
    {"message.max.bytes", "1048588", .scope = WEIR_KAFKA_BOTH}, /* a broker's default */
    {"partitioner", "murmur2_random", .scope = WEIR_KAFKA_PRODUCER},
    {"message.timeout.ms", "0", .scope = WEIR_KAFKA_PRODUCER},
    {"queue.buffering.max.kbytes", "8192", .scope = WEIR_KAFKA_PRODUCER},
    {"queue.buffering.max.messages", "50000", .scope = WEIR_KAFKA_PRODUCER},
    {"enable.auto.commit", "false", .scope = WEIR_KAFKA_CONSUMER},
    {"enable.auto.offset.store", "false", .scope = WEIR_KAFKA_CONSUMER},
    {"auto.offset.reset", "earliest", .scope = WEIR_KAFKA_CONSUMER},
    {"isolation.level", "read_committed", .scope = WEIR_KAFKA_CONSUMER},
    {"queued.max.messages.kbytes", "8192", .scope = WEIR_KAFKA_CONSUMER},
};

/* Azure drops a connection that is idle for 240 s, or that carries a request of over 1,046,528 bytes. */
static const struct weir_kafka_setting event_hubs_defaults[] = {
    {"metadata.max.age.ms", "180000", .scope = WEIR_KAFKA_BOTH},
    {"topic.metadata.refresh.interval.ms", "60000", .scope = WEIR_KAFKA_BOTH},
    {"message.max.bytes", "1000000", .scope = WEIR_KAFKA_BOTH},
    {"request.timeout.ms", "60000", .scope = WEIR_KAFKA_PRODUCER},
    {"session.timeout.ms", "30000", .scope = WEIR_KAFKA_CONSUMER},
};

static const char commits[] = "weir commits an offset only once its record is durable";
static const char retries[] = "weir retries for ever, so that an outage loses nothing";

static const struct {
    const char *name;
    const char *harmless; /* the one value that it may have, or NULL */
    const char *why;
} reserved[] = {
    {"enable.auto.commit", "false", commits},
    {"auto.commit.enable", "false", commits},
    {"enable.auto.offset.store", "false", commits},
    {"offset.store.method", "broker", commits},
    {"message.timeout.ms", "0", retries},
    {"delivery.timeout.ms", "0", retries},
    {"retries", "2147483647", retries},
    {"message.send.max.retries", "2147483647", retries},
    {"transactional.id", NULL, "weir uses no transactions"},
    {"delivery.report.only.error", "false", "weir needs a report of every delivery"},
    {"queuing.strategy", "fifo", "weir keeps records in order"},
    {"enable.partition.eof", NULL, "weir sets it as it needs"},
    {"plugin.library.paths", NULL, "weir loads no plug-ins"},
    {"acks", "all", "use the option acks"},
    {"request.required.acks", "all", "use the option acks"},
    {"group.id", NULL, "use the option group"},
};

void weir_kafka_add_setting(struct weir_kafka_config *config, struct weir_kafka_setting setting,
                            struct weir_arena *arena)
{
    config->settings = weir_arena_push(arena, config->settings, config->setting_count, sizeof setting);
    config->settings[config->setting_count++] = setting;
}

const char *weir_kafka_setting(const struct weir_kafka_config *config, const char *name)
{
    for (size_t i = config->setting_count; i-- > 0;)
        if (strcmp(config->settings[i].name, name) == 0)
            return config->settings[i].value;
    return NULL;
}

void weir_kafka_add_defaults(struct weir_kafka_config *config, struct weir_arena *arena)
{
    for (size_t i = 0; i < WEIR_COUNT(defaults); i++)
        weir_kafka_add_setting(config, defaults[i], arena);
    for (size_t i = 0; config->is_event_hubs && i < WEIR_COUNT(event_hubs_defaults); i++)
        weir_kafka_add_setting(config, event_hubs_defaults[i], arena);
}

static enum weir_status read_property(const struct weir_json *member, rd_kafka_conf_t *trial,
                                      struct weir_kafka_setting *setting, struct weir_arena *arena,
                                      struct weir_error *err)
{
    /* YAML turns the end of `{sasl.password: a,bc}` into a key without a value, so that is not quoted. */
    const char *name = weir_arena_copy(arena, member->key).data;
    if (member->type == WEIR_JSON_NULL || member->key.size > 80 ||
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._") != member->key.size)
        return weir_fail_at(err, member, "write each property as NAME: VALUE, with the value in quotes");
    const struct weir_option row[] = {{name, WEIR_OPTION_TEXT, .secret = true}, {0}};
    struct weir_json *alone = weir_json_new(arena, WEIR_JSON_OBJECT, WEIR_TEXT(""));
    weir_json_append(arena, alone, member->key, member);
    *setting = (struct weir_kafka_setting){name, .concealed = true};
    TRY(weir_options_parse(row, alone, arena, &setting->value, err));

    /* The library takes the settings of topics after this prefix too. */
    const char *bare = weir_text_starts(member->key, WEIR_TEXT("topic.")) ? name + strlen("topic.") : name;
    for (size_t i = 0; i < WEIR_COUNT(reserved); i++)
        if (strcmp(bare, reserved[i].name) == 0 &&
            !(reserved[i].harmless && weir_text_is_like(weir_text_of(setting->value), reserved[i].harmless)))
            return weir_fail_at(err, member, "the property \"%s\" cannot be changed: %s", name,
                                reserved[i].why);
    char unused[512]; /* it quotes the value */
    switch (rd_kafka_conf_set(trial, name, setting->value, unused, sizeof unused)) {
    case RD_KAFKA_CONF_OK:
        return WEIR_OK;
    case RD_KAFKA_CONF_UNKNOWN:
        return weir_fail_at(err, member, "librdkafka has no property \"%s\"", name);
    default:
        return weir_fail_at(err, member, "librdkafka %s does not take this value, or any, for \"%s\"",
                            rd_kafka_version_str(), name);
    }
}

static enum weir_status read_properties(struct weir_kafka_config *config, rd_kafka_conf_t *trial,
                                        struct weir_arena *arena, struct weir_error *err)
{
    const struct weir_json *properties = config->written.properties;
    if (properties->type != WEIR_JSON_OBJECT)
        return weir_fail_at(err, properties, "properties must have the form {name: value}");
    WEIR_JSON_EACH (member, properties) {
        struct weir_kafka_setting setting;
        TRY(read_property(member, trial, &setting, arena, err));
        weir_kafka_add_setting(config, setting, arena);
        if (strcmp(setting.name, "bootstrap.servers") == 0 ||
            strcmp(setting.name, "metadata.broker.list") == 0)
            config->cluster = config->is_event_hubs ? "Event Hubs" : "the cluster";
    }
    return WEIR_OK;
}

/* Without idempotence, a retry overtakes nothing only if nothing else is in flight. */
static enum weir_status keep_order(struct weir_kafka_config *config, struct weir_arena *arena,
                                   struct weir_error *err)
{
    static const char *const names[] = {"max.in.flight", "max.in.flight.requests.per.connection"};
    const char *idempotent = weir_kafka_setting(config, "enable.idempotence");
    if (strchr("tT1", idempotent[0]) != NULL)
        return WEIR_OK;
    for (size_t i = 0; i < WEIR_COUNT(names); i++) {
        const char *value = weir_kafka_setting(config, names[i]);
        if (value != NULL && strcmp(value, "1") != 0)
            return weir_fail_at(err, weir_json_get(config->written.properties, names[i]),
                                "without idempotence \"%s\" must be 1, or records could change order",
                                names[i]);
    }
    weir_kafka_add_setting(config, (struct weir_kafka_setting){names[0], "1", .scope = WEIR_KAFKA_PRODUCER},
                           arena);
    return WEIR_OK;
}

/* The library compares settings with each other only as it makes a handle. This one knows no broker. */
static enum weir_status try_together(const struct weir_kafka_config *config, rd_kafka_type_t type,
                                     struct weir_error *err)
{
    rd_kafka_conf_t *settings = weir_kafka_client_settings(config, type);
    rd_kafka_conf_set(settings, "bootstrap.servers", "", NULL, 0);
    rd_kafka_conf_set(settings, "sasl.kerberos.min.time.before.relogin", "0", NULL, 0);
    struct weir_kafka_client client;
    enum weir_status status = weir_kafka_client_open(&client, config, NULL, type, settings, NULL, err);
    weir_kafka_client_close(&client);
    return status == WEIR_OK ? WEIR_OK : weir_fail_at(err, config->written.properties, "%s", err->message);
}

enum weir_status weir_kafka_add_properties(struct weir_kafka_config *config, bool is_sink,
                                           struct weir_arena *arena, struct weir_error *err)
{
    if (config->written.properties != NULL) {
        rd_kafka_conf_t *trial = rd_kafka_conf_new();
        enum weir_status status = read_properties(config, trial, arena, err);
        rd_kafka_conf_destroy(trial);
        TRY(status);
    }
    if (is_sink)
        TRY(keep_order(config, arena, err));
    if (config->written.properties == NULL)
        return WEIR_OK;
    return try_together(config, is_sink ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, err);
}
