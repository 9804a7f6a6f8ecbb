#include "core/operator.h"

#include "core/running_total/running_total.h"
#include "core/throttle.h"

const struct weir_operator_type *const weir_operators[] = {
    /* Totals. */
    &weir_operator_running_total,
    /* Rules. */
    /* Windows and rates. */
    &weir_operator_throttle,
    /* Schemas. */
    /* Patterns over readings. */
    /* Patterns that join. */
    NULL,
};
