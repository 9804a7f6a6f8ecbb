/* A configuration, a line of "===", then envelopes and lines of the form "@KEY [ROW, ...]". Every step reads
 * its messages without a fault, gives the same results when it is saved and loaded between them, and owns up
 * to each change of its state. */
#include "core/clock.h"
#include "schemas/datasets.h"
#include "schemas/envelope.h"
#include "tests/fuzz/fuzz.h"

struct twins {
    struct weir_graph *steady, *restarted;
    struct weir_buffer saved; /* after the last record */
};

static void compare_results(const struct weir_entry *a, const struct weir_entry *b, struct weir_arena *arena)
{
    WEIR_ASSERT(a->output_count == b->output_count && a->reject_count == b->reject_count);
    for (size_t i = 0; i < a->output_count; i++) {
        const struct weir_message *message = &a->outputs[i].message;
        WEIR_ASSERT(weir_message_equal(message, &b->outputs[i].message));
        struct weir_json *json;
        struct weir_error err;
        if (message->payload_is_json)
            WEIR_ASSERT(weir_json_parse(message->payload, 2 * WEIR_JSON_DEPTH_MAX, arena, &json, NULL,
                                        &err) == WEIR_OK);
    }
    for (size_t i = 0; i < a->reject_count; i++)
        WEIR_ASSERT(weir_text_equal(a->rejects[i].fault.detail, b->rejects[i].fault.detail));
}

static void step(struct twins *twins, const struct weir_record *record, struct weir_arena *arena)
{
    struct weir_entry steady = {.record = *record}, restarted = steady;
    struct weir_outcome outcome;
    struct weir_error err;
    WEIR_ASSERT(weir_graph_step(twins->steady, &steady, arena, &outcome, &err) == WEIR_OK);
    WEIR_ASSERT(weir_graph_step(twins->restarted, &restarted, arena, &outcome, &err) == WEIR_OK);
    compare_results(&steady, &restarted, arena);

    struct weir_buffer saved = {0};
    struct weir_graph *loaded = weir_graph_open();
    fuzz_save(twins->restarted, &saved, loaded);
    weir_graph_close(twins->restarted);
    twins->restarted = loaded;
    WEIR_ASSERT(outcome.changed_state ||
                weir_text_equal(weir_buffer_text(&saved), weir_buffer_text(&twins->saved)));
    twins->saved.size = 0;
    fuzz_save(twins->steady, &twins->saved, NULL);
    WEIR_ASSERT(weir_text_equal(weir_buffer_text(&saved), weir_buffer_text(&twins->saved)));
    weir_buffer_free(&saved);
}

static void put_dataset(struct twins *twins, struct weir_text line, struct weir_arena *arena)
{
    struct weir_text key = fuzz_cut(&line, " ");
    struct weir_buffer rows = {0};
    struct weir_error err;
    if (weir_dataset_parse("rows", line, true, &rows, &err) == WEIR_OK) {
        struct weir_record record = weir_dataset_version(key, weir_buffer_text(&rows), WEIR_TEXT(""));
        step(twins, &record, arena);
    }
    weir_buffer_free(&rows);
}

static void run(const struct weir_json *plan, struct weir_text lines, struct weir_arena *arena)
{
    struct twins twins = {weir_graph_open(), weir_graph_open(), {0}};
    struct weir_buffer body = {0};
    weir_buffer_add(&body, WEIR_TEXT("{\"plan\":"));
    weir_json_write(&body, plan);
    weir_buffer_add_char(&body, '}');
    step(&twins, &(struct weir_record){WEIR_RECORD_CONFIG, .message.payload = weir_buffer_text(&body)},
         arena);

    struct weir_clock clock = {0};
    for (uint64_t offset = 1; lines.size > 0; offset++) {
        struct weir_record record = {0};
        struct weir_error err;
        bool has_time;
        struct weir_text line = fuzz_cut(&lines, "\n");
        if (weir_text_starts(line, WEIR_TEXT("@"))) {
            put_dataset(&twins, weir_text_after(line, 1), arena);
            continue;
        }
        if (weir_envelope_read(line, arena, &record, &has_time, &err) != WEIR_OK)
            continue;
        record.offset = offset;
        weir_clock_adopt(&clock, &record);
        step(&twins, &record, arena);
    }
    weir_graph_close(twins.steady);
    weir_graph_close(twins.restarted);
    weir_buffer_free(&twins.saved);
    weir_buffer_free(&body);
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_config config;
    if (fuzz_load_config(fuzz_cut(&input, "\n===\n"), true, arena, &config))
        run(config.plan, input, arena);
    weir_config_free(&config);
}
