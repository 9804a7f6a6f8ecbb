/* Azure Service Bus, and any other AMQP 1.0 broker, as a source. */
#ifndef WEIR_CONNECTORS_SERVICE_BUS_H
#define WEIR_CONNECTORS_SERVICE_BUS_H

#include "connectors/source.h"

extern const struct weir_source_type weir_source_service_bus;

#endif
