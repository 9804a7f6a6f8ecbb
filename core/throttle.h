/* The `throttle` step: passes at most so many messages a second for each topic filter, and drops the rest. */
#ifndef WEIR_CORE_THROTTLE_H
#define WEIR_CORE_THROTTLE_H

#include "core/operator.h"

extern const struct weir_operator_type weir_operator_throttle;

#endif
