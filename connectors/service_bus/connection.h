/* One AMQP connection with one receiving link: Proton's protocol engine over a socket of our own, so that
 * nothing is read or sent but when the source says. */
#ifndef WEIR_CONNECTORS_SERVICE_BUS_CONNECTION_H
#define WEIR_CONNECTORS_SERVICE_BUS_CONNECTION_H

#include <proton/connection_driver.h>
#include <proton/link.h>

#include "connectors/link.h"
#include "connectors/service_bus/config.h"

struct weir_bus_connection {
    const struct weir_bus_config *config;
    const struct weir_link *link;

    pn_connection_driver_t driver;
    pn_link_t *receiver; /* NULL while closed */
    int socket;
    bool attached;
    bool stopping;
    struct weir_error failure; /* the first one */
    bool forced;               /* that was the broker's routine way to end an idle or old connection */
};

/* Returns once the link is attached, with no credit. Close it whatever the result. */
enum weir_status weir_bus_connect(struct weir_bus_connection *connection, struct weir_error *err);

/* Sends what the socket takes now. A failure shows in the next exchange. */
void weir_bus_flush(struct weir_bus_connection *connection);

/* Sends, then reads at most one frame's worth, waiting for it until `deadline_ms` or a stop. WEIR_END: none
 * came. Whatever was read before a failure is still on the link. */
enum weir_status weir_bus_exchange(struct weir_bus_connection *connection, int64_t deadline_ms,
                                   struct weir_error *err);

/* Frees the link's deliveries too, and settles none. */
void weir_bus_close(struct weir_bus_connection *connection);

#endif
