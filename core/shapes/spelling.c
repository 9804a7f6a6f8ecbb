#include "core/shapes/spelling.h"

#include "core/number.h"
#include "core/timestamp.h"

static const int64_t year_1_ms = -62135596800000, year_10000_ms = 253402300800000;
static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool take_one_of(struct weir_text *rest, const char *marks)
{
    bool found = rest->size > 0 && rest->data[0] != '\0' && strchr(marks, rest->data[0]) != NULL;
    *rest = weir_text_after(*rest, found);
    return found;
}

/* Copies two digits, passing over `mark` before them. If they are not there, it takes nothing. */
static bool take_pair(struct weir_text *rest, const char *mark, char *to)
{
    struct weir_text at = *rest;
    take_one_of(&at, mark);
    if (at.size < 2 || !weir_is_digit(at.data[0]) || !weir_is_digit(at.data[1]))
        return false;
    memcpy(to, at.data, 2);
    *rest = weir_text_after(at, 2);
    return true;
}

static bool take_fraction(struct weir_text *rest, int64_t *us)
{
    size_t count = 0;
    for (int worth = 100000; count < rest->size && weir_is_digit(rest->data[count]); count++, worth /= 10)
        *us += (rest->data[count] - '0') * worth;
    *rest = weir_text_after(*rest, count);
    return count > 0;
}

static bool take_zone(struct weir_text *rest, char *zone)
{
    if (rest->size == 0 || take_one_of(rest, "Zz"))
        return true;
    zone[0] = rest->data[0];
    return take_one_of(rest, "+-") && take_pair(rest, "", zone + 1) &&
           (rest->size == 0 || take_pair(rest, ":", zone + 4));
}

/* Respells it as RFC 3339, whose parser knows the calendar. */
bool weir_iso_time_parse(struct weir_text text, int64_t *us)
{
    char full[] = "YYYY-MM-DDT00:00:00+00:00";
    int64_t fraction_us = 0;
    if (!take_pair(&text, "", full) || !take_pair(&text, "", full + 2) || !take_pair(&text, "-", full + 5) ||
        !take_pair(&text, "-", full + 8))
        return false;
    if (take_one_of(&text, "Tt ")) {
        if (!take_pair(&text, "", full + 11))
            return false;
        bool has_seconds = take_pair(&text, ":", full + 14) && take_pair(&text, ":", full + 17);
        if ((has_seconds && take_one_of(&text, ".,") && !take_fraction(&text, &fraction_us)) ||
            !take_zone(&text, full + 19))
            return false;
    }
    struct weir_timestamp time;
    if (text.size > 0 || !weir_timestamp_parse(weir_text_of(full), &time) || time.ms < year_1_ms ||
        time.ms >= year_10000_ms)
        return false;
    *us = time.ms * 1000 + fraction_us;
    return true;
}

void weir_iso_time_write(struct weir_buffer *out, int64_t us)
{
    int finer = (int)((us % 1000 + 1000) % 1000);
    weir_timestamp_write(out, (us - finer) / 1000);
    out->size--;
    weir_buffer_format(out, "%03dZ", finer);
}

void weir_iso_date_write(struct weir_buffer *out, int64_t days)
{
    weir_timestamp_write(out, days * (WEIR_US_PER_DAY / 1000));
    out->size -= strlen("T00:00:00.000Z");
}

bool weir_base64_parse(struct weir_text text, struct weir_arena *arena, struct weir_text *bytes)
{
    if (text.size > 0 && text.size % 4 == 0 && text.data[text.size - 1] == '=')
        text.size -= text.data[text.size - 2] == '=' ? 2 : 1;
    char *decoded = weir_arena_take(arena, text.size);
    *bytes = (struct weir_text){decoded, 0};
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *letter = memchr(alphabet, text.data[i], sizeof alphabet - 1);
        if (letter == NULL)
            return false;
        bits = bits << 6 | (unsigned)(letter - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            decoded[bytes->size++] = (char)(bits >> bit_count & 0xff);
        }
    }
    /* Bits left over must be zero, which keeps most plain words from passing for base64. */
    return bit_count < 6 && (bits & ((1U << bit_count) - 1)) == 0;
}

void weir_base64_write(struct weir_buffer *out, struct weir_text bytes)
{
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = WEIR_MIN(bytes.size - at, 3);
        unsigned bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < count ? (unsigned char)bytes.data[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            weir_buffer_add_char(out, (char)(i <= count ? alphabet[bits >> (18 - 6 * i) & 63] : '='));
    }
}
