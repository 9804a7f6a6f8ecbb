#include "core/patterns/common.h"

#include <inttypes.h>

const struct weir_json *weir_pattern_payload(struct weir_step *step, struct weir_item *item)
{
    if (item->message.payload.size > WEIR_PATTERN_BYTES_MAX) {
        weir_step_reject(step, "invalid", "the payload is too large: %zu bytes, and the limit is %d",
                         item->message.payload.size, WEIR_PATTERN_BYTES_MAX);
        return NULL;
    }
    const struct weir_json *payload = weir_step_json(step, item);
    if (payload == NULL || payload->type == WEIR_JSON_OBJECT)
        return payload;
    weir_step_reject(step, "invalid", "the payload must be a JSON object, not %s",
                     weir_json_type_name(payload->type));
    return NULL;
}

void weir_members_refuse(const struct weir_members *members, unsigned field, const char *form)
{
    struct weir_step *step = members->step;
    const char *name = members->names[field].data;
    if (weir_members_is_repeated(members, field))
        weir_step_reject(step, "invalid", "\"%s\" is given more than once, which is ambiguous", name);
    else if (members->found[field] == NULL)
        weir_step_reject(step, "invalid", "\"%s\" is missing; it must be %s", name, form);
    else
        weir_step_reject(step, "invalid", "\"%s\" must be %s", name, form);
}

bool weir_members_time(const struct weir_members *members, unsigned field, int64_t *ms)
{
    struct weir_timestamp time = {0};
    bool is_time = weir_is_time(weir_json_string(members->found[field]), &time);
    *ms = time.ms;
    return weir_members_require(members, field, is_time, WEIR_TIME_FORM) &&
           weir_members_require(members, field, !time.finer_than_ms, "no finer than a millisecond");
}

bool weir_members_sample_time(const struct weir_members *members, unsigned field, int64_t future_skew_ms,
                              int64_t *ms)
{
    const struct weir_record *record = members->step->record;
    if (!weir_members_time(members, field, ms) ||
        !weir_members_require(members, field, *ms >= 0, "in 1970 or later"))
        return false;
    if (record->clock_behind || *ms - future_skew_ms <= record->wall_ms)
        return true;
    weir_step_reject(members->step, "invalid",
                     "\"%s\" %.*s is in the future by more than maxFutureSkewMs (%" PRId64
                     "); check the device's clock",
                     members->names[field].data, WEIR_TEXT_ARG(members->found[field]->text), future_skew_ms);
    return false;
}

static bool is_one_line(struct weir_text source)
{
    return source.size > 0 && memchr(source.data, '\n', source.size) == NULL &&
           memchr(source.data, '\r', source.size) == NULL;
}

static void write_key(struct weir_buffer *out, struct weir_text key)
{
    if (out->data[out->size - 1] != '{')
        weir_buffer_add_char(out, ',');
    weir_json_write_string(out, key);
    weir_buffer_add_char(out, ':');
}

void weir_pattern_write_member(struct weir_buffer *out, const struct weir_json *member)
{
    write_key(out, member->key);
    if (is_one_line(member->source))
        weir_buffer_add(out, member->source);
    else
        weir_json_write(out, member);
}

void weir_pattern_write_open(struct weir_buffer *out, const struct weir_json *payload,
                             const struct weir_json *member, struct weir_text value)
{
    struct weir_text source = payload->source;
    if (member != NULL && value.size > 0 && is_one_line(source)) {
        size_t before = (size_t)(member->source.data - source.data), after = before + member->source.size;
        weir_buffer_add(out, (struct weir_text){source.data, before});
        weir_buffer_add(out, value);
        weir_buffer_add(out, (struct weir_text){source.data + after, source.size - after - 1});
        return;
    }
    weir_buffer_add_char(out, '{');
    WEIR_JSON_EACH (each, payload) {
        if (each != member) {
            weir_pattern_write_member(out, each);
        } else if (value.size > 0) {
            write_key(out, each->key);
            weir_buffer_add(out, value);
        }
    }
}
