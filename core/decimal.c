#include "core/decimal.h"

#include "core/number.h"

typedef unsigned __int128 uint128;

enum {
    PLACES = 18,
    WORD_DIGITS = 19, /* any number of this many digits fits 64 bits */
};
#define ONE UINT64_C(1000000000000000000)
/* The range is the same either way, so negating is always safe. */
#define UNITS_MAX (~(uint128)0 >> 1)

static uint64_t power_of_ten(int64_t exponent)
{
    uint64_t power = 1;
    for (uint64_t square = 10; exponent > 0; exponent >>= 1, square *= square)
        if (exponent & 1)
            power *= square;
    return power;
}

/* The digits times 10^shift, whatever their number. Overflow ends the loop within 40 turns. */
static bool scale_and_round(const struct weir_number *number, int64_t shift, uint128 *units)
{
    int64_t count = (int64_t)weir_number_digit_count(number), kept = count + shift;
    *units = 0;
    for (int64_t i = 0; i < kept; i++) {
        if (*units > UNITS_MAX / 10)
            return false;
        *units = *units * 10 + (i < count ? weir_number_digit(number, (size_t)i) : 0);
    }
    if (kept >= 0 && kept < count) {
        unsigned first_cut = weir_number_digit(number, (size_t)kept);
        bool tie = first_cut == 5 && kept + 1 == count;
        *units += tie ? (*units & 1) : first_cut >= 5;
    }
    return *units <= UNITS_MAX;
}

bool weir_decimal_parse(struct weir_text text, struct weir_decimal *value)
{
    struct weir_number number;
    if (!weir_number_split(text, &number))
        return false;
    size_t count = weir_number_digit_count(&number);
    int64_t shift = number.exponent + PLACES;
    uint128 units;
    if (count <= WORD_DIGITS && shift >= 0 && shift <= WORD_DIGITS) {
        uint64_t digits = 0;
        for (size_t i = 0; i < count; i++)
            digits = digits * 10 + weir_number_digit(&number, i);
        units = (uint128)digits * power_of_ten(shift);
    } else if (!scale_and_round(&number, shift, &units)) {
        return false;
    }
    value->units = number.negative ? -(__int128)units : (__int128)units;
    return true;
}

bool weir_decimal_add(struct weir_decimal a, struct weir_decimal b, struct weir_decimal *sum)
{
    __int128 units;
    if (__builtin_add_overflow(a.units, b.units, &units) || units < -(__int128)UNITS_MAX)
        return false;
    sum->units = units;
    return true;
}

static void add_padded(struct weir_buffer *out, uint64_t number, size_t width)
{
    char *digits = weir_buffer_room(out, width);
    out->size += width;
    for (; width > 0; number /= 10)
        digits[--width] = (char)('0' + number % 10);
}

static void add_fraction(struct weir_buffer *out, uint64_t fraction)
{
    size_t width = PLACES;
    for (; fraction % 100000 == 0; fraction /= 100000)
        width -= 5;
    for (; fraction % 10 == 0; fraction /= 10)
        width--;
    weir_buffer_add_char(out, '.');
    add_padded(out, fraction, width);
}

/* 10^18 is 2^18 * 5^18, and after the shift a value below 4.8 million needs no 128-bit division. */
static uint128 whole_part(uint128 units)
{
    uint128 shifted = units >> PLACES;
    return shifted <= UINT64_MAX ? (uint64_t)shifted / (ONE >> PLACES) : units / ONE;
}

void weir_decimal_write(struct weir_buffer *out, struct weir_decimal value)
{
    if (value.units < 0)
        weir_buffer_add_char(out, '-');
    uint128 units = value.units < 0 ? 0 - (uint128)value.units : (uint128)value.units;
    uint128 whole = whole_part(units);
    if (whole <= UINT64_MAX) {
        weir_buffer_add_unsigned(out, (uint64_t)whole);
    } else {
        weir_buffer_add_unsigned(out, (uint64_t)(whole / ONE));
        add_padded(out, (uint64_t)(whole % ONE), PLACES);
    }
    uint64_t fraction = (uint64_t)(units - whole * ONE);
    if (fraction != 0)
        add_fraction(out, fraction);
}
