#include "connectors/mqtt/filters.h"

#include "core/topic.h"

enum {
    FILTERS_MAX = 1000 /* each is compared with every other */
};

/* "$share/GROUP/", or nothing. */
static struct weir_text share_of(struct weir_text filter)
{
    WEIR_ASSERT(filter.data != NULL);
    return (struct weir_text){filter.data, filter.size - weir_filter_unshared(filter).size};
}

static struct weir_text in_mqtt_spelling(const char *filter, struct weir_arena *arena)
{
    struct weir_text text = weir_text_of(filter), azure = WEIR_TEXT("$shared/");
    return weir_text_starts(text, azure) ? weir_arena_format(arena, "$share/%s", filter + azure.size) : text;
}

/* False if `filter` overlaps one that is shared differently, as no single subscription serves both. */
static bool add(struct weir_list *subscriptions, struct weir_text filter, struct weir_arena *arena)
{
    for (size_t i = 0; i < subscriptions->count;) {
        struct weir_text other = weir_text_of(subscriptions->items[i]), share = share_of(filter);
        if (!weir_filters_overlap(filter, other)) {
            i++;
            continue;
        }
        if (!weir_text_equal(share, share_of(other)))
            return false;
        struct weir_text merged = weir_filters_merge(filter, other, arena);
        filter = weir_arena_format(arena, "%.*s%.*s", WEIR_TEXT_ARG(share), WEIR_TEXT_ARG(merged));
        subscriptions->items[i] = subscriptions->items[--subscriptions->count];
        i = 0; /* the wider filter may overlap those already passed */
    }
    subscriptions->items[subscriptions->count++] = filter.data;
    return true;
}

enum weir_status weir_mqtt_filters_plan(struct weir_list filters, const struct weir_json *at,
                                        struct weir_arena *arena, struct weir_list *subscriptions,
                                        struct weir_error *err)
{
    if (filters.count == 0 || filters.count > FILTERS_MAX)
        return weir_fail_at(err, at, "topics must list from 1 to %d filters", FILTERS_MAX);
    *subscriptions = (struct weir_list){weir_arena_array(arena, filters.count, sizeof(const char *)), 0};
    for (size_t i = 0; i < filters.count; i++) {
        const char *fault = weir_filter_fault(weir_text_of(filters.items[i]));
        if (fault != NULL)
            return weir_fail_at(err, at, "topics: filter %zu %s", i + 1, fault);
        if (!add(subscriptions, in_mqtt_spelling(filters.items[i], arena), arena))
            return weir_fail_at(err, at,
                                "topics: filter %zu overlaps one that is not shared in the same group, so a "
                                "message could arrive twice",
                                i + 1);
    }
    return WEIR_OK;
}

static bool any_matches(struct weir_list filters, struct weir_text topic)
{
    for (size_t i = 0; i < filters.count; i++)
        if (weir_filter_matches(weir_text_of(filters.items[i]), topic))
            return true;
    return false;
}

bool weir_mqtt_filters_exclude(struct weir_list filters, struct weir_list subscriptions,
                               struct weir_text topic)
{
    return subscriptions.count < filters.count && !any_matches(filters, topic) &&
           any_matches(subscriptions, topic);
}
