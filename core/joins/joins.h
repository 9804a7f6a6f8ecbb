/* The steps that join two kinds of message. docs/joins.md has the rules. */
#ifndef WEIR_CORE_JOINS_JOINS_H
#define WEIR_CORE_JOINS_JOINS_H

#include "core/operator.h"

extern const struct weir_operator_type weir_operator_align_by_time, weir_operator_correlate_by_id;

#endif
