/* The `settings` of Microsoft's stateful pattern samples. Unlike a resource's fields they are strict: names
 * match exactly, and null is an error. */
#include "core/topic.h"
#include "schemas/azure.h"
#include "schemas/document.h"

enum {
    DAY_MS = 86400000
};

/* Every role accepts these, whether it uses them or not. The counts have no upper bound here, and those that
 * would refuse input have no default. */
#define SHARED_SETTINGS                                                                     \
    {"role", WEIR_OPTION_TEXT, .required = true}, {"maxAssets", WEIR_OPTION_INT, .min = 1}, \
        {"maxHistoryPerAsset", WEIR_OPTION_INT, .initial = "256", .min = 1},                \
        {"maxPendingPerAsset", WEIR_OPTION_INT, .min = 1},                                  \
        {"maxCompletedPerAsset", WEIR_OPTION_INT, .min = 1},                                \
        {"maxUpdatesPerAsset", WEIR_OPTION_INT, .initial = "512", .min = 1},                \
        {"maxFutureSkewMs", WEIR_OPTION_INT, .initial = "30000", .min = 1, .max = DAY_MS},  \
        {"pendingTtlMs", WEIR_OPTION_INT, .initial = "60000", .min = 1, .max = DAY_MS},     \
        {"completedTtlMs", WEIR_OPTION_INT, .min = 1, .max = DAY_MS},                       \
        {"maxContextAgeMs", WEIR_OPTION_INT, .min = 1, .max = DAY_MS},                      \
    {                                                                                       \
        "allowedLatenessMs", WEIR_OPTION_INT, .initial = "2000", .max = 60000               \
    }

struct pattern {
    const char *role;
    const struct weir_option *settings, *kinds;
    const char *defaults; /* for a node without `configuration` */
};

static const struct weir_option total_settings[] = {
    SHARED_SETTINGS, WEIR_AZURE_ANY("inputTopics"), WEIR_AZURE_ANY("initialStates"), {0}};

static const struct weir_option total_kinds[] = {
    {"reading", WEIR_OPTION_TEXT, .required = true}, {"reset", WEIR_OPTION_TEXT, .required = true}, {0}};

static const struct pattern running_total = {
    "running-total", total_settings, total_kinds,
    "{\"role\":\"running-total\","
    "\"inputTopics\":{\"reading\":\"factory/total-readings\",\"reset\":\"factory/total-resets\"},"
    "\"initialStates\":[{\"assetId\":\"sensor-1\",\"total\":0,\"stateVersion\":0,\"epoch\":0,"
    "\"lastSequence\":0}]}"};

static enum weir_status check_topics(struct weir_loader *loader, const struct pattern *pattern,
                                     const struct weir_json *settings)
{
    const struct weir_json *topics;
    TRY(weir_azure_require(loader, settings, "inputTopics", WEIR_JSON_OBJECT, &topics));
    TRY(weir_loader_validate(loader, pattern->kinds, topics));
    WEIR_JSON_EACH (topic, topics) {
        const char *fault = topic->type == WEIR_JSON_STRING ? weir_topic_fault(topic->text) : "must be text";
        if (fault != NULL)
            return weir_fail_at(loader->err, topic, "inputTopics.%.*s %s", WEIR_TEXT_ARG(topic->key), fault);
        for (const struct weir_json *earlier = topics->first; earlier != topic; earlier = earlier->next)
            if (weir_text_equal(earlier->text, topic->text))
                return weir_fail_at(loader->err, topic, "inputTopics.%.*s and inputTopics.%.*s must differ",
                                    WEIR_TEXT_ARG(earlier->key), WEIR_TEXT_ARG(topic->key));
    }
    return WEIR_OK;
}

static enum weir_status check_lateness(struct weir_loader *loader, const struct weir_json *settings)
{
    int64_t lateness_ms = 0, pending_ms = 0;
    const struct weir_json *lateness = weir_json_get(settings, "allowedLatenessMs");
    weir_json_signed(lateness, &lateness_ms);
    weir_json_signed(weir_json_get(settings, "pendingTtlMs"), &pending_ms);
    if (lateness_ms >= pending_ms)
        return weir_fail_at(loader->err, lateness,
                            "\"allowedLatenessMs\" (2000 unless given) must be below \"pendingTtlMs\"");
    return WEIR_OK;
}

static enum weir_status read_settings(struct weir_loader *loader, const struct pattern *pattern,
                                      const struct weir_json *configuration,
                                      const struct weir_json **settings)
{
    const struct weir_json *written = weir_json_get(configuration, "settings");
    if (written == NULL) {
        struct weir_json *defaults;
        TRY(weir_document_read_embedded(
            weir_loader_value(loader, WEIR_JSON_STRING, weir_text_of(pattern->defaults), configuration),
            "settings", loader->arena, &defaults, loader->err));
        written = defaults;
    }
    if (written->type != WEIR_JSON_OBJECT)
        return weir_fail_at(loader->err, written, "\"settings\" must hold a JSON object, not %s",
                            weir_json_type_name(written->type));
    const struct weir_json *role = weir_json_get(written, "role");
    if (role != NULL && !weir_text_is(role->text, pattern->role))
        return weir_fail_at(loader->err, role, "\"role\" must be \"%s\" for this artifact, not %s",
                            pattern->role, weir_quoted_value(loader->arena, role));
    TRY(weir_loader_validate(loader, pattern->settings, written));
    WEIR_JSON_EACH (member, written)
        if (member->type == WEIR_JSON_NULL)
            return weir_fail_at(loader->err, member,
                                "\"%.*s\" must not be null; leave it out for the default",
                                WEIR_TEXT_ARG(member->key));
    *settings = weir_loader_normalise(loader, pattern->settings, written, true);
    TRY(check_lateness(loader, *settings));
    return check_topics(loader, pattern, *settings);
}

enum weir_status weir_azure_running_total(struct weir_loader *loader, const struct weir_json *configuration,
                                          struct weir_json *options)
{
    static const char *const same[] = {"initialStates", "maxHistoryPerAsset", "maxUpdatesPerAsset",
                                       "maxAssets", "maxFutureSkewMs"};
    const struct weir_json *settings;
    TRY(read_settings(loader, &running_total, configuration, &settings));
    const struct weir_json *topics = weir_json_get(settings, "inputTopics");
    weir_loader_set(loader, options, "readings", weir_json_get(topics, "reading"));
    weir_loader_set(loader, options, "resets", weir_json_get(topics, "reset"));
    for (size_t i = 0; i < WEIR_COUNT(same); i++)
        weir_loader_set(loader, options, same[i], weir_json_get(settings, same[i]));
    weir_loader_set_text(loader, options, "newAssets", "reject", settings);
    weir_loader_set_text(loader, options, "strictTime", "true", settings);
    const struct weir_json *states = weir_json_get(settings, "initialStates");
    if (states == NULL || states->count == 0)
        weir_loader_warn(loader, settings,
                         "there are no \"initialStates\", so any asset without a stored total is rejected");
    return WEIR_OK;
}
