/* The steps that watch each asset's readings. docs/patterns.md has the rules. */
#ifndef WEIR_CORE_PATTERNS_PATTERNS_H
#define WEIR_CORE_PATTERNS_PATTERNS_H

#include "core/operator.h"

extern const struct weir_operator_type weir_operator_report_by_exception, weir_operator_smooth_readings,
    weir_operator_stable_alarm, weir_operator_offline_detection;

#endif
