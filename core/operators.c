#include "core/operator.h"

#include "core/running_total/running_total.h"

const struct weir_operator_type *const weir_operators[] = {&weir_operator_running_total, NULL};
