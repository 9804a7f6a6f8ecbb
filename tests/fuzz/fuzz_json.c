/* The JSON reader accepts what jansson does, and what the writer makes of it reads back the same. */
#include <jansson.h>

#include "tests/fuzz/fuzz.h"

static void compare_with_jansson(struct weir_text input, bool accepted)
{
    json_error_t error;
    json_t *theirs = json_loadb(input.data, input.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    bool is_their_limit = theirs == NULL && (json_error_code(&error) == json_error_numeric_overflow ||
                                             json_error_code(&error) == json_error_null_byte_in_key);
    WEIR_ASSERT(is_their_limit || accepted == (theirs != NULL));
    json_decref(theirs);
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_json *value, *again;
    struct weir_error err;
    size_t failed_at = 0;
    bool accepted = weir_json_parse(input, WEIR_JSON_DEPTH_MAX, arena, &value, &failed_at, &err) == WEIR_OK;
    WEIR_ASSERT(failed_at <= input.size);
    /* jansson overlooks a NUL after a number or a word, and nests deeper. */
    if (input.size > 0 && memchr(input.data, '\0', input.size) == NULL &&
        (accepted || strstr(err.message, "deep") == NULL))
        compare_with_jansson(input, accepted);
    if (!accepted)
        return;

    struct weir_buffer out = {0};
    weir_json_write(&out, value);
    WEIR_ASSERT(memchr(out.data, '\n', out.size) == NULL);
    WEIR_ASSERT(weir_json_parse(weir_buffer_text(&out), WEIR_JSON_DEPTH_MAX, arena, &again, NULL, &err) ==
                WEIR_OK);
    WEIR_ASSERT(weir_json_fingerprint(again) == weir_json_fingerprint(value));
    weir_buffer_free(&out);
}
