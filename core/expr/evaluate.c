/* Walks a compiled expression. Its depth was bounded at load. */
#include "core/expr/arithmetic.h"
#include "core/expr/functions.h"
#include "core/expr/metadata.h"

struct walk {
    struct weir_evaluation *evaluation;
    bool like_sql;
    struct weir_error *err;
};

static const struct weir_value empty = {.type = WEIR_VALUE_EMPTY};

static enum weir_status evaluate_branch(const struct walk *walk, const struct weir_term *term,
                                        struct weir_value *result);

WEIR_INLINE enum weir_status evaluate(const struct walk *walk, const struct weir_term *term,
                                      struct weir_value *result)
{
    if (term->kind > WEIR_TERM_INPUT)
        return evaluate_branch(walk, term, result);
    *result = term->kind == WEIR_TERM_INPUT ? walk->evaluation->inputs[term->input.index] : term->constant;
    if (result->type == WEIR_VALUE_FAULT)
        return weir_fail(walk->err, WEIR_INVALID, "%.*s", WEIR_TEXT_ARG(result->string));
    return WEIR_OK;
}

/* "$1 is a string" if `term` is an input, and otherwise with `role` in place of the $1. */
static const char *say_type(const struct walk *walk, const struct weir_term *term, const char *role,
                            const struct weir_value *value)
{
    struct weir_arena *arena = walk->evaluation->arena;
    if (term != NULL && term->kind == WEIR_TERM_INPUT && !term->input.is_bound)
        return weir_arena_format(arena, "$%zu is %s", term->input.index + 1, weir_value_type_name(value))
            .data;
    return weir_arena_format(arena, "%s is %s", role, weir_value_type_name(value)).data;
}

static enum weir_status fail_on_type(const struct walk *walk, const char *name, const char *wanted,
                                     const struct weir_term *term, const char *role,
                                     const struct weir_value *value)
{
    walk->evaluation->failed_on_empty = value->type == WEIR_VALUE_EMPTY;
    return weir_fail(walk->err, WEIR_INVALID, "\"%s\" needs %s, but %s", name, wanted,
                     say_type(walk, term, role, value));
}

static bool is_sql_null(const struct walk *walk, const struct weir_value *value)
{
    return walk->like_sql && value->type == WEIR_VALUE_EMPTY;
}

/* A boolean, or SQL's null. */
static enum weir_status evaluate_truth(const struct walk *walk, const char *name,
                                       const struct weir_term *term, struct weir_value *result)
{
    TRY(evaluate(walk, term, result));
    if (result->type == WEIR_VALUE_BOOL || is_sql_null(walk, result))
        return WEIR_OK;
    return fail_on_type(walk, name, "true or false", term, "the condition", result);
}

static enum weir_status evaluate_logic(const struct walk *walk, const struct weir_term *term,
                                       struct weir_value *result)
{
    bool decisive = term->operands[1].joined_by == WEIR_TOKEN_OR, is_unknown = false;
    for (size_t i = 0; i < term->count; i++) {
        TRY(evaluate_truth(walk, decisive ? "||" : "&&", &term->operands[i], result));
        if (result->type == WEIR_VALUE_EMPTY)
            is_unknown = true;
        else if (result->boolean == decisive)
            return WEIR_OK;
    }
    if (is_unknown)
        *result = empty;
    return WEIR_OK;
}

static enum weir_status evaluate_negation(const struct walk *walk, const struct weir_term *term,
                                          struct weir_value *result)
{
    TRY(evaluate(walk, term, result));
    if (result->type == WEIR_VALUE_FLOAT)
        result->real = -result->real;
    else if (result->type != WEIR_VALUE_INT)
        return is_sql_null(walk, result) ? WEIR_OK
                                         : fail_on_type(walk, "-", "a number", term, "its operand", result);
    else if (__builtin_sub_overflow(0, result->integer, &result->integer))
        return weir_fail(walk->err, WEIR_INVALID,
                         "integer overflow: the negated number does not fit in 64 bits");
    return WEIR_OK;
}

static enum weir_status fail_on_operands(const struct walk *walk, const struct weir_term *chain, size_t index,
                                         const struct weir_value *left, const struct weir_value *right)
{
    enum weir_token_kind symbol = chain->operands[index].joined_by;
    walk->evaluation->failed_on_empty =
        symbol > WEIR_TOKEN_UNEQUAL && (left->type == WEIR_VALUE_EMPTY || right->type == WEIR_VALUE_EMPTY);
    return weir_fail(walk->err, WEIR_INVALID, "\"%s\" needs %s, but %s and %s", weir_token_symbol(symbol),
                     weir_operands_wanted(symbol),
                     say_type(walk, index == 1 ? chain->operands : NULL, "the left side", left),
                     say_type(walk, &chain->operands[index], "the right side", right));
}

static enum weir_status evaluate_chain(const struct walk *walk, const struct weir_term *term,
                                       struct weir_value *result)
{
    struct weir_builder joined = {walk->evaluation->arena, .bytes_max = WEIR_EXPRESSION_STRING_BYTES_MAX};
    TRY(evaluate(walk, term->operands, result));
    for (size_t i = 1; i < term->count; i++) {
        struct weir_value right;
        TRY(evaluate(walk, &term->operands[i], &right));
        if (is_sql_null(walk, result) || is_sql_null(walk, &right)) {
            *result = empty;
            continue;
        }
        enum weir_status status =
            weir_operate(term->operands[i].joined_by, result, &right, &joined, walk->err);
        if (status != WEIR_OK)
            return status == WEIR_END ? fail_on_operands(walk, term, i, result, &right) : status;
    }
    return WEIR_OK;
}

static enum weir_status evaluate_tuple(const struct walk *walk, const struct weir_term *term,
                                       struct weir_value *result)
{
    struct weir_value *items = weir_arena_take(walk->evaluation->arena, term->count * sizeof *items);
    for (size_t i = 0; i < term->count; i++) {
        TRY(evaluate(walk, &term->operands[i], &items[i]));
        if (items[i].type == WEIR_VALUE_OBJECT)
            return weir_fail(walk->err, WEIR_INVALID, "a list cannot hold objects, but %s",
                             say_type(walk, &term->operands[i], "one of its values", &items[i]));
    }
    *result = (struct weir_value){WEIR_VALUE_TUPLE, .tuple = {items, term->count}};
    return WEIR_OK;
}

#define TYPE(name) (1U << WEIR_VALUE_##name)

/* By the letters of a function's `takes`. */
static const struct parameter {
    unsigned types;
    const char *name;
} parameters['Z' - 'A'] = {
    ['N' - 'A'] = {TYPE(INT) | TYPE(FLOAT), "a number"},
    ['I' - 'A'] = {TYPE(INT), "an integer"},
    ['S' - 'A'] = {TYPE(STRING), "a string"},
    ['P' - 'A'] = {TYPE(STRING), "a string"},
    ['T' - 'A'] = {TYPE(TUPLE), "an array or a list such as (1, 2)"},
    ['L' - 'A'] = {TYPE(STRING) | TYPE(TUPLE), "a string or an array"},
    ['V' - 'A'] = {TYPE(INT) | TYPE(FLOAT) | TYPE(TUPLE), "numbers or an array"},
    [0] = {~TYPE(OBJECT), "a value other than an object"},
};

static enum weir_status evaluate_call(const struct walk *walk, const struct weir_term *term,
                                      struct weir_value *result)
{
    const struct weir_function *function = term->call.function;
    struct weir_value arguments[WEIR_ARGUMENTS_MAX];
    size_t misfit = SIZE_MAX;
    bool has_null = false;
    for (size_t i = 0; i < term->count; i++) {
        TRY(evaluate(walk, &term->operands[i], &arguments[i]));
        has_null |= is_sql_null(walk, &arguments[i]);
        bool fits = parameters[function->takes[i] - 'A'].types & 1U << arguments[i].type;
        if (!fits && (misfit == SIZE_MAX || arguments[i].type == WEIR_VALUE_EMPTY))
            misfit = i;
    }
    if (has_null && !function->sees_type) {
        *result = empty;
        return WEIR_OK;
    }
    if (misfit != SIZE_MAX && !(walk->like_sql && function->sees_type))
        return fail_on_type(
            walk, function->name, parameters[function->takes[misfit] - 'A'].name, &term->operands[misfit],
            weir_arena_format(walk->evaluation->arena, "argument %zu", misfit + 1).data, &arguments[misfit]);
    struct weir_call call = {function,    term->call.regex, arguments,
                             term->count, walk->like_sql,   walk->evaluation};
    if (function->apply(&call, result, walk->err) != WEIR_OK)
        return weir_wrap(walk->err, "%s", function->name);
    return WEIR_OK;
}

static struct weir_value read_metadata(const struct weir_evaluation *evaluation,
                                       const struct weir_metadata_path *path)
{
    if (evaluation->record == NULL || evaluation->item == NULL)
        return empty;
    return weir_value_from_json(
        weir_metadata_get(path, evaluation->record, evaluation->item, evaluation->arena), evaluation->arena);
}

static enum weir_status evaluate_branch(const struct walk *walk, const struct weir_term *term,
                                        struct weir_value *result)
{
    switch (term->kind) {
    case WEIR_TERM_CHAIN:
        return evaluate_chain(walk, term, result);
    case WEIR_TERM_LOGIC:
        return evaluate_logic(walk, term, result);
    case WEIR_TERM_CALL:
        return evaluate_call(walk, term, result);
    case WEIR_TERM_TUPLE:
        return evaluate_tuple(walk, term, result);
    case WEIR_TERM_NEGATE:
        return evaluate_negation(walk, term->operands, result);
    case WEIR_TERM_NOT:
        TRY(evaluate_truth(walk, "!", term->operands, result));
        if (result->type == WEIR_VALUE_BOOL)
            result->boolean = !result->boolean;
        return WEIR_OK;
    case WEIR_TERM_IF:
        TRY(evaluate_truth(walk, "if", term->operands, result));
        return evaluate(walk, &term->operands[result->type == WEIR_VALUE_BOOL && result->boolean ? 1 : 2],
                        result);
    default:
        *result = read_metadata(walk->evaluation, term->metadata);
        return WEIR_OK;
    }
}

enum weir_status weir_expression_evaluate(const struct weir_expression *expression,
                                          struct weir_evaluation *evaluation, struct weir_value *result,
                                          struct weir_error *err)
{
    evaluation->failed_on_empty = false;
    return evaluate(&(struct walk){evaluation, expression->like_sql, err}, &expression->root, result);
}
