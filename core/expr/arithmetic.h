/* The binary operators but && and ||, on values. */
#ifndef WEIR_CORE_EXPR_ARITHMETIC_H
#define WEIR_CORE_EXPR_ARITHMETIC_H

#include "core/expr/builder.h"
#include "core/expr/tokens.h"

/* Puts the result in `left`. `joined` is shared along a chain, so that a + b + c + ... copies each part once.
 * WEIR_END, with `left` unchanged, if the operator does not take these types. */
enum weir_status weir_operate(enum weir_token_kind symbol, struct weir_value *left,
                              const struct weir_value *right, struct weir_builder *joined,
                              struct weir_error *err);

/* The types that it takes, for messages. */
const char *weir_operands_wanted(enum weir_token_kind symbol);

#endif
