/* The checks that need no state: a message's size, shape and topic. */
#include <float.h>
#include <inttypes.h>

#include "core/number.h"
#include "core/running_total/totals.h"
#include "core/topic.h"

enum {
    PAYLOAD_BYTES_MAX = 65536
};

enum field {
    KIND,
    ASSET_ID,
    MESSAGE_ID,
    SEQUENCE,
    EPOCH,
    VALUE,
    SAMPLED_AT,
    RESET_ID,
    EXPECTED_VERSION,
    FIELD_COUNT,
};

#define NAME(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }

/* The fields in order, and then the names that are reserved for outputs. */
static const struct weir_text names[] = {NAME("kind"),
                                         NAME("assetId"),
                                         NAME("messageId"),
                                         NAME("sequence"),
                                         NAME("epoch"),
                                         NAME("value"),
                                         NAME("sampledAt"),
                                         NAME("resetId"),
                                         NAME("expectedStateVersion"),
                                         NAME("smoothedValue"),
                                         NAME("total"),
                                         NAME("stateVersion"),
                                         NAME("lastSequence"),
                                         NAME("lastSampledAt"),
                                         NAME("reason"),
                                         NAME("state"),
                                         NAME("threshold"),
                                         NAME("emittedAtMs"),
                                         NAME("receivedAtMs"),
                                         NAME("observationAgeMs"),
                                         NAME("isFreshMeasurement"),
                                         NAME("lastSeenAtMs"),
                                         NAME("elapsedMs")};

struct fields {
    struct weir_step *step;
    const struct weir_json *members[FIELD_COUNT];
    unsigned repeated;    /* a bit for each field */
    const char *reserved; /* one such name that is present */
};

static inline size_t find_name(struct weir_text key)
{
    /* Unrolled, each comparison is of a constant and needs no call. */
#pragma GCC unroll 32
    for (size_t i = 0; i < WEIR_COUNT(names); i++)
        if (key.size == names[i].size && memcmp(key.data, names[i].data, names[i].size) == 0)
            return i;
    return WEIR_COUNT(names);
}

static void find_fields(const struct weir_json *payload, struct fields *fields)
{
    WEIR_JSON_EACH (member, payload) {
        size_t found = find_name(member->key);
        if (found < FIELD_COUNT) {
            fields->repeated |= (unsigned)(fields->members[found] != NULL) << found;
            fields->members[found] = member;
        } else if (found < WEIR_COUNT(names)) {
            fields->reserved = names[found].data;
        }
    }
}

static bool is_repeated(const struct fields *fields, enum field field)
{
    return (fields->repeated >> field) & 1;
}

/* Rejects the message unless the field is there once and is `well_formed`. */
static inline bool require(const struct fields *fields, enum field field, bool well_formed, const char *form)
{
    const char *name = names[field].data;
    if (is_repeated(fields, field))
        weir_step_reject(fields->step, "invalid", "\"%s\" is given more than once, which is ambiguous", name);
    else if (well_formed)
        return true;
    else if (fields->members[field] == NULL)
        weir_step_reject(fields->step, "invalid", "\"%s\" is missing; it must be %s", name, form);
    else
        weir_step_reject(fields->step, "invalid", "\"%s\" must be %s", name, form);
    return false;
}

static bool read_identifier(const struct fields *fields, enum field field, struct weir_text *id)
{
    *id = weir_json_string(fields->members[field]);
    return require(fields, field, weir_is_identifier(*id), WEIR_IDENTIFIER_FORM);
}

static bool read_unsigned(const struct fields *fields, enum field field, uint64_t *number)
{
    return require(fields, field, weir_json_unsigned(fields->members[field], number), WEIR_UNSIGNED_FORM);
}

static bool read_kind(const struct fields *fields, struct weir_text topic, struct weir_totals_input *input)
{
    const struct weir_totals_config *config = fields->step->config;
    input->kind = fields->members[KIND];
    struct weir_text kind = weir_json_string(input->kind);
    input->is_reset = weir_text_is(kind, "reset");
    if (!require(fields, KIND, input->is_reset || weir_text_is(kind, "reading"), "\"reading\" or \"reset\""))
        return false;
    const struct weir_totals_topic *bound = input->is_reset ? &config->resets : &config->readings;
    if (bound->filter.size == 0) {
        weir_step_reject(fields->step, "invalid",
                         "this step takes no reset messages; set its \"resets\" topic, or use weir reset");
        return false;
    }
    if (bound->literal ? weir_text_equal(bound->filter, topic) : weir_filter_matches(bound->filter, topic))
        return true;
    weir_step_reject(fields->step, "invalid", "a %.*s is accepted only on %.*s, and this one came on %.*s",
                     WEIR_TEXT_ARG(kind), WEIR_TEXT_ARG(bound->filter), WEIR_TEXT_ARG(topic));
    return false;
}

static bool read_time(const struct fields *fields, struct weir_totals_input *input)
{
    if (fields->members[SAMPLED_AT] == NULL)
        return true;
    const struct weir_totals_config *config = fields->step->config;
    const struct weir_record *record = fields->step->record;
    struct weir_text text = weir_json_string(fields->members[SAMPLED_AT]);
    struct weir_timestamp time = {0};
    bool is_time = !is_repeated(fields, SAMPLED_AT) && weir_totals_read_time(text, &time);
    if (is_time) {
        input->sampled_at = text;
        input->sampled_ms = time.ms;
    }
    if (!config->strict_time)
        return true;
    if (!require(fields, SAMPLED_AT, is_time, WEIR_TIME_FORM) ||
        !require(fields, SAMPLED_AT, !time.finer_than_ms, "no finer than a millisecond") ||
        !require(fields, SAMPLED_AT, time.ms >= 0, "in 1970 or later"))
        return false;
    if (record->clock_behind || time.ms - config->future_skew_ms <= record->wall_ms)
        return true;
    weir_step_reject(fields->step, "invalid",
                     "\"sampledAt\" %.*s is in the future by more than maxFutureSkewMs (%" PRId64
                     "); check the device's clock",
                     WEIR_TEXT_ARG(text), config->future_skew_ms);
    return false;
}

static bool has_no_reserved(const struct fields *fields, bool is_reset)
{
    const char *reserved = is_reset && fields->members[EPOCH] ? names[EPOCH].data : fields->reserved;
    if (reserved != NULL)
        weir_step_reject(fields->step, "invalid", "\"%s\" is reserved for outputs; rename or remove it",
                         reserved);
    return reserved == NULL;
}

static bool is_finite(struct weir_text text)
{
    struct weir_number number;
    return weir_number_split(text, &number) &&
           (int64_t)weir_number_digit_count(&number) + number.exponent <= DBL_MAX_10_EXP + 1;
}

/* A finite number too large for a total is well formed, and is refused by the last check. */
static bool read_value(const struct fields *fields, struct weir_totals_input *input)
{
    const struct weir_json *value = fields->members[VALUE];
    bool is_number = value != NULL && value->type == WEIR_JSON_NUMBER;
    input->value_fits = is_number && weir_decimal_parse(value->text, &input->value);
    return require(fields, VALUE, input->value_fits || (is_number && is_finite(value->text)),
                   "a finite number, without quotes");
}

static const struct weir_json *read_object(struct weir_step *step, struct weir_item *item)
{
    if (item->message.payload.size > PAYLOAD_BYTES_MAX) {
        weir_step_reject(step, "invalid", "the payload is too large: %zu bytes, and the limit is %d",
                         item->message.payload.size, PAYLOAD_BYTES_MAX);
        return NULL;
    }
    const struct weir_json *payload = weir_step_json(step, item);
    if (payload == NULL || payload->type == WEIR_JSON_OBJECT)
        return payload;
    weir_step_reject(step, "invalid", "the payload must be a JSON object, not %s",
                     weir_json_type_name(payload->type));
    return NULL;
}

bool weir_totals_read(struct weir_step *step, struct weir_item *item, struct weir_totals_input *input)
{
    /* Copied from constants, which is quicker than zeroing at these sizes. */
    static const struct weir_totals_input no_input;
    static const struct fields no_fields;
    const struct weir_json *payload = read_object(step, item);
    if (payload == NULL)
        return false;
    struct fields fields = no_fields;
    fields.step = step;
    find_fields(payload, &fields);
    *input = no_input;
    input->item = item;
    if (!read_kind(&fields, item->message.topic, input) ||
        !read_identifier(&fields, ASSET_ID, &input->asset_id) || !read_time(&fields, input) ||
        !has_no_reserved(&fields, input->is_reset) ||
        !read_identifier(&fields, input->is_reset ? RESET_ID : MESSAGE_ID, &input->id) ||
        !read_unsigned(&fields, SEQUENCE, &input->sequence))
        return false;
    if (input->is_reset)
        return read_unsigned(&fields, EXPECTED_VERSION, &input->expected_version);
    return read_value(&fields, input) && read_unsigned(&fields, EPOCH, &input->epoch);
}
