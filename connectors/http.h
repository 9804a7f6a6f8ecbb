/* HTTP requests on libcurl that a stop interrupts. None follows a redirect. */
#ifndef WEIR_CONNECTORS_HTTP_H
#define WEIR_CONNECTORS_HTTP_H

#include "connectors/link.h"

enum weir_http_route {
    WEIR_HTTP_UNUSABLE,   /* no http(s) address, or one with a user, a query or a fragment */
    WEIR_HTTP_SECURE,     /* https */
    WEIR_HTTP_LOOPBACK,   /* http to this machine */
    WEIR_HTTP_LINK_LOCAL, /* http to 169.254.0.0/16 */
    WEIR_HTTP_OPEN,       /* http that others can read */
};

/* Looks nothing up. */
enum weir_http_route weir_http_route_of(const char *url);

/* Adds `key=value` to a form or a query, after an `&` unless `out` is empty or ends in `?`. */
void weir_http_add_field(struct weir_buffer *out, const char *key, struct weir_text value);

struct weir_http_request {
    const char *url;
    const char *header;    /* one line, or NULL */
    struct weir_text form; /* makes it a POST */
    const char *ca_file;   /* NULL: the system's certificates */
    bool direct;           /* whatever proxy the environment names */
    int64_t timeout_ms;    /* for all of it */
    size_t reply_bytes_max;
};

struct weir_http_reply {
    long status;
    struct weir_buffer body; /* the caller's to free, after a failure too */
};

/* WEIR_OK for a whole reply of any status. Otherwise WEIR_UNAVAILABLE, with a cause that quotes nothing. */
enum weir_status weir_http_exchange(const struct weir_http_request *request, int stop_fd,
                                    struct weir_http_reply *reply, struct weir_error *err);

#endif
