#include "tests/unit/unit.h"

#include "core/topic.h"

static struct weir_arena arena;

static void expect_fault(const char *fault, const char *part)
{
    assert_contains(fault ? fault : "fine", part);
}

static void names_what_is_wrong(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        /* text, as a topic, as a filter */
        {"/a b//é/", "fine", "fine"},        {NULL, "empty", "empty"},
        {"a\xff", "not UTF-8", "not UTF-8"}, {"a\n", "control", "control"},
        {"a\xc2\x85", "control", "control"}, {"a\xef\xbf\xbf", "noncharacter", "noncharacter"},
        {"+/a/#", "wildcard", "fine"},       {"a/b+", "wildcard", "whole level"},
        {"a#", "wildcard", "whole level"},   {"a/#/", "wildcard", "last level"},
        {"$share/g/#", "wildcard", "fine"},  {"$share/g", "fine", "GROUP"},
        {"$shared/g/", "fine", "GROUP"},     {"$share//a", "fine", "GROUP"},
        {"$share/+/a", "wildcard", "GROUP"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        expect_fault(weir_topic_fault(weir_text_of(cases[i][0])), cases[i][1]);
        expect_fault(weir_filter_fault(weir_text_of(cases[i][0])), cases[i][2]);
    }
    expect_fault(weir_topic_fault(weir_arena_format(&arena, "%065535d", 0)), "fine");
    expect_fault(weir_topic_fault(weir_arena_format(&arena, "%065536d", 0)), "longer than 65535");
}

static void matches_as_mqtt_does(void **state)
{
    (void)state;
    static const struct {
        const char *filter, *topic;
        bool matches;
    } cases[] = {
        {"a/b", "a/b", true},       {"a/b", "a/B", false},
        {"a", "ab", false},         {"a", "a/", false},
        {"a/#", "a", true},         {"a/#", "a/b/c", true},
        {"a/#", "ab", false},       {"ab/#", "a", false},
        {"a/+", "a/", true},        {"a/+", "a", false},
        {"a/+", "a/b/c", false},    {"+/+", "/a", true},
        {"+", "/a", false},         {"a/+/#", "a/b", true},
        {"a/+/#", "a", false},      {"#", "$SYS/a", false},
        {"+/a", "$SYS/a", false},   {"$SYS/#", "$SYS/a", true},
        {"a/+", "a/$b", true},      {"$share/g/a/+", "a/b", true},
        {"$shared/g/#", "a", true}, {"$share/g/#", "$SYS", false},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        if (weir_filter_matches(weir_text_of(cases[i].filter), weir_text_of(cases[i].topic)) !=
            cases[i].matches)
            fail_msg("%s on %s", cases[i].filter, cases[i].topic);
}

enum {
    NAMES_MAX = 384
};

struct names {
    struct weir_text items[NAMES_MAX];
    size_t count;
};

/* Every valid name that starts with `prefix` and has up to `depth` more levels. */
static void list_names(struct names *names, bool filters, const char *prefix, unsigned depth)
{
    static const char *const filter_levels[] = {"a", "", "$s", "+", "#", NULL};
    static const char *const topic_levels[] = {"a", "", "$s", "other", NULL};
    for (const char *const *level = filters ? filter_levels : topic_levels; *level != NULL; level++) {
        struct weir_text name = weir_arena_format(&arena, "%s%s", prefix, *level);
        if (weir_filter_fault(name) == NULL)
            names->items[names->count++] = name;
        if (depth > 1)
            list_names(names, filters, weir_arena_format(&arena, "%s/", name.data).data, depth - 1);
    }
}

struct topic_set {
    uint64_t bits[NAMES_MAX / 64];
};

static struct topic_set matched_by(struct weir_text filter, const struct names *topics)
{
    struct topic_set set = {0};
    for (size_t i = 0; i < topics->count; i++)
        set.bits[i / 64] |= (uint64_t)weir_filter_matches(filter, topics->items[i]) << i % 64;
    return set;
}

/* In a real topic, which the first is not. */
static bool meet(const struct topic_set *a, const struct topic_set *b)
{
    for (size_t i = 0; i < WEIR_COUNT(a->bits); i++)
        if ((a->bits[i] & b->bits[i]) >> (i == 0 ? 1 : 0))
            return true;
    return false;
}

static bool covers(const struct topic_set *wide, const struct topic_set *narrow)
{
    for (size_t i = 0; i < WEIR_COUNT(wide->bits); i++)
        if (narrow->bits[i] & ~wide->bits[i])
            return false;
    return true;
}

static void overlap_and_merge_agree_with_trying_every_topic(void **state)
{
    (void)state;
    static struct names filters, topics;
    static struct topic_set sets[NAMES_MAX];
    list_names(&filters, true, "", 3);
    /* "Narrowest" is judged by a filter's form, so here `/#` also matches the empty topic. */
    topics.items[topics.count++] = WEIR_TEXT("");
    list_names(&topics, false, "", 4);
    assert_int_equal(filters.count, 104);
    for (size_t i = 0; i < filters.count; i++)
        sets[i] = matched_by(filters.items[i], &topics);

    for (size_t pair = 0; pair < filters.count * filters.count; pair++) {
        size_t a = pair / filters.count, b = pair % filters.count;
        bool overlap = meet(&sets[a], &sets[b]);
        if (weir_filters_overlap(filters.items[a], filters.items[b]) != overlap)
            fail_msg("overlap of %s and %s", filters.items[a].data, filters.items[b].data);
        if (!overlap)
            continue;
        struct weir_text merged = weir_filters_merge(filters.items[a], filters.items[b], &arena);
        struct topic_set set = matched_by(merged, &topics);
        bool right = weir_filter_fault(merged) == NULL && covers(&set, &sets[a]) && covers(&set, &sets[b]);
        for (size_t rival = 0; rival < filters.count; rival++)
            if (covers(&sets[rival], &sets[a]) && covers(&sets[rival], &sets[b]))
                right &= covers(&sets[rival], &set);
        if (!right)
            fail_msg("%s and %s gave %s", filters.items[a].data, filters.items[b].data, merged.data);
    }
}

static void overlap_and_merge_look_past_sharing(void **state)
{
    (void)state;
    assert_true(weir_filters_overlap(WEIR_TEXT("$share/g/a/+"), WEIR_TEXT("+/b")));
    assert_text(weir_filters_merge(WEIR_TEXT("$share/g/a/+"), WEIR_TEXT("+/b"), &arena), "+/+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_what_is_wrong),
        cmocka_unit_test(matches_as_mqtt_does),
        cmocka_unit_test(overlap_and_merge_agree_with_trying_every_topic),
        cmocka_unit_test(overlap_and_merge_look_past_sharing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
