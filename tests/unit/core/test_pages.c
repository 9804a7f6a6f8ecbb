#include <xxhash.h>

#include "tests/unit/core/rig.h"

static void feed(struct rig *rig, int assets)
{
    struct weir_error err;
    for (int i = 0; i < assets; i++) {
        const char *json = weir_arena_format(&rig->arena, READING("asset-%d", "m", 1, 0, 1, ""), i).data;
        struct weir_entry entry = {
            .record.message = {.topic = WEIR_TEXT("r"), .payload = rig_json(&rig->arena, json)}};
        assert_ok(weir_graph_step(rig->graph, &entry, &rig->arena, &rig->outcome, &err));
        weir_arena_reset(&rig->arena);
    }
    rig_save(rig->graph, &rig->saved);
}

static enum weir_status refuse_second(void *calls, struct weir_text page, struct weir_error *err)
{
    (void)page;
    return ++*(int *)calls == 2 ? weir_fail(err, WEIR_FULL, "full") : WEIR_OK;
}

static void test_large_state_is_cut_into_pages(void **state)
{
    struct rig *rig = *state;
    rig_totals(rig, "'readings':'r'");
    feed(rig, 20000);
    struct weir_text rest = weir_buffer_text(&rig->saved);
    size_t pages = 0;
    for (; rest.size > 0; pages++)
        assert_true(rig_next_page(&rest).size < 300 * 1024);
    assert_true(pages > 4);

    struct weir_graph *loaded = rig_load(weir_buffer_text(&rig->saved));
    struct weir_buffer again = {0};
    rig_save(loaded, &again);
    assert_true(weir_text_equal(weir_buffer_text(&again), weir_buffer_text(&rig->saved)));
    weir_buffer_free(&again);
    weir_graph_close(loaded);

    struct weir_error err;
    int calls = 0;
    assert_int_equal(weir_graph_save(rig->graph, refuse_second, &calls, &err), WEIR_FULL);
    assert_int_equal(calls, 2);
}

/* Two pages, with every kind of row. */
static void save_sample(struct rig *rig, struct weir_text pages[2])
{
    rig_totals(rig, "'readings':'r/+'");
    rig_send(rig, "r/1", READING("a", "m", 3, 0, 1, ",'sampledAt':'2026-01-01T00:00:00Z'"));
    rig_send(rig, "r/1", READING("a", "n", 7, 0, 1, ""));
    rig_send(rig, "r/2", READING("b", "n", 7, 0, 1, ""));
    rig_step(rig, WEIR_RECORD_COMMAND, "", COMMAND("a", "c", ""));
    rig_send(rig, "r/1", READING("a", "o", 11, 1, 1, ""));
    struct weir_text rest = weir_buffer_text(&rig->saved);
    pages[0] = rig_next_page(&rest);
    pages[1] = rig_next_page(&rest);
    assert_int_equal(rest.size, 0);
}

/* Whatever loads must also work. */
static enum weir_status load_two(struct rig *rig, struct weir_text first, struct weir_text second)
{
    struct weir_error err;
    struct weir_graph *graph = weir_graph_open();
    enum weir_status status = weir_graph_load(graph, first, &err);
    if (status == WEIR_OK)
        status = weir_graph_load(graph, second, &err);
    assert_true(status == WEIR_OK || status == WEIR_CORRUPT);
    if (status == WEIR_OK) {
        struct weir_entry entry = {
            .record = {WEIR_RECORD_RETRY,
                       .message = {.topic = WEIR_TEXT("r/1"),
                                   .payload = rig_json(&rig->arena, READING("a", "p", 5, 1, 1, ""))}}};
        assert_ok(weir_graph_step(graph, &entry, &rig->arena, &rig->outcome, &err));
    }
    weir_graph_close(graph);
    return status;
}

static void test_damage_is_refused(void **state)
{
    struct rig *rig = *state;
    struct weir_text pages[2];
    save_sample(rig, pages);
    assert_int_equal(load_two(rig, pages[0], pages[1]), WEIR_OK);
    assert_int_equal(load_two(rig, pages[1], pages[0]), WEIR_CORRUPT);
    assert_int_equal(load_two(rig, pages[0], pages[0]), WEIR_CORRUPT);
    for (size_t page = 0; page < 2; page++) {
        for (size_t at = 0; at < pages[page].size; at++) {
            ((char *)pages[page].data)[at] ^= 1;
            assert_int_equal(load_two(rig, pages[0], pages[1]), WEIR_CORRUPT);
            ((char *)pages[page].data)[at] ^= 1;
            struct weir_text cut[] = {pages[0], pages[1]};
            cut[page].size = at;
            assert_int_equal(load_two(rig, cut[0], cut[1]), WEIR_CORRUPT);
        }
    }
}

static void test_nonsense_under_a_good_checksum_is_safe(void **state)
{
    static const unsigned char replacements[] = {0,    1,    2,    3,    9,    'a', 0x7f,
                                                 0x90, 0x9b, 0xc0, 0xc4, 0xcf, 0xff};
    struct rig *rig = *state;
    struct weir_text pages[2];
    save_sample(rig, pages);
    size_t refused = 0;
    for (size_t page = 0; page < 2; page++) {
        size_t size = pages[page].size - sizeof(XXH64_canonical_t);
        for (size_t i = 0; i < size * sizeof replacements; i++) {
            struct weir_text changed[] = {pages[0], pages[1]};
            changed[page] = weir_arena_copy(&rig->arena, pages[page]);
            unsigned char *bytes = (unsigned char *)changed[page].data;
            bytes[i % size] = replacements[i / size];
            XXH64_canonicalFromHash((XXH64_canonical_t *)(bytes + size),
                                    XXH3_64bits_withSeed(bytes, size, page));
            refused += load_two(rig, changed[0], changed[1]) == WEIR_CORRUPT;
            weir_arena_reset(&rig->arena);
        }
    }
    assert_in_range(refused, 1000, (pages[0].size + pages[1].size) * sizeof replacements - 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(test_large_state_is_cut_into_pages),
                                       rig_test(test_damage_is_refused),
                                       rig_test(test_nonsense_under_a_good_checksum_is_safe)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
