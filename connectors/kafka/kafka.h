#ifndef WEIR_CONNECTORS_KAFKA_KAFKA_H
#define WEIR_CONNECTORS_KAFKA_KAFKA_H

#include "connectors/sink.h"
#include "connectors/source.h"

extern const struct weir_source_type weir_source_kafka, weir_source_event_hubs;
extern const struct weir_sink_type weir_sink_kafka, weir_sink_event_hubs;

#endif
