/* The checks that need no state: a message's size, shape and topic. */
#include "core/patterns/watch.h"

enum field {
    KIND,
    ASSET_ID,
    MESSAGE_ID,
    SEQUENCE,
    VALUE,
    SAMPLED_AT,
    FIELD_COUNT,
};

static const struct weir_text names[] = {WEIR_MEMBER_NAME("kind"),      WEIR_MEMBER_NAME("assetId"),
                                         WEIR_MEMBER_NAME("messageId"), WEIR_MEMBER_NAME("sequence"),
                                         WEIR_MEMBER_NAME("value"),     WEIR_MEMBER_NAME("sampledAt"),
                                         WEIR_READING_RESERVED_NAMES};

static const struct {
    struct weir_text name;
    const char *choices; /* of a role whose last kind this is */
} kinds[WEIR_WATCH_KIND_COUNT] = {
    {WEIR_MEMBER_NAME("reading"), "\"reading\""},
    {WEIR_MEMBER_NAME("tick"), "\"reading\" or \"tick\""},
    {WEIR_MEMBER_NAME("register"), "\"reading\", \"tick\" or \"register\""},
};

static bool read_kind(const struct weir_members *members, struct weir_text topic,
                      struct weir_watch_input *input)
{
    const struct weir_watch_config *config = members->step->config;
    enum weir_watch_kind last = config->role->last_kind;
    input->kind_member = members->found[KIND];
    struct weir_text kind = weir_json_string(input->kind_member);
    while (input->kind <= last && !weir_text_equal(kind, kinds[input->kind].name))
        input->kind++;
    if (!weir_members_require(members, KIND, input->kind <= last, kinds[last].choices))
        return false;
    const struct weir_kind_topic *bound = &config->topics[input->kind];
    return bound->filter.size == 0 || weir_kind_topic_admits(members->step, bound, kind, topic);
}

bool weir_watch_read(struct weir_step *step, struct weir_item *item, struct weir_watch_input *input)
{
    const struct weir_watch_config *config = step->config;
    const struct weir_json *payload = weir_pattern_payload(step, item), *found[FIELD_COUNT] = {0};
    if (payload == NULL)
        return false;
    struct weir_members members =
        weir_members_find(step, payload, names, WEIR_COUNT(names), found, FIELD_COUNT);
    *input = (struct weir_watch_input){.sampled_ms = -1};
    if (!read_kind(&members, item->message.topic, input) ||
        !weir_members_identifier(&members, ASSET_ID, &input->asset_id))
        return false;
    if (found[SAMPLED_AT] != NULL &&
        !weir_members_sample_time(&members, SAMPLED_AT, config->future_skew_ms, &input->sampled_ms))
        return false;
    if (!weir_members_none_reserved(&members))
        return false;
    return input->kind != WEIR_WATCH_READING ||
           (weir_members_identifier(&members, MESSAGE_ID, &input->message_id) &&
            weir_members_unsigned(&members, SEQUENCE, &input->sequence) &&
            weir_members_number(&members, VALUE, &input->value));
}
