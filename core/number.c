#include "core/number.h"

enum {
    EXPONENT_DIGITS_MAX = 18
};
static const int64_t vast = 1000000000000000000;

static bool take(struct weir_text *rest, char byte)
{
    if (rest->size == 0 || rest->data[0] != byte)
        return false;
    *rest = weir_text_after(*rest, 1);
    return true;
}

static struct weir_text take_digits(struct weir_text *rest)
{
    struct weir_text digits = {rest->data, 0};
    while (digits.size < rest->size && weir_is_digit(rest->data[digits.size]))
        digits.size++;
    *rest = weir_text_after(*rest, digits.size);
    return digits;
}

static struct weir_text without_leading_zeros(struct weir_text digits)
{
    while (take(&digits, '0')) {
    }
    return digits;
}

static struct weir_text without_trailing_zeros(struct weir_text digits)
{
    while (digits.size > 0 && digits.data[digits.size - 1] == '0')
        digits.size--;
    return digits;
}

static bool take_exponent(struct weir_text *rest, struct weir_number *number)
{
    bool negative = !take(rest, '+') && take(rest, '-');
    struct weir_text digits = take_digits(rest);
    if (digits.size == 0)
        return false;
    digits = without_leading_zeros(digits);
    int64_t size = 0;
    if (digits.size > EXPONENT_DIGITS_MAX) {
        number->vast_exponent = digits;
        size = vast;
    } else {
        for (size_t i = 0; i < digits.size; i++)
            size = size * 10 + (digits.data[i] - '0');
    }
    number->exponent = negative ? -size : size;
    return true;
}

bool weir_number_split(struct weir_text text, struct weir_number *number)
{
    *number = (struct weir_number){.negative = take(&text, '-')};
    struct weir_text whole = take_digits(&text), fraction = {0};
    if (whole.size == 0 || (whole.size > 1 && whole.data[0] == '0'))
        return false;
    if (take(&text, '.')) {
        fraction = take_digits(&text);
        if (fraction.size == 0)
            return false;
    }
    if ((take(&text, 'e') || take(&text, 'E')) && !take_exponent(&text, number))
        return false;

    whole = without_leading_zeros(whole);
    fraction = without_trailing_zeros(fraction);
    number->head = fraction.size > 0 ? whole : without_trailing_zeros(whole);
    number->tail = whole.size > 0 ? fraction : without_leading_zeros(fraction);
    number->exponent += (int64_t)(whole.size - number->head.size) - (int64_t)fraction.size;
    if (weir_number_digit_count(number) == 0)
        *number = (struct weir_number){0};
    return text.size == 0;
}
