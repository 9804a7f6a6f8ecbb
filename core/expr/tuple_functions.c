/* Functions of tuples, and of any value. */
#include <math.h>
#include <stdlib.h>

#include "core/expr/characters.h"
#include "core/expr/functions.h"

enum {
    FEW_ITEMS = 16
};

static enum weir_status type_of(const struct weir_call *call, struct weir_value *result,
                                struct weir_error *err)
{
    static const char *const names[] = {
        [WEIR_VALUE_EMPTY] = "empty",   [WEIR_VALUE_BOOL] = "boolean",  [WEIR_VALUE_INT] = "int",
        [WEIR_VALUE_FLOAT] = "float",   [WEIR_VALUE_STRING] = "string", [WEIR_VALUE_TUPLE] = "tuple",
        [WEIR_VALUE_OBJECT] = "object",
    };
    (void)err;
    *result = weir_value_string(weir_text_of(names[call->arguments->type]));
    return WEIR_OK;
}

static enum weir_status length(const struct weir_call *call, struct weir_value *result,
                               struct weir_error *err)
{
    (void)err;
    const struct weir_value *x = call->arguments;
    size_t count = x->type == WEIR_VALUE_TUPLE ? x->tuple.count : weir_characters_count(x->string);
    *result = weir_value_int((int64_t)count);
    return WEIR_OK;
}

static bool holds(const struct weir_value *tuple, const struct weir_value *wanted)
{
    for (size_t i = 0; i < tuple->tuple.count; i++)
        if (weir_value_equal(&tuple->tuple.items[i], wanted))
            return true;
    return false;
}

static bool holds_empty(const struct weir_value *tuple)
{
    return holds(tuple, &(struct weir_value){.type = WEIR_VALUE_EMPTY});
}

/* The variant is the order in which a winner stands to the rest. NaN loses to any number. */
static enum weir_status extreme(const struct weir_call *call, struct weir_value *result,
                                struct weir_error *err)
{
    const struct weir_value *all = call->arguments;
    *result = *all;
    if (all->type != WEIR_VALUE_TUPLE)
        return WEIR_OK;
    if (all->tuple.count == 0)
        return weir_fail(err, WEIR_INVALID, "the array is empty");
    if (holds_empty(all)) {
        *result = (struct weir_value){.type = WEIR_VALUE_EMPTY};
        call->evaluation->failed_on_empty = !call->like_sql;
        return call->like_sql ? WEIR_OK
                              : weir_fail(err, WEIR_INVALID, "one of the values is missing or null");
    }
    *result = weir_value_float(NAN);
    for (size_t i = 0; i < all->tuple.count; i++) {
        const struct weir_value *item = &all->tuple.items[i];
        if (!weir_value_is_number(item))
            return weir_fail(err, WEIR_INVALID, "value %zu is %s, not a number", i + 1,
                             weir_value_type_name(item));
        enum weir_order order = weir_value_order_numbers(item, result);
        if ((int)order == call->function->variant || isnan(weir_value_real(result)) ||
            (order == WEIR_SAME && item->type == WEIR_VALUE_FLOAT))
            *result = *item;
    }
    return WEIR_OK;
}

static enum weir_status contains(const struct weir_call *call, struct weir_value *result,
                                 struct weir_error *err)
{
    (void)err;
    *result = weir_value_bool(holds(&call->arguments[0], &call->arguments[1]));
    if (call->like_sql && !result->boolean && holds_empty(&call->arguments[0]))
        *result = (struct weir_value){.type = WEIR_VALUE_EMPTY};
    return WEIR_OK;
}

struct hashed {
    uint64_t hash;
    const struct weir_value *value;
};

static int compare_hashed(const void *left, const void *right)
{
    const struct hashed *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static struct hashed *sort_by_hash(const struct weir_value *tuple, struct weir_arena *arena)
{
    struct hashed *sorted = weir_arena_take(arena, tuple->tuple.count * sizeof *sorted);
    for (size_t i = 0; i < tuple->tuple.count; i++)
        sorted[i] = (struct hashed){weir_value_hash(&tuple->tuple.items[i], 0), &tuple->tuple.items[i]};
    qsort(sorted, tuple->tuple.count, sizeof *sorted, compare_hashed);
    return sorted;
}

static bool counts_as_found(const struct weir_call *call, const struct weir_value *value)
{
    return !call->like_sql || value->type != WEIR_VALUE_EMPTY;
}

/* Both may come from one message, so trying every pair could take minutes. */
static bool long_tuples_meet(const struct weir_call *call)
{
    const struct weir_value *a = &call->arguments[0], *b = &call->arguments[1];
    const struct hashed *left = sort_by_hash(a, call->evaluation->arena);
    const struct hashed *right = sort_by_hash(b, call->evaluation->arena);
    size_t start = 0;
    for (size_t i = 0; i < a->tuple.count; i++) {
        while (start < b->tuple.count && right[start].hash < left[i].hash)
            start++;
        if (!counts_as_found(call, left[i].value))
            continue;
        for (size_t j = start; j < b->tuple.count && right[j].hash == left[i].hash; j++)
            if (weir_value_equal(left[i].value, right[j].value))
                return true;
    }
    return false;
}

static enum weir_status contains_any(const struct weir_call *call, struct weir_value *result,
                                     struct weir_error *err)
{
    (void)err;
    const struct weir_value *a = &call->arguments[0], *b = &call->arguments[1];
    bool found = false;
    if (WEIR_MIN(a->tuple.count, b->tuple.count) > FEW_ITEMS)
        found = long_tuples_meet(call);
    else
        for (size_t i = 0; i < b->tuple.count && !found; i++)
            found = counts_as_found(call, &b->tuple.items[i]) && holds(a, &b->tuple.items[i]);
    bool is_unknown = call->like_sql && !found && (holds_empty(a) || holds_empty(b));
    *result = is_unknown ? (struct weir_value){.type = WEIR_VALUE_EMPTY} : weir_value_bool(found);
    return WEIR_OK;
}

const struct weir_function weir_tuple_functions[] = {
    {"typeof", "A", type_of, .sees_type = true},
    {"len", "L", length, .gathers = true},
    {"min", "V", extreme, .gathers = true, .variant = WEIR_BELOW},
    {"max", "V", extreme, .gathers = true, .variant = WEIR_ABOVE},
    {"contains", "TA", .apply = contains},
    {"contains_any", "TT", .apply = contains_any},
    {0},
};
