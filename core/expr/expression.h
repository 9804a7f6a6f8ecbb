/* The language of rules: compiled once, at load, and then evaluated over a rule's inputs, $1, $2 and so on.
 */
#ifndef WEIR_CORE_EXPR_EXPRESSION_H
#define WEIR_CORE_EXPR_EXPRESSION_H

#include "core/expr/value.h"
#include "core/item.h"
#include "core/record.h"

enum {
    WEIR_EXPRESSION_DEPTH_MAX = 64,
    WEIR_EXPRESSION_STRING_BYTES_MAX = 1024 * 1024, /* of a string that it builds */
};

#define WEIR_NO_INPUT SIZE_MAX

struct weir_expression;

/* What the place where an expression stands allows. Zeroed, that is a constant. */
struct weir_expression_setting {
    size_t input_count;
    /* Functions' names ignore case. An operator or function of `()` gives `()`; &&, || and ! have three
     * values; `contains` gives `()` rather than false if the tuple holds one. `typeof` sees it, and to `if`
     * it is false. */
    bool like_sql;

    /* Optional, for functions over several messages. It is offered each call of the form name($n) or name(),
     * with `input` from 0 or WEIR_NO_INPUT, before the built-in functions are. If it takes the call, it names
     * the index in `inputs`, at or past `input_count`, at which the caller will put the result. */
    bool (*bind)(void *context, struct weir_text name, size_t input, size_t *slot);
    void *context;
    bool inputs_need_binding; /* any other use of $n is an error */
};

/* `at` gives errors their place: WEIR_CONFIG, with the cause and its column. The result lives in `arena`. */
enum weir_status weir_expression_compile(struct weir_text text, const struct weir_json *at,
                                         const struct weir_expression_setting *setting,
                                         struct weir_arena *arena, const struct weir_expression **expression,
                                         struct weir_error *err);

struct weir_evaluation {
    const struct weir_value *inputs;
    /* For GetMetadataPropertyValue. Without them, every property is absent. */
    const struct weir_record *record;
    const struct weir_item *item;
    struct weir_arena *arena;

    /* Set by a failure: an operator or function met a `()` operand that it cannot use. */
    bool failed_on_empty;
};

/* WEIR_INVALID names the cause. */
enum weir_status weir_expression_evaluate(const struct weir_expression *expression,
                                          struct weir_evaluation *evaluation, struct weir_value *result,
                                          struct weir_error *err);

/* The conditions of the form `$a == $b` that must all hold for the expression to be true. */
struct weir_equalities {
    struct weir_equality {
        size_t left, right; /* from 0 */
    } * pairs;
    size_t count;
    bool are_all; /* it is true exactly when they hold */
};
struct weir_equalities weir_expression_equalities(const struct weir_expression *expression,
                                                  struct weir_arena *arena);

/* The expression on one printable line, with `names[n - 1]` in place of each $n. */
void weir_expression_describe(const struct weir_expression *expression, const struct weir_text *names,
                              struct weir_buffer *out);

#endif
