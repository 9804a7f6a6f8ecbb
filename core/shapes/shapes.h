/* The steps that hold messages against a schema. None has state. */
#ifndef WEIR_CORE_SHAPES_SHAPES_H
#define WEIR_CORE_SHAPES_SHAPES_H

#include "core/operator.h"

extern const struct weir_operator_type weir_operator_validate, weir_operator_defaults, weir_operator_fit;

#endif
