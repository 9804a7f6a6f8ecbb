/* Kafka's options, so that a flow that names it can be tested, and run with --input and --output. */
#include "connectors/kafka/kafka.h"

struct config {
    struct weir_list brokers, topics;
    const char *group, *topic, *key;
};

#define AT(member) offsetof(struct config, member)

static const struct weir_option source_options[] = {
    {"brokers", WEIR_OPTION_LIST, AT(brokers), .required = true, .help = "Brokers, each as `HOST:PORT`."},
    {"topics", WEIR_OPTION_LIST, AT(topics), .required = true, .routing = true,
     .help = "The topics to read."},
    {"group", WEIR_OPTION_TEXT, AT(group), .help = "The consumer group."},
    {0}};

static enum weir_status refuse(void *config, const struct weir_json *written, struct weir_arena *arena,
                               struct weir_error *err)
{
    (void)config, (void)arena;
    return weir_fail_at(err, written, "weir cannot connect to Kafka yet; --input and --output can stand in");
}

const struct weir_source_type weir_source_kafka = {
    .component = {.name = "kafka",
                  .summary =
                      "Loads only where `--input` or a test replaces it: weir cannot connect to Kafka yet.",
                  .options = source_options,
                  .config_size = sizeof(struct config),
                  .check = refuse},
};
