/* From the filters that a user wrote to the subscriptions that a broker gets. A broker may send a message
 * once for every subscription that it matches, so filters that overlap are merged into a wider one. */
#ifndef WEIR_CONNECTORS_MQTT_FILTERS_H
#define WEIR_CONNECTORS_MQTT_FILTERS_H

#include "core/options.h"

enum weir_status weir_mqtt_filters_plan(struct weir_list filters, const struct weir_json *at,
                                        struct weir_arena *arena, struct weir_list *subscriptions,
                                        struct weir_error *err);

/* Whether only the merging let this topic in. */
bool weir_mqtt_filters_exclude(struct weir_list filters, struct weir_list subscriptions,
                               struct weir_text topic);

#endif
