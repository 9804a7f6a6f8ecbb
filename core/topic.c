#include "core/topic.h"

#include <utf8proc.h>

enum {
    TOPIC_BYTES_MAX = 65535
};

/* An empty level is still a level, so the end needs its own flag. */
struct levels {
    struct weir_text rest;
    bool ended;
};

static bool next_level(struct levels *levels, struct weir_text *level)
{
    *level = levels->rest;
    if (levels->ended)
        return false;
    const char *slash = level->size ? memchr(level->data, '/', level->size) : NULL;
    levels->ended = slash == NULL;
    if (slash != NULL)
        level->size = (size_t)(slash - level->data);
    levels->rest = weir_text_after(levels->rest, level->size + !levels->ended);
    return true;
}

static bool has_wildcard(struct weir_text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '+' || text.data[i] == '#')
            return true;
    return false;
}

static bool is_wildcard(struct weir_text level)
{
    return weir_text_is(level, "+") || weir_text_is(level, "#");
}

/* MQTT lets a broker drop the connection for any of these, and Mosquitto does. */
static const char *text_fault(struct weir_text text)
{
    if (text.size == 0)
        return "is empty";
    if (text.size > TOPIC_BYTES_MAX)
        return "is longer than 65535 bytes";
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data;
    for (size_t at = 0; at < text.size;) {
        if (bytes[at] >= 0x20 && bytes[at] < 0x7f) {
            at++;
            continue;
        }
        utf8proc_int32_t point;
        utf8proc_ssize_t size = utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(text.size - at), &point);
        if (size < 0)
            return "is not UTF-8";
        if (point < 0xa0)
            return "contains a control character";
        if ((point >= 0xfdd0 && point <= 0xfdef) || (point & 0xfffe) == 0xfffe)
            return "contains a Unicode noncharacter";
        at += (size_t)size;
    }
    return NULL;
}

const char *weir_topic_fault(struct weir_text topic)
{
    const char *fault = text_fault(topic);
    if (fault == NULL && has_wildcard(topic))
        return "contains a wildcard (+ or #)";
    return fault;
}

/* False if the filter is not shared. Otherwise `levels` is left at what follows the group. */
static bool split_shared(struct weir_text filter, struct weir_text *group, struct levels *levels)
{
    if (!weir_text_starts(filter, WEIR_TEXT("$share/")) && !weir_text_starts(filter, WEIR_TEXT("$shared/")))
        return false;
    struct weir_text marker;
    *levels = (struct levels){.rest = filter};
    return next_level(levels, &marker) && next_level(levels, group);
}

struct weir_text weir_filter_unshared(struct weir_text filter)
{
    struct weir_text group;
    struct levels levels;
    return split_shared(filter, &group, &levels) && !levels.ended ? levels.rest : filter;
}

const char *weir_filter_fault(struct weir_text filter)
{
    const char *fault = text_fault(filter);
    if (fault != NULL)
        return fault;
    struct levels levels = {.rest = filter};
    struct weir_text group, level;
    if (split_shared(filter, &group, &levels) &&
        (group.size == 0 || has_wildcard(group) || levels.rest.size == 0))
        return "is shared, so it must have the form $share/GROUP/FILTER";
    while (next_level(&levels, &level)) {
        if (has_wildcard(level) && level.size > 1)
            return "has a wildcard (+ or #) that is not a whole level";
        if (weir_text_is(level, "#") && !levels.ended)
            return "has a # that is not the last level";
    }
    return NULL;
}

static bool hides(struct weir_text filter, struct weir_text topic)
{
    return weir_text_starts(topic, WEIR_TEXT("$")) &&
           (weir_text_starts(filter, WEIR_TEXT("+")) || weir_text_starts(filter, WEIR_TEXT("#")));
}

bool weir_filter_matches(struct weir_text filter, struct weir_text topic)
{
    filter = weir_filter_unshared(filter);
    if (weir_text_equal(filter, topic))
        return true;
    if (hides(filter, topic))
        return false;
    size_t matched = 0;
    for (size_t at = 0; at < filter.size; at++) {
        char wanted = filter.data[at];
        if (wanted == '#')
            return true;
        if (wanted == '+') {
            while (matched < topic.size && topic.data[matched] != '/')
                matched++;
        } else if (matched == topic.size) {
            return weir_text_is(weir_text_after(filter, at), "/#");
        } else if (topic.data[matched++] != wanted) {
            return false;
        }
    }
    return matched == topic.size;
}

/* These two meet only in the empty topic, which does not exist. */
static bool meet_in_nothing(struct weir_text a, struct weir_text b)
{
    return weir_text_is(a, "+") && weir_text_is(b, "/#");
}

bool weir_filters_overlap(struct weir_text a, struct weir_text b)
{
    a = weir_filter_unshared(a);
    b = weir_filter_unshared(b);
    if (hides(a, b) || hides(b, a) || meet_in_nothing(a, b) || meet_in_nothing(b, a))
        return false;
    struct levels in_a = {.rest = a}, in_b = {.rest = b};
    for (;;) {
        struct weir_text left, right;
        bool more_a = next_level(&in_a, &left), more_b = next_level(&in_b, &right);
        if (weir_text_is(left, "#") || weir_text_is(right, "#"))
            return true;
        if (!more_a || !more_b)
            return more_a == more_b;
        if (!is_wildcard(left) && !is_wildcard(right) && !weir_text_equal(left, right))
            return false;
    }
}

struct weir_text weir_filters_merge(struct weir_text a, struct weir_text b, struct weir_arena *arena)
{
    struct levels in_a = {.rest = weir_filter_unshared(a)}, in_b = {.rest = weir_filter_unshared(b)};
    char *merged = weir_arena_take(arena, a.size + b.size + sizeof "#");
    size_t size = 0;
    for (bool last = false; !last;) {
        struct weir_text left, right;
        bool more_a = next_level(&in_a, &left), more_b = next_level(&in_b, &right);
        bool open = !more_a || !more_b || weir_text_is(left, "#") || weir_text_is(right, "#");
        struct weir_text level = open ? WEIR_TEXT("#") : weir_text_equal(left, right) ? left : WEIR_TEXT("+");
        last = open || (in_a.ended && in_b.ended);
        if (level.size > 0)
            memcpy(merged + size, level.data, level.size);
        size += level.size;
        merged[size++] = last ? '\0' : '/';
    }
    return (struct weir_text){merged, size - 1};
}
