#include <inttypes.h>
#include <stdio.h>

#include "core/buffer.h"
#include "tests/unit/unit.h"

static void test_any_byte_in_any_place(void **state)
{
    (void)state;
    for (size_t at = 0; at < 19; at++) {
        for (int byte = 0; byte < 256; byte++) {
            char bytes[] = " ~ ~~  ~a~ ~~  ~b~ ";
            bytes[at] = (char)byte;
            struct weir_text text = {bytes, sizeof bytes - 1};
            assert_int_equal(weir_text_is_printable(text), byte >= 0x20 && byte < 0x7f);
            assert_int_equal(weir_text_is_utf8(text), byte < 0x80);
        }
    }
}

static void test_numbers_of_every_length(void **state)
{
    (void)state;
    struct weir_buffer out = {0};
    uint64_t power = 1;
    for (int digits = 1; digits <= 20; digits++, power *= 10) {
        const uint64_t numbers[] = {power - 1, power, UINT64_MAX / power};
        for (size_t i = 0; i < WEIR_COUNT(numbers); i++) {
            char expected[24];
            snprintf(expected, sizeof expected, "%" PRIu64, numbers[i]);
            out.size = 0;
            weir_buffer_add_unsigned(&out, numbers[i]);
            assert_text(weir_buffer_text(&out), expected);
        }
    }
    weir_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_any_byte_in_any_place),
                                       cmocka_unit_test(test_numbers_of_every_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
