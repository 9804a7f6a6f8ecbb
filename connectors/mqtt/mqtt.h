/* MQTT 5 and 3.1.1, on libmosquitto. */
#ifndef WEIR_CONNECTORS_MQTT_H
#define WEIR_CONNECTORS_MQTT_H

#include "connectors/sink.h"
#include "connectors/source.h"

extern const struct weir_source_type weir_source_mqtt;
extern const struct weir_sink_type weir_sink_mqtt;

#endif
