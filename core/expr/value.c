#include "core/expr/value.h"

#include <math.h>
#include <xxhash.h>

enum {
    INTEGER_BYTES_MAX = 20
};

static struct weir_value from_array(const struct weir_json *array, struct weir_arena *arena)
{
    struct weir_value *items = weir_arena_take(arena, array->count * sizeof *items);
    size_t count = 0;
    WEIR_JSON_EACH (element, array) {
        items[count] = weir_value_from_json(element, arena);
        if (items[count++].type == WEIR_VALUE_OBJECT)
            return (struct weir_value){WEIR_VALUE_OBJECT, .object = array};
    }
    return (struct weir_value){WEIR_VALUE_TUPLE, .tuple = {items, count}};
}

struct weir_value weir_value_from_json(const struct weir_json *json, struct weir_arena *arena)
{
    int64_t integer;
    switch (json ? json->type : WEIR_JSON_NULL) {
    case WEIR_JSON_NUMBER:
        return json->integer && weir_json_signed(json, &integer)
                   ? weir_value_int(integer)
                   : weir_value_float(weir_float_read(json->text));
    case WEIR_JSON_STRING:
        return weir_value_string(json->text);
    case WEIR_JSON_FALSE:
    case WEIR_JSON_TRUE:
        return weir_value_bool(json->type == WEIR_JSON_TRUE);
    case WEIR_JSON_ARRAY:
        return from_array(json, arena);
    case WEIR_JSON_OBJECT:
        return (struct weir_value){WEIR_VALUE_OBJECT, .object = json};
    case WEIR_JSON_NULL:
        break;
    }
    return (struct weir_value){.type = WEIR_VALUE_EMPTY};
}

static struct weir_text spell_integer(int64_t integer, struct weir_arena *arena)
{
    char *end = (char *)weir_arena_take(arena, INTEGER_BYTES_MAX) + INTEGER_BYTES_MAX, *at = end;
    uint64_t size = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    do {
        *--at = (char)('0' + size % 10);
    } while ((size /= 10) > 0);
    if (integer < 0)
        *--at = '-';
    return (struct weir_text){at, (size_t)(end - at)};
}

static enum weir_status float_to_json(double real, struct weir_arena *arena, const struct weir_json **json,
                                      struct weir_error *err)
{
    if (!isfinite(real))
        return weir_fail(err, WEIR_INVALID, "the result is %s, which JSON cannot hold",
                         isnan(real) ? "not a number (NaN)" : "infinite (as after a division by zero)");
    char *text = weir_arena_take(arena, WEIR_FLOAT_BYTES_MAX);
    *json = weir_json_new(arena, WEIR_JSON_NUMBER, (struct weir_text){text, weir_float_spell(real, text)});
    return WEIR_OK;
}

static enum weir_status tuple_to_json(const struct weir_value *value, struct weir_arena *arena,
                                      const struct weir_json **json, struct weir_error *err)
{
    struct weir_json *array = weir_json_new(arena, WEIR_JSON_ARRAY, (struct weir_text){0});
    for (size_t i = 0; i < value->tuple.count; i++) {
        const struct weir_json *element;
        TRY(weir_value_to_json(&value->tuple.items[i], arena, &element, err));
        weir_json_append(arena, array, (struct weir_text){0}, element);
    }
    *json = array;
    return WEIR_OK;
}

enum weir_status weir_value_to_json(const struct weir_value *value, struct weir_arena *arena,
                                    const struct weir_json **json, struct weir_error *err)
{
    switch (value->type) {
    case WEIR_VALUE_FLOAT:
        return float_to_json(value->real, arena, json, err);
    case WEIR_VALUE_TUPLE:
        return tuple_to_json(value, arena, json, err);
    case WEIR_VALUE_FAULT:
        return weir_fail(err, WEIR_INVALID, "%.*s", WEIR_TEXT_ARG(value->string));
    case WEIR_VALUE_INT:
        *json = weir_json_new(arena, WEIR_JSON_NUMBER, spell_integer(value->integer, arena));
        return WEIR_OK;
    case WEIR_VALUE_STRING:
        *json = weir_json_new(arena, WEIR_JSON_STRING, value->string);
        return WEIR_OK;
    case WEIR_VALUE_BOOL:
        *json = value->boolean ? weir_json_new(arena, WEIR_JSON_TRUE, WEIR_TEXT("true"))
                               : weir_json_new(arena, WEIR_JSON_FALSE, WEIR_TEXT("false"));
        return WEIR_OK;
    case WEIR_VALUE_OBJECT:
        *json = value->object;
        return WEIR_OK;
    case WEIR_VALUE_EMPTY:
        break;
    }
    *json = weir_json_new(arena, WEIR_JSON_NULL, WEIR_TEXT("null"));
    return WEIR_OK;
}

#define ORDER(a, b) \
    ((a) < (b) ? WEIR_BELOW : (a) > (b) ? WEIR_ABOVE : (a) == (b) ? WEIR_SAME : WEIR_UNORDERED)

static bool is_whole(double real)
{
    return real >= -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real;
}

enum weir_order weir_value_order_numbers(const struct weir_value *a, const struct weir_value *b)
{
    if (a->type == WEIR_VALUE_INT && b->type == WEIR_VALUE_INT)
        return ORDER(a->integer, b->integer);
    double left = weir_value_real(a), right = weir_value_real(b);
    if (left != right || a->type == b->type)
        return ORDER(left, right);
    /* The integer may have been rounded, even up to 2^63. */
    if (!is_whole(left))
        return a->type == WEIR_VALUE_INT ? WEIR_BELOW : WEIR_ABOVE;
    return a->type == WEIR_VALUE_INT ? ORDER(a->integer, (int64_t)right) : ORDER((int64_t)left, b->integer);
}

bool weir_value_equal(const struct weir_value *a, const struct weir_value *b)
{
    if (weir_value_is_number(a) && weir_value_is_number(b))
        return weir_value_order_numbers(a, b) == WEIR_SAME;
    if (a->type != b->type)
        return false;
    switch (a->type) {
    case WEIR_VALUE_STRING:
        return weir_text_equal(a->string, b->string);
    case WEIR_VALUE_BOOL:
        return a->boolean == b->boolean;
    case WEIR_VALUE_OBJECT:
        return weir_json_fingerprint(a->object) == weir_json_fingerprint(b->object);
    case WEIR_VALUE_TUPLE:
        if (a->tuple.count != b->tuple.count)
            return false;
        for (size_t i = 0; i < a->tuple.count; i++)
            if (!weir_value_equal(&a->tuple.items[i], &b->tuple.items[i]))
                return false;
        return true;
    default:
        return a->type == WEIR_VALUE_EMPTY;
    }
}

static uint64_t hash_word(uint64_t word, enum weir_value_type type, uint64_t seed)
{
    uint64_t words[] = {word, type};
    return XXH3_64bits_withSeed(words, sizeof words, seed);
}

uint64_t weir_value_hash(const struct weir_value *value, uint64_t seed)
{
    switch (value->type) {
    case WEIR_VALUE_STRING:
        return XXH3_64bits_withSeed(value->string.data, value->string.size, seed);
    case WEIR_VALUE_INT:
        return hash_word((uint64_t)value->integer, WEIR_VALUE_INT, seed);
    case WEIR_VALUE_FLOAT:
        return is_whole(value->real) ? hash_word((uint64_t)(int64_t)value->real, WEIR_VALUE_INT, seed)
                                     : XXH3_64bits_withSeed(&value->real, sizeof value->real, seed);
    case WEIR_VALUE_BOOL:
        return hash_word(value->boolean, value->type, seed);
    case WEIR_VALUE_OBJECT:
        return hash_word(weir_json_fingerprint(value->object), value->type, seed);
    case WEIR_VALUE_TUPLE:
        for (size_t i = 0; i < value->tuple.count; i++)
            seed = weir_value_hash(&value->tuple.items[i], seed);
        return hash_word(value->tuple.count, value->type, seed);
    default:
        return hash_word(0, value->type, seed);
    }
}

static void write_tuple(struct weir_buffer *out, const struct weir_value *value)
{
    weir_buffer_add_char(out, '(');
    for (size_t i = 0; i < value->tuple.count; i++) {
        const struct weir_value *item = &value->tuple.items[i];
        struct weir_text quote = {"\"", item->type == WEIR_VALUE_STRING};
        if (i > 0)
            weir_buffer_add(out, WEIR_TEXT(", "));
        weir_buffer_add(out, quote);
        weir_value_write_text(out, item);
        weir_buffer_add(out, quote);
    }
    weir_buffer_add_char(out, ')');
}

void weir_value_write_text(struct weir_buffer *out, const struct weir_value *value)
{
    switch (value->type) {
    case WEIR_VALUE_EMPTY:
        weir_buffer_add(out, WEIR_TEXT("()"));
        break;
    case WEIR_VALUE_BOOL:
        weir_buffer_add(out, value->boolean ? WEIR_TEXT("true") : WEIR_TEXT("false"));
        break;
    case WEIR_VALUE_INT:
        weir_buffer_add_signed(out, value->integer);
        break;
    case WEIR_VALUE_FLOAT:
        weir_float_write_plain(out, value->real);
        break;
    case WEIR_VALUE_STRING:
    case WEIR_VALUE_FAULT:
        weir_buffer_add(out, value->string);
        break;
    case WEIR_VALUE_TUPLE:
        write_tuple(out, value);
        break;
    case WEIR_VALUE_OBJECT:
        weir_json_write(out, value->object);
        break;
    }
}

const char *weir_value_type_name(const struct weir_value *value)
{
    static const char *const names[] = {
        [WEIR_VALUE_EMPTY] = "missing or null", [WEIR_VALUE_BOOL] = "a boolean",
        [WEIR_VALUE_INT] = "an integer",        [WEIR_VALUE_FLOAT] = "a float",
        [WEIR_VALUE_STRING] = "a string",       [WEIR_VALUE_TUPLE] = "an array",
        [WEIR_VALUE_OBJECT] = "an object",      [WEIR_VALUE_FAULT] = "unusable",
    };
    if (value->type == WEIR_VALUE_OBJECT && value->object->type == WEIR_JSON_ARRAY)
        return "an array that holds an object";
    return names[value->type];
}
