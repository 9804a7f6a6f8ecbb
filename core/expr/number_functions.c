/* Units, rounding, mathematics and bits. The order of each formula's steps is part of its result. */
#include <inttypes.h>
#include <math.h>

#include "core/expr/functions.h"

enum {
    DECIMALS_MAX = 15,
    SHIFT_MAX = 63,
};

static double number(const struct weir_call *call, size_t index)
{
    return weir_value_real(&call->arguments[index]);
}

static enum weir_status compute(const struct weir_call *call, struct weir_value *result,
                                struct weir_error *err)
{
    (void)err;
    const struct weir_function *function = call->function;
    double x = number(call, 0);
    if (function->of_one != NULL)
        *result = weir_value_float(function->of_one(x));
    else
        *result = weir_value_float(function->of_two(x, call->count > 1 ? number(call, 1) : function->factor));
    return WEIR_OK;
}

static double celsius_to_fahrenheit(double x)
{
    return x * 9 / 5 + 32;
}

static double fahrenheit_to_celsius(double x)
{
    return (x - 32) * 5 / 9;
}

static double times(double x, double factor)
{
    return x * factor;
}

static double over(double x, double factor)
{
    return x / factor;
}

static double logarithm(double x, double base)
{
    return log(x) / log(base);
}

static enum weir_status scale(const struct weir_call *call, struct weir_value *result, struct weir_error *err)
{
    double x = number(call, 0), a = number(call, 1), b = number(call, 2);
    double c = number(call, 3), d = number(call, 4);
    if (a == b)
        return weir_fail(err, WEIR_INVALID, "the range to scale from starts and ends at the same number");
    *result = weir_value_float(c + (x - a) * (d - c) / (b - a));
    return WEIR_OK;
}

static enum weir_status round_n(const struct weir_call *call, struct weir_value *result,
                                struct weir_error *err)
{
    int64_t decimals = call->arguments[1].integer;
    if (decimals < 0 || decimals > DECIMALS_MAX)
        return weir_fail(err, WEIR_INVALID, "the number of decimals must be 0 to %d, not %" PRId64,
                         DECIMALS_MAX, decimals);
    double power = 1;
    while (decimals-- > 0)
        power *= 10;
    *result = weir_value_float(round(number(call, 0) * power) / power);
    return WEIR_OK;
}

static enum weir_status absolute(const struct weir_call *call, struct weir_value *result,
                                 struct weir_error *err)
{
    const struct weir_value *x = call->arguments;
    if (x->type == WEIR_VALUE_FLOAT)
        *result = weir_value_float(fabs(x->real));
    else if (x->integer == INT64_MIN)
        return weir_fail(err, WEIR_INVALID, "integer overflow: the result does not fit in 64 bits");
    else
        *result = weir_value_int(x->integer < 0 ? -x->integer : x->integer);
    return WEIR_OK;
}

/* The variant is a set of classes. */
static enum weir_status classify(const struct weir_call *call, struct weir_value *result,
                                 struct weir_error *err)
{
    (void)err;
    *result = weir_value_bool(call->function->variant & 1 << fpclassify(number(call, 0)));
    return WEIR_OK;
}

static enum weir_status combine_bits(const struct weir_call *call, struct weir_value *result,
                                     struct weir_error *err)
{
    (void)err;
    int64_t a = call->arguments[0].integer, b = call->count > 1 ? call->arguments[1].integer : -1;
    int variant = call->function->variant;
    *result = weir_value_int(variant == '&' ? a & b : variant == '|' ? a | b : a ^ b);
    return WEIR_OK;
}

static enum weir_status shift(const struct weir_call *call, struct weir_value *result, struct weir_error *err)
{
    int64_t bits = call->arguments[0].integer, by = call->arguments[1].integer;
    if (by < 0 || by > SHIFT_MAX)
        return weir_fail(err, WEIR_INVALID, "the shift must be 0 to %d, not %" PRId64, SHIFT_MAX, by);
    *result = weir_value_int(call->function->variant == '<' ? (int64_t)((uint64_t)bits << by) : bits >> by);
    return WEIR_OK;
}

const struct weir_function weir_number_functions[] = {
    {"cToF", "N", compute, .of_one = celsius_to_fahrenheit},
    {"fToC", "N", compute, .of_one = fahrenheit_to_celsius},
    {"psiToBar", "N", compute, .of_two = times, .factor = 0.0689476},
    {"barToPsi", "N", compute, .of_two = over, .factor = 0.0689476},
    {"inToCm", "N", compute, .of_two = times, .factor = 2.54},
    {"cmToIn", "N", compute, .of_two = over, .factor = 2.54},
    {"ftToM", "N", compute, .of_two = times, .factor = 0.3048},
    {"mToFt", "N", compute, .of_two = over, .factor = 0.3048},
    {"lbToKg", "N", compute, .of_two = times, .factor = 0.453592},
    {"kgToLb", "N", compute, .of_two = over, .factor = 0.453592},
    {"galToL", "N", compute, .of_two = times, .factor = 3.78541},
    {"lToGal", "N", compute, .of_two = over, .factor = 3.78541},
    {"scale", "NNNNN", .apply = scale},
    {"round", "N", compute, .of_one = round},
    {"round_n", "NI", .apply = round_n},
    {"floor", "N", compute, .of_one = floor},
    {"ceil", "N", compute, .of_one = ceil},
    {"abs", "N", .apply = absolute},
    {"math::abs", "N", .apply = absolute},
    {"math::sqrt", "N", compute, .of_one = sqrt},
    {"math::cbrt", "N", compute, .of_one = cbrt},
    {"math::ln", "N", compute, .of_one = log},
    {"math::log2", "N", compute, .of_one = log2},
    {"math::log10", "N", compute, .of_one = log10},
    {"math::exp", "N", compute, .of_one = exp},
    {"math::exp2", "N", compute, .of_one = exp2},
    {"math::sin", "N", compute, .of_one = sin},
    {"math::cos", "N", compute, .of_one = cos},
    {"math::tan", "N", compute, .of_one = tan},
    {"math::asin", "N", compute, .of_one = asin},
    {"math::acos", "N", compute, .of_one = acos},
    {"math::atan", "N", compute, .of_one = atan},
    {"math::sinh", "N", compute, .of_one = sinh},
    {"math::cosh", "N", compute, .of_one = cosh},
    {"math::tanh", "N", compute, .of_one = tanh},
    {"math::asinh", "N", compute, .of_one = asinh},
    {"math::acosh", "N", compute, .of_one = acosh},
    {"math::atanh", "N", compute, .of_one = atanh},
    {"math::log", "NN", compute, .of_two = logarithm},
    {"math::pow", "NN", compute, .of_two = pow},
    {"math::atan2", "NN", compute, .of_two = atan2},
    {"math::hypot", "NN", compute, .of_two = hypot},
    {"math::is_nan", "N", classify, .variant = 1 << FP_NAN},
    {"math::is_finite", "N", classify, .variant = 1 << FP_ZERO | 1 << FP_SUBNORMAL | 1 << FP_NORMAL},
    {"math::is_infinite", "N", classify, .variant = 1 << FP_INFINITE},
    {"math::is_normal", "N", classify, .variant = 1 << FP_NORMAL},
    {"bitand", "II", combine_bits, .variant = '&'},
    {"bitor", "II", combine_bits, .variant = '|'},
    {"bitxor", "II", combine_bits, .variant = '^'},
    {"bitnot", "I", combine_bits, .variant = '^'},
    {"shl", "II", shift, .variant = '<'},
    {"shr", "II", shift, .variant = '>'},
    {0},
};
