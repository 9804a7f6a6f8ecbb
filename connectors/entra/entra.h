/* Microsoft Entra access tokens, for any connector. One object belongs to one thread. */
#ifndef WEIR_CONNECTORS_ENTRA_ENTRA_H
#define WEIR_CONNECTORS_ENTRA_ENTRA_H

#include "connectors/link.h"

/* What a connector's `entra` option holds: a client secret, a workload identity or a managed identity. */
struct weir_entra_config;

extern const struct weir_option weir_entra_options[];

/* The row of a connector's option table, for a const struct weir_json * at `at`. */
/* clang-format off */
#define WEIR_ENTRA_OPTION(at) \
    {"entra", WEIR_OPTION_VALUE, (at), .members = weir_entra_options, \
     .help = "Signs in with Microsoft Entra tokens; see [`entra`](#entra)."}
/* clang-format on */

/* Connects to nothing. `scope` serves unless the options name their own; it may be NULL if the service
 * has no usual one. What is not written comes from the environment, and then from Azure's real addresses: see
 * the table. WEIR_CONFIG has a place. */
enum weir_status weir_entra_configure(const struct weir_json *written, const char *scope,
                                      struct weir_arena *arena, const struct weir_entra_config **config,
                                      struct weir_error *err);

struct weir_entra;

/* Keeps both pointers. */
struct weir_entra *weir_entra_open(const struct weir_entra_config *config, const struct weir_link *link);
void weir_entra_close(struct weir_entra *entra);

struct weir_entra_token {
    const char *text;    /* secret; valid until the next call */
    int64_t lifetime_ms; /* that it has left */
};

/* Asks for a new one only when the last is half spent, and returns soon after a stop. Every failure is
 * WEIR_UNAVAILABLE, with a cause that holds no secret. */
enum weir_status weir_entra_get(struct weir_entra *entra, struct weir_entra_token *token,
                                struct weir_error *err);

/* A peer has refused the token, so the next call asks for another. */
void weir_entra_discard(struct weir_entra *entra);

#endif
