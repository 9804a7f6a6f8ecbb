/* A dataset's file is refused with its line, or gives rows that read back as themselves. */
#include "schemas/datasets.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_buffer rows = {0}, again = {0};
    struct weir_error err;
    struct weir_json *whole;
    if (weir_dataset_parse("rows", input, true, &rows, &err) != WEIR_OK) {
        WEIR_ASSERT(err.status == WEIR_CONFIG &&
                    weir_text_starts(weir_text_of(err.message), WEIR_TEXT("rows:")));
    } else {
        WEIR_ASSERT(weir_dataset_parse("rows", weir_buffer_text(&rows), true, &again, &err) == WEIR_OK);
        WEIR_ASSERT(weir_text_equal(weir_buffer_text(&rows), weir_buffer_text(&again)));
        if (weir_json_parse(input, WEIR_JSON_DEPTH_MAX, arena, &whole, NULL, &err) == WEIR_OK &&
            whole->type == WEIR_JSON_ARRAY)
            WEIR_ASSERT(whole->count == weir_dataset_count_rows(weir_buffer_text(&rows)));
    }
    weir_buffer_free(&rows);
    weir_buffer_free(&again);
}
