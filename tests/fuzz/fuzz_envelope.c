/* An envelope that was read is written as one line, which reads back and is written the same. */
#include "schemas/envelope.h"
#include "tests/fuzz/fuzz.h"

static bool rewrite(struct weir_text line, struct weir_arena *arena, struct weir_buffer *out)
{
    struct weir_record record = {0};
    struct weir_error err;
    bool has_time;
    if (weir_envelope_read(line, arena, &record, &has_time, &err) != WEIR_OK ||
        record.kind != WEIR_RECORD_MESSAGE)
        return false;
    weir_envelope_write_output(out, &record.message, (struct weir_id){0});
    WEIR_ASSERT(memchr(out->data, '\n', out->size) == out->data + out->size - 1);
    out->size--;
    return true;
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_buffer once = {0}, twice = {0};
    if (rewrite(fuzz_cut(&input, "\n"), arena, &once)) {
        WEIR_ASSERT(rewrite(weir_buffer_text(&once), arena, &twice));
        WEIR_ASSERT(weir_text_equal(weir_buffer_text(&once), weir_buffer_text(&twice)));
    }
    weir_buffer_free(&once);
    weir_buffer_free(&twice);
}
