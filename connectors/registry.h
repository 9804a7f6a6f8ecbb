/* Every source and sink. */
#ifndef WEIR_CONNECTORS_REGISTRY_H
#define WEIR_CONNECTORS_REGISTRY_H

#include "schemas/config.h"

extern const struct weir_catalog weir_connectors;

#endif
