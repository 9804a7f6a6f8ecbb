#include "core/joins/merge.h"

#include <stdlib.h>

#include "core/patterns/common.h"

enum {
    QUOTED_BYTES_MAX = 100
};

struct member {
    const struct weir_json *value;
    size_t index;
};

/* An object's members in order of their keys. Of those that repeat a key, the last counts. */
struct sorted {
    struct member *members;
    size_t count;
};

static int compare_keys(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return weir_text_compare(a->value->key, b->value->key);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = compare_keys(a, b);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

static struct sorted sort_members(const struct weir_json *object, struct weir_arena *arena)
{
    struct member *members = weir_arena_array(arena, object->count, sizeof *members);
    size_t count = 0, kept = 0;
    WEIR_JSON_EACH (value, object) {
        members[count] = (struct member){value, count};
        count++;
    }
    qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_keys(&members[i], &members[i + 1]) != 0)
            members[kept++] = members[i];
    return (struct sorted){members, kept};
}

static const struct weir_json *find_namesake(struct sorted sorted, const struct weir_json *value)
{
    const struct member *found =
        bsearch(&(struct member){value, 0}, sorted.members, sorted.count, sizeof *found, compare_keys);
    return found ? found->value : NULL;
}

static bool agree(const struct weir_json *a, const struct weir_json *b)
{
    struct weir_timestamp one, other;
    bool is_time = weir_text_is(a->key, "sampledAt") || weir_text_is(a->key, "predictedAt") ||
                   weir_text_is(a->key, "measuredAt");
    if (is_time && weir_is_time(a->text, &one) && weir_is_time(b->text, &other))
        return one.ms == other.ms;
    return weir_text_is(a->key, "kind") || weir_json_fingerprint(a) == weir_json_fingerprint(b);
}

static double number_of(const struct weir_json *member)
{
    return member != NULL && member->type == WEIR_JSON_NUMBER ? weir_float_read(member->text) : NAN;
}

static bool is_computed(const struct weir_json *member)
{
    return weir_text_is(member->key, "kind") || weir_text_is(member->key, "residual") ||
           weir_text_is(member->key, "targetError");
}

const char *weir_merge_write(struct weir_buffer *out, const struct weir_json *prediction,
                             const struct weir_json *measurement, struct weir_arena *arena)
{
    struct sorted predicted = sort_members(prediction, arena), measured = sort_members(measurement, arena);
    for (size_t i = 0; i < measured.count; i++) {
        const struct weir_json *value = measured.members[i].value,
                               *namesake = find_namesake(predicted, value);
        if (namesake != NULL && !agree(value, namesake))
            return weir_arena_format(arena, "they have different values for \"%.*s\"",
                                     (int)WEIR_MIN(value->key.size, QUOTED_BYTES_MAX), value->key.data)
                .data;
    }

    weir_buffer_add(out, WEIR_TEXT("{\"kind\":\"correlated\""));
    WEIR_JSON_EACH (value, prediction)
        if (!is_computed(value))
            weir_pattern_write_member(out, value);
    WEIR_JSON_EACH (value, measurement)
        if (!is_computed(value) && find_namesake(predicted, value) == NULL)
            weir_pattern_write_member(out, value);

    double weight = number_of(weir_json_get(measurement, "measuredWeight"));
    const struct {
        const char *key;
        double value;
    } differences[] = {{"residual", weight - number_of(weir_json_get(prediction, "predictedWeight"))},
                       {"targetError", weight - number_of(weir_json_get(measurement, "targetWeight"))}};
    for (size_t i = 0; i < WEIR_COUNT(differences); i++) {
        const char *key = differences[i].key;
        double value = differences[i].value;
        if (!isfinite(value))
            return weir_arena_format(arena, "\"%s\" would overflow", key).data;
        weir_json_write_key(out, key);
        size_t start = out->size;
        weir_float_write(out, value);
        const struct weir_json *own = weir_json_get(prediction, key);
        own = own ? own : weir_json_get(measurement, key);
        if (own != NULL && number_of(own) != value)
            return weir_arena_format(arena, "the \"%s\" given is not the %.*s that their weights make", key,
                                     (int)(out->size - start), out->data + start)
                .data;
    }
    weir_buffer_add_char(out, '}');
    return NULL;
}
