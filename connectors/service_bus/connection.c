#include "connectors/service_bus/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/sasl.h>
#include <proton/session.h>
#include <proton/ssl.h>
#include <proton/transport.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connectors/lookup.h"

enum {
    ANSWER_TIMEOUT_MS = 10000,
    IDLE_TIMEOUT_MS = 120000,
    FAREWELL_MS = 500,
    FRAME_BYTES_MAX = 64 * 1024,
    CAUSE_BYTES_MAX = 400,
};

static void fail(struct weir_bus_connection *connection, const char *cause)
{
    if (connection->failure.status == WEIR_OK)
        weir_error_set(&connection->failure, WEIR_UNAVAILABLE, "%s %s: %s",
                       connection->attached ? "lost" : "cannot read from", connection->config->broker, cause);
}

/* Service Bus ends a description with ids and a time, which would make each attempt a new failure. */
static struct weir_text lasting_part(const char *description)
{
    static const char *const endings[] = {"TrackingId:", "Reference:", "Timestamp:"};
    struct weir_text text = weir_text_of(description);
    for (size_t i = 0; i < WEIR_COUNT(endings) && description != NULL; i++) {
        const char *found = strstr(description, endings[i]);
        text.size = found ? WEIR_MIN(text.size, (size_t)(found - description)) : text.size;
    }
    while (text.size > 0 && strchr(" .,\n", text.data[text.size - 1]) != NULL)
        text.size--;
    return text;
}

static void fail_with(struct weir_bus_connection *connection, pn_condition_t *condition)
{
    if (connection->failure.status != WEIR_OK)
        return;
    struct weir_text name = weir_text_of(pn_condition_get_name(condition));
    struct weir_text description = lasting_part(pn_condition_get_description(condition));
    connection->forced =
        weir_text_is(name, "amqp:link:detach-forced") || weir_text_is(name, "amqp:connection:forced");
    struct weir_buffer cause = {0};
    if (name.size == 0) {
        weir_buffer_add(&cause, WEIR_TEXT("it closed the connection"));
    } else {
        weir_buffer_add_printable(&cause, name, CAUSE_BYTES_MAX);
        weir_buffer_add(&cause, weir_text_of(description.size ? ": " : ""));
        weir_buffer_add_printable(&cause, description, CAUSE_BYTES_MAX);
    }
    fail(connection, weir_buffer_string(&cause));
    weir_buffer_free(&cause);
}

static void handle_events(struct weir_bus_connection *connection)
{
    /* Proton has no event for this until the broker hangs up. */
    if (pn_sasl_outcome(pn_sasl(connection->driver.transport)) == PN_SASL_AUTH)
        fail(connection, connection->config->url ? "it refused the login; check the username and password"
                                                 : "it refused the login; check the key and its name");
    for (pn_event_t *event; (event = pn_connection_driver_next_event(&connection->driver)) != NULL;) {
        switch (pn_event_type(event)) {
        case PN_LINK_REMOTE_OPEN: /* a refusal is an attach without a source, and then a detach */
            connection->attached |=
                pn_terminus_get_type(pn_link_remote_source(connection->receiver)) != PN_UNSPECIFIED;
            break;
        case PN_LINK_REMOTE_CLOSE:
        case PN_LINK_REMOTE_DETACH:
            fail_with(connection, pn_link_remote_condition(pn_event_link(event)));
            break;
        case PN_SESSION_REMOTE_CLOSE:
            fail_with(connection, pn_session_remote_condition(pn_event_session(event)));
            break;
        case PN_CONNECTION_REMOTE_CLOSE:
            fail_with(connection, pn_connection_remote_condition(connection->driver.connection));
            break;
        case PN_TRANSPORT_ERROR:
        case PN_TRANSPORT_CLOSED:
            fail_with(connection, pn_transport_condition(connection->driver.transport));
            break;
        default:
            break;
        }
    }
}

/* True if bytes are left to send. A failure to send is left for the read to find, after the broker's last
 * words. */
static bool send_pending(struct weir_bus_connection *connection)
{
    for (;;) {
        handle_events(connection);
        pn_bytes_t bytes = pn_connection_driver_write_buffer(&connection->driver);
        if (bytes.size == 0)
            return false;
        ssize_t sent = send(connection->socket, bytes.start, bytes.size, MSG_NOSIGNAL);
        if (sent < 0)
            return errno == EAGAIN || errno == EINTR;
        pn_connection_driver_write_done(&connection->driver, (size_t)sent);
    }
}

void weir_bus_flush(struct weir_bus_connection *connection)
{
    send_pending(connection);
}

/* False if nothing was there. */
static bool receive(struct weir_bus_connection *connection)
{
    pn_rwbytes_t room = pn_connection_driver_read_buffer(&connection->driver);
    ssize_t size = room.size ? recv(connection->socket, room.start, room.size, 0) : 0;
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (size > 0)
        pn_connection_driver_read_done(&connection->driver, (size_t)size);
    handle_events(connection);
    if (size <= 0)
        fail(connection, connection->attached || connection->config->tls
                             ? "it closed the connection"
                             : "it closed the connection (if it expects TLS, use amqps://)");
    return true;
}

static bool await(struct weir_bus_connection *connection, short events, int64_t until_ms)
{
    struct pollfd watched[] = {{connection->socket, events, 0}, {connection->link->stop_fd, POLLIN, 0}};
    poll(watched, WEIR_COUNT(watched), (int)WEIR_MAX(0, until_ms - weir_steady_ms()));
    connection->stopping = watched[1].revents != 0;
    return watched[0].revents != 0;
}

static enum weir_status status_of(const struct weir_bus_connection *connection, struct weir_error *err)
{
    if (connection->failure.status == WEIR_OK)
        return WEIR_OK;
    *err = connection->failure;
    return WEIR_UNAVAILABLE;
}

enum weir_status weir_bus_exchange(struct weir_bus_connection *connection, int64_t deadline_ms,
                                   struct weir_error *err)
{
    do {
        int64_t due_ms = pn_transport_tick(connection->driver.transport, weir_steady_ms());
        short events = send_pending(connection) ? POLLIN | POLLOUT : POLLIN;
        TRY(status_of(connection, err));
        if (await(connection, events, due_ms ? WEIR_MIN(due_ms, deadline_ms) : deadline_ms) &&
            !connection->stopping && receive(connection))
            return status_of(connection, err);
    } while (!connection->stopping && weir_steady_ms() < deadline_ms);
    return WEIR_END;
}

/* Returns 0 or an errno. */
static int dial(struct weir_bus_connection *connection, const char *address)
{
    char port[8];
    snprintf(port, sizeof port, "%d", connection->config->port);
    struct addrinfo *peer, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(address, port, &hints, &peer) != 0)
        return EADDRNOTAVAIL;
    int fd = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int number = fd >= 0 && connect(fd, peer->ai_addr, peer->ai_addrlen) == 0 ? 0 : errno;
    freeaddrinfo(peer);
    connection->socket = fd;
    if (number == EINPROGRESS) {
        number = ETIMEDOUT;
        if (await(connection, POLLOUT, weir_steady_ms() + ANSWER_TIMEOUT_MS))
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &number, &(socklen_t){sizeof number});
    }
    if (number == 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    else if (fd >= 0)
        close(fd);
    return number;
}

static void secure(struct weir_bus_connection *connection)
{
    const struct weir_bus_config *config = connection->config;
    pn_ssl_t *ssl = pn_ssl(connection->driver.transport);
    pn_ssl_domain_t *domain = pn_ssl_domain(PN_SSL_MODE_CLIENT);
    if (domain != NULL && config->ca_file != NULL &&
        pn_ssl_domain_set_trusted_ca_db(domain, config->ca_file) != 0)
        fail(connection, "caFile holds no PEM certificate");
    else if (domain == NULL ||
             pn_ssl_domain_set_peer_authentication(domain, PN_SSL_VERIFY_PEER_NAME, NULL) != 0 ||
             pn_ssl_init(ssl, domain, NULL) != 0 || pn_ssl_set_peer_hostname(ssl, config->host) != 0)
        fail(connection, "TLS cannot be set up");
    if (domain != NULL)
        pn_ssl_domain_free(domain);
}

static void open_link(struct weir_bus_connection *connection)
{
    const struct weir_bus_config *config = connection->config;
    pn_connection_driver_t *driver = &connection->driver;
    int failure = pn_connection_driver_init(driver, NULL, NULL);
    WEIR_ASSERT(failure == 0);
    char container[WEIR_ID_TEXT_SIZE + 1];
    weir_id_format(weir_id_chain(connection->link->store_id, weir_text_of(connection->link->name)),
                   container);
    pn_connection_set_container(driver->connection, container);
    pn_connection_set_hostname(driver->connection, config->host);
    if (config->username != NULL) {
        pn_connection_set_user(driver->connection, config->username);
        pn_connection_set_password(driver->connection, config->password);
    }
    pn_sasl_allowed_mechs(pn_sasl(driver->transport), config->username ? "PLAIN" : "ANONYMOUS");
    pn_sasl_set_allow_insecure_mechs(pn_sasl(driver->transport), !config->tls);
    pn_transport_set_max_frame(driver->transport, FRAME_BYTES_MAX);
    pn_transport_set_idle_timeout(driver->transport, IDLE_TIMEOUT_MS);
    if (config->tls)
        secure(connection);

    pn_connection_open(driver->connection);
    pn_session_t *session = pn_session(driver->connection);
    pn_session_open(session);
    connection->receiver = pn_receiver(session, container);
    pn_terminus_set_address(pn_link_source(connection->receiver), config->address);
    pn_link_set_snd_settle_mode(connection->receiver, PN_SND_UNSETTLED); /* peek-lock */
    pn_link_open(connection->receiver);
}

enum weir_status weir_bus_connect(struct weir_bus_connection *connection, struct weir_error *err)
{
    const struct weir_bus_config *config = connection->config;
    struct weir_addresses addresses;
    if (weir_lookup(config->host, connection->link->stop_fd, &addresses, err) != WEIR_OK)
        return weir_wrap(err, "cannot find %s", config->broker);
    int number = EHOSTUNREACH;
    for (size_t i = 0; i < addresses.count && number != 0 && !connection->stopping; i++)
        number = dial(connection, addresses.numeric[i]);
    if (number != 0)
        return weir_fail(err, WEIR_UNAVAILABLE, "cannot connect to %s: %s", config->broker, strerror(number));

    open_link(connection);
    TRY(status_of(connection, err)); /* before a byte is sent, should TLS not be in place */
    int64_t deadline_ms = weir_steady_ms() + ANSWER_TIMEOUT_MS;
    while (!connection->attached && connection->failure.status == WEIR_OK)
        if (weir_bus_exchange(connection, deadline_ms, err) == WEIR_END || weir_steady_ms() > deadline_ms)
            fail(connection, "no answer in 10 s");
    return status_of(connection, err);
}

/* Closing a socket with unread bytes resets it, and the last settlements could be lost with it. */
static void say_farewell(struct weir_bus_connection *connection)
{
    int64_t deadline_ms = weir_steady_ms() + FAREWELL_MS;
    pn_link_close(connection->receiver);
    while (connection->failure.status == WEIR_OK && weir_steady_ms() < deadline_ms) {
        struct pollfd watched = {connection->socket, send_pending(connection) ? POLLIN | POLLOUT : POLLIN, 0};
        poll(&watched, 1, (int)WEIR_MAX(0, deadline_ms - weir_steady_ms()));
        receive(connection);
        /* What is still arriving is left to come again. */
        for (char bytes[4096]; pn_link_current(connection->receiver) != NULL;) {
            ssize_t size = pn_link_recv(connection->receiver, bytes, sizeof bytes);
            if (size == 0)
                break;
            if (size < 0)
                pn_link_advance(connection->receiver);
        }
    }
}

void weir_bus_close(struct weir_bus_connection *connection)
{
    if (connection->receiver != NULL) {
        if (connection->attached) {
            say_farewell(connection);
            pn_connection_close(connection->driver.connection);
            send_pending(connection);
        }
        pn_connection_driver_destroy(&connection->driver);
        close(connection->socket);
    }
    *connection = (struct weir_bus_connection){.config = connection->config, .link = connection->link};
}
