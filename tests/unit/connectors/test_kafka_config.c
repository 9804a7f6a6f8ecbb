/* The settings that options give. Nothing here connects. */
#include "connectors/kafka/client.h"
#include "schemas/document.h"
#include "tests/unit/unit.h"

#define SECRET "hunter2"
#define STRING \
    "Endpoint=sb://plant.servicebus.windows.net/;SharedAccessKeyName=send;SharedAccessKey=" SECRET "="
#define TO(options) &kafka_sink, "{brokers: b, topic: t, " options "}"
#define FROM(options) &kafka_source, "{brokers: b, topics: t, " options "}"
#define HUB(rest, options) &hub_sink, "{connectionString: \"" STRING rest "\", " options "}"
#define COMPONENT(table, checker)                                                               \
    {                                                                                           \
        .options = (table), .config_size = sizeof(struct weir_kafka_config), .check = (checker) \
    }

static const struct weir_component kafka_sink = COMPONENT(weir_kafka_sink_options, weir_kafka_check_sink),
                                   kafka_source =
                                       COMPONENT(weir_kafka_source_options, weir_kafka_check_source),
                                   hub_sink =
                                       COMPONENT(weir_event_hubs_sink_options, weir_event_hubs_check_sink),
                                   hub_source = COMPONENT(weir_event_hubs_source_options,
                                                          weir_event_hubs_check_source);

struct row {
    const struct weir_component *type;
    const char *options, *expected;
};

/* NAME=VALUE, as librdkafka itself reports them. */
static const struct row accepted[] = {
    {TO(""), "bootstrap.servers=b:9092 security.protocol=plaintext enable.idempotence=true acks=-1 "
             "partitioner=murmur2_random message.timeout.ms=0 queue.buffering.max.kbytes=8192"},
    {FROM(""), "enable.auto.commit=false enable.auto.offset.store=false auto.offset.reset=smallest "
               "isolation.level=read_committed queued.max.messages.kbytes=8192 enable.idempotence=false"},
    {&kafka_sink, "{brokers: ['a:1, b', '[::1]:2,'], topic: 'x.${payload.a/b}'}",
     "bootstrap.servers=a:1,b:9092,[::1]:2"},
    {TO("acks: 1"), "acks=1 enable.idempotence=false max.in.flight=1"},
    {TO("properties: {enable.idempotence: false}"), "acks=-1 enable.idempotence=false max.in.flight=1"},
    {TO("compression: LZ4, linger: 1s, batchMessages: 7, batchBytes: 2KiB"),
     "compression.codec=lz4 linger.ms=1000 batch.num.messages=7 batch.size=2048"},
    {TO("tls: true"), "security.protocol=ssl ssl.endpoint.identification.algorithm=https "
                      "enable.ssl.certificate.verification=true"},
    {TO("username: u, password: p"), "security.protocol=sasl_ssl sasl.mechanism=PLAIN sasl.password=p"},
    {TO("username: u, password: p, tls: false, mechanism: scram-sha-512"),
     "security.protocol=sasl_plaintext sasl.mechanism=SCRAM-SHA-512"},
    {TO("properties: {linger.ms: 9, client.id: mine, message.timeout.ms: 0}"), "linger.ms=9 client.id=mine"},
    {HUB(";EntityPath=h", ""),
     "bootstrap.servers=plant.servicebus.windows.net:9093 security.protocol=sasl_ssl sasl.mechanism=PLAIN "
     "sasl.username=$ConnectionString sasl.password=" STRING ";EntityPath=h socket.keepalive.enable=true "
     "metadata.max.age.ms=180000 request.timeout.ms=60000 message.max.bytes=1000000 enable.idempotence=true"},
    {HUB("\\r\\n", "hub: h, brokers: 'b:1'"),
     "bootstrap.servers=b:1 security.protocol=sasl_ssl sasl.password=" STRING},
    {&hub_source, "{connectionString: '" STRING "', hub: h}", "session.timeout.ms=30000"},
    {&hub_source,
     "{hub: h, connectionString: 'endpoint=sb://localhost:5672; sharedaccesskeyname=a; sharedaccesskey=b; "
     "UseDevelopmentEmulator=True;'}",
     "bootstrap.servers=localhost:9092 security.protocol=sasl_plaintext"},
    {&hub_sink, "{namespace: plant, hub: h, entra: {identityEndpoint: 'http://127.0.0.1:1'}}",
     "bootstrap.servers=plant.servicebus.windows.net:9093 security.protocol=sasl_ssl "
     "sasl.mechanism=OAUTHBEARER"},
    {&kafka_sink, "{brokers: plant.servicebus.windows.net, topic: t}",
     "bootstrap.servers=plant.servicebus.windows.net:9093 message.max.bytes=1000000"},
};

static const struct row refused[] = {
    {&kafka_sink, "{brokers: 'u:" SECRET "@b', topic: t}", "1:2: a broker must be HOST or HOST:PORT"},
    {&kafka_sink, "{brokers: 'SSL://b', topic: t}", "without a scheme"},
    {&kafka_sink, "{brokers: 'b:65536', topic: t}", "port from 1"},
    {&kafka_sink, "{brokers: ' , ', topic: t}", "names no broker"},
    {&kafka_sink, "{brokers: b, topic: 'a/${eventId}'}", "1:14: a Kafka topic may hold only"},
    {&kafka_source, "{brokers: b, topics: [a, ..]}", "1:26: a Kafka topic must not be"},
    {FROM("group: ''"), "group must be"},
    {TO("partitioning: property"), "needs keyProperty"},
    {TO("partitioning: spread, keyProperty: p"), "keyProperty is for"},
    {TO("partitioning: spread, key: k"), "key is for"},
    {TO("password: " SECRET), "needs a username"},
    {TO("username: u"), "needs a password"},
    {TO("mechanism: plain"), "needs username and password"},
    {TO("tls: false, caFile: c"), "caFile is for TLS"},
    {TO("caFile: absent"), "caFile cannot be read"},
    {TO("properties: [a]"), "form {name: value}"},
    {TO("properties: {lingr.ms: " SECRET "}"), "1:37: librdkafka has no property \"lingr.ms\""},
    {TO("properties: {linger.ms: " SECRET "}"), "for \"linger.ms\""},
    {TO("properties: {sasl.password: a," SECRET "}"), "value in quotes"},
    {TO("properties: {security.protocol: sasl_ssl, sasl.mechanism: " SECRET "}"), "mechanism: *******"},
    {TO("properties: {max.in.flight: 9}"), "must be set <= 5"},
    {TO("acks: 1, properties: {max.in.flight: 2}"), "could change order"},
    {TO("properties: {topic.message.timeout.ms: 5000}"), "retries for ever"},
    {TO("properties: {transactional.id: " SECRET "}"), "\"transactional.id\" cannot be changed"},
    {FROM("properties: {enable.auto.commit: true}"), "only once its record is durable"},
    {HUB("", ""), "has no EntityPath"},
    {HUB(";EntityPath=a", "hub: b"), "for another hub"},
    {HUB(";EntityPath=a/" SECRET, ""), "the hub's name may hold only"},
    {HUB(";SharedAccessSignature=SharedAccessSignature sig=" SECRET, "hub: h"), "signed token"},
    {HUB("", "hub: h, namespace: n"), "not both"},
    {HUB("", "hub: h, compression: lz4"), "none, gzip"},
    {&kafka_sink, "{brokers: a.servicebus.windows.net, topic: t, compression: lz4}", "but gzip"},
    {&hub_sink, "{connectionString: " SECRET "}", "needs Endpoint="},
    {&hub_sink, "{connectionString: 'Endpoint=sb://a/;SharedAccessKeyName=n'}", "no SharedAccessKey"},
    {&hub_sink, "{connectionString: 'HostName=a;SharedAccessKey=" SECRET "'}", "IoT hub"},
    {&hub_sink, "{namespace: n, hub: h}", "a namespace and entra"},
};

static enum weir_status configure(const struct row *row, struct weir_arena *arena, void **config,
                                  struct weir_error *err)
{
    struct weir_json *documents;
    TRY(weir_document_read("f.yaml", weir_text_of(row->options), arena, &documents, err));
    return weir_component_configure(row->type, documents->first, arena, config, err);
}

static void options_become_settings(void **state)
{
    (void)state;
    struct weir_arena arena = {0};
    for (const struct row *row = accepted; row < accepted + WEIR_COUNT(accepted); row++) {
        struct weir_error err;
        void *config = NULL;
        if (configure(row, &arena, &config, &err) != WEIR_OK)
            fail_msg("%s: %s", row->options, err.message);
        bool is_sink = row->type == &kafka_sink || row->type == &hub_sink;
        rd_kafka_conf_t *settings =
            weir_kafka_client_settings(config, is_sink ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER);
        char *rest = (char *)weir_arena_copy(&arena, weir_text_of(row->expected)).data;
        while (rest != NULL) {
            char *wanted = strsep(&rest, " "), *name = strsep(&wanted, "="), value[256] = "";
            rd_kafka_conf_get(settings, name, value, &(size_t){sizeof value});
            if (!weir_text_is(weir_text_of(wanted), value))
                fail_msg("%s: %s is %s", row->options, name, value);
        }
        rd_kafka_conf_destroy(settings);
    }
    weir_arena_free(&arena);
}

static void mistakes_are_named_with_their_place_and_no_secret(void **state)
{
    (void)state;
    struct weir_arena arena = {0};
    for (const struct row *row = refused; row < refused + WEIR_COUNT(refused); row++) {
        struct weir_error err = {0};
        void *config;
        if (configure(row, &arena, &config, &err) != WEIR_CONFIG || !strstr(err.message, "f.yaml:1:") ||
            !strstr(err.message, row->expected) || strstr(err.message, SECRET))
            fail_msg("%s: %s", row->options, err.message);
    }
    weir_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_become_settings),
        cmocka_unit_test(mistakes_are_named_with_their_place_and_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
