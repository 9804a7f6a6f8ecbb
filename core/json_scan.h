/* The inner loop that the JSON reader and writer share. */
#ifndef WEIR_CORE_JSON_SCAN_H
#define WEIR_CORE_JSON_SCAN_H

#include <endian.h>
#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

/* The first quote, backslash, control character or byte beyond ASCII; `end` if there is none. */
static inline const char *weir_json_skip_plain(const char *at, const char *end)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        /* Flipping bit 1 moves the quote to 0x20, beside the controls. A subtraction sets the top bit of a
         * byte that is too small; its borrow can only disturb later bytes. */
        uint64_t control_or_quote = (word ^ each * 2) - each * 0x21;
        uint64_t backslash = (word ^ each * '\\') - each;
        uint64_t found = (control_or_quote | backslash | word) & each * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && (signed char)*at >= 0x20 && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* The length of the character at `at`, or 0 if it is not UTF-8. */
static inline size_t weir_json_character_size(const char *at, const char *end)
{
    utf8proc_int32_t point;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &point);
    return size < 0 ? 0 : (size_t)size;
}

#endif
