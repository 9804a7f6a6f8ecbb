/* The running total: adds each reading to its asset's total. docs/running-total.md has the rules. */
#ifndef WEIR_CORE_RUNNING_TOTAL_H
#define WEIR_CORE_RUNNING_TOTAL_H

#include "core/operator.h"

extern const struct weir_operator_type weir_operator_running_total;

#endif
