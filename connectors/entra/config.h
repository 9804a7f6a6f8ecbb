/* An `entra` option once it is read, with the environment's defaults filled in. */
#ifndef WEIR_CONNECTORS_ENTRA_CONFIG_H
#define WEIR_CONNECTORS_ENTRA_CONFIG_H

#include "connectors/entra/entra.h"

enum weir_entra_method {
    WEIR_ENTRA_CLIENT_SECRET,
    WEIR_ENTRA_WORKLOAD_IDENTITY,
    WEIR_ENTRA_MANAGED_IDENTITY,
};

struct weir_entra_config {
    int method; /* enum weir_entra_method */
    const char *tenant_id, *client_id, *client_secret, *token_file;
    const char *scope;
    const char *authority, *identity_endpoint, *ca_file;

    /* The rest is derived. */
    const char *url; /* to ask, with any query */
    bool direct;     /* never through a proxy */
};

#endif
