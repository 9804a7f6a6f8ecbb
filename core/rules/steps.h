/* The steps that are made of rules, and the one that rejoins a branch. */
#ifndef WEIR_CORE_RULES_STEPS_H
#define WEIR_CORE_RULES_STEPS_H

#include "core/operator.h"

extern const struct weir_operator_type weir_operator_map, weir_operator_drop, weir_operator_keep,
    weir_operator_branch, weir_operator_concatenate;

#endif
