/* The built-in functions. */
#ifndef WEIR_CORE_EXPR_FUNCTIONS_H
#define WEIR_CORE_EXPR_FUNCTIONS_H

#include "core/expr/builder.h"
#include "core/expr/tree.h"

enum {
    WEIR_ARGUMENTS_MAX = 5
};

/* The arguments have the types that the function takes. */
struct weir_call {
    const struct weir_function *function;
    const struct weir_regex *regex;
    const struct weir_value *arguments;
    size_t count;
    bool like_sql;
    struct weir_evaluation *evaluation;
};

/* A table ends with a row that has no name. */
struct weir_function {
    const char *name;
    /* A letter for each argument: Number, Integer, String, Pattern, Tuple, Length (a string or a tuple),
     * Values (a number or a tuple) or Anything. */
    const char *takes;
    /* The caller puts the function's name before a failure. */
    enum weir_status (*apply)(const struct weir_call *call, struct weir_value *result,
                              struct weir_error *err);
    bool last_is_optional;
    bool gathers;   /* several arguments become one tuple */
    bool sees_type; /* of anything, even in SQL */
    /* For an `apply` that several rows share. */
    double (*of_one)(double);
    double (*of_two)(double, double);
    double factor;
    int variant;
};

extern const struct weir_function weir_number_functions[], weir_string_functions[], weir_tuple_functions[];

/* NULL if there is none. */
const struct weir_function *weir_function_find(struct weir_text name, bool ignores_case);

/* What to write for a word of another language, such as `and`. NULL for any other. */
const char *weir_function_habit(struct weir_text name);

/* Why `name`, which is not known here, is not, and what may have been meant. */
const char *weir_function_advice(struct weir_text name, bool is_called, bool in_window,
                                 struct weir_arena *arena);

/* Adds the value as `str::from` has it. */
void weir_builder_add_value(struct weir_builder *builder, const struct weir_value *value);

#endif
