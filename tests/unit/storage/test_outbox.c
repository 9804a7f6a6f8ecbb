#include "storage/outbox.h"
#include "tests/unit/storage/scratch.h"

static void add_resend(struct scratch *scratch, const char *body)
{
    struct weir_entry entry = {.record = {.kind = WEIR_RECORD_RESEND,
                                          .offset = scratch->writer.manifest.log_end,
                                          .message.payload = weir_text_of(body)}};
    weir_writer_append(&scratch->writer, &entry, false);
}

/* The sink gets these one-letter payloads, also when it starts anew from its mark before each. */
static void expect(struct scratch *scratch, const char *sink, const char *payloads)
{
    const struct weir_manifest *manifest = &scratch->writer.manifest;
    struct weir_outbox *outbox =
        weir_outbox_open(scratch->store, weir_manifest_cursor(manifest, weir_text_of(sink)));
    struct weir_mark start = weir_outbox_tell(outbox);
    for (int resuming = 0; resuming < 3; resuming++) {
        weir_outbox_seek(outbox, start);
        struct weir_error err;
        struct weir_outbox_item item;
        for (const char *payload = payloads; *payload; payload++) {
            assert_ok(weir_outbox_next(outbox, manifest->log_end, &item, &err));
            if (resuming == 1) {
                weir_outbox_seek(outbox, item.mark);
                assert_ok(weir_outbox_next(outbox, manifest->log_end, &item, &err));
            }
            assert_int_equal(item.output->message.payload.data[0], *payload);
            if (resuming == 2)
                weir_outbox_seek(outbox, weir_outbox_tell(outbox));
        }
        assert_int_equal(weir_outbox_next(outbox, manifest->log_end, &item, &err), WEIR_END);
        assert_int_equal(weir_outbox_tell(outbox).offset, manifest->log_end);
    }
    weir_outbox_close(outbox);
}

static void each_sink_gets_its_own(void **state)
{
    struct scratch *scratch = *state;
    struct weir_manifest *manifest = &scratch->writer.manifest;
    weir_manifest_add_cursor(manifest, WEIR_TEXT("f/a"));
    weir_manifest_add_cursor(manifest, WEIR_TEXT(WEIR_OUTPUT_SINK));
    scratch_add(scratch, "1", "aba");
    scratch_commit(scratch);
    weir_manifest_add_cursor(manifest, WEIR_TEXT("f/b"));
    scratch_add(scratch, "2", "");
    scratch_commit(scratch);
    scratch_add(scratch, "3", "b");
    scratch_add(scratch, "4", "a");
    scratch_commit(scratch);
    expect(scratch, "f/a", "114");
    expect(scratch, "f/b", "3");
    expect(scratch, WEIR_OUTPUT_SINK, "11134");
}

static void a_renamed_sink_keeps_its_backlog_and_not_its_old_name(void **state)
{
    struct scratch *scratch = *state;
    struct weir_manifest *manifest = &scratch->writer.manifest;
    weir_manifest_add_cursor(manifest, WEIR_TEXT("f/a"));
    scratch_add(scratch, "1", "a");
    scratch_add(scratch, "2", "b");
    weir_manifest_rename_cursor(manifest, &manifest->cursors[0], WEIR_TEXT("f/b"));
    scratch_add(scratch, "3", "a");
    scratch_add(scratch, "4", "b");
    scratch_commit(scratch);
    expect(scratch, "f/b", "14");
}

static void a_resend_takes_its_place_in_the_stream(void **state)
{
    struct scratch *scratch = *state;
    struct weir_manifest *manifest = &scratch->writer.manifest;
    weir_manifest_add_cursor(manifest, WEIR_TEXT("f/a"));
    weir_manifest_add_cursor(manifest, WEIR_TEXT("f/b"));
    scratch_add(scratch, "1", "aab");
    scratch_add(scratch, "2", "aa");
    scratch_add(scratch, "3", "a");
    add_resend(scratch, "{\"sink\":\"f/a\",\"from\":0,\"to\":1}");
    scratch_add(scratch, "4", "ab");
    add_resend(scratch, "{\"sink\":\"f/a\",\"from\":2,\"to\":4}");
    scratch_commit(scratch);
    expect(scratch, "f/a",
           "11223"
           "1122"
           "4"
           "34");
    expect(scratch, "f/b", "14");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_sink_gets_its_own),
        scratch_test(a_renamed_sink_keeps_its_backlog_and_not_its_old_name),
        scratch_test(a_resend_takes_its_place_in_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
