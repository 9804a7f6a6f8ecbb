/* Reference data: JSON Lines under a key, a row a line. Every version comes through the log, as a DATASET
 * record, and the graph holds the latest of each. */
#ifndef WEIR_CORE_DATASETS_DATASET_H
#define WEIR_CORE_DATASETS_DATASET_H

#include "core/expr/expression.h"
#include "core/operator.h"
#include "core/rules/field.h"

struct weir_dataset;

/* NULL if it was never loaded. Valid during the call of the step. */
struct weir_dataset *weir_step_dataset(const struct weir_step *step, struct weir_text key);

/* How a message finds its row. Configuration. */
struct weir_match;

/* `fields` are the expression's inputs in order, of which those from $context are the candidate row's.
 * Without an expression the first row matches. The match keeps both pointers. */
const struct weir_match *weir_match_compile(const struct weir_field *fields, size_t count,
                                            const struct weir_expression *expression,
                                            struct weir_arena *arena);

/* The first row that matches, or NULL. It lives in the step's arena. `inputs` has the message's values at
 * their places, none of them empty, and room for the row's. Equalities are looked up by hash. */
const struct weir_json *weir_dataset_find(struct weir_dataset *dataset, const struct weir_match *match,
                                          struct weir_value *inputs, struct weir_step *step,
                                          const struct weir_item *item);

#endif
