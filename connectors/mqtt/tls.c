#include "connectors/mqtt/tls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

/* What is wrong with an option, in words that follow its name. */
struct flaw {
    const char *option, *words;
    int number; /* errno, or 0 */
};

static bool is_address(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

static int refuse_passphrase(char *passphrase, int size, int writing, void *asked)
{
    (void)passphrase, (void)size, (void)writing;
    *(bool *)asked = true;
    return -1;
}

static bool trust(SSL_CTX *context, X509 *certificate)
{
    return X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate) == 1;
}

static bool add_to_chain(SSL_CTX *context, X509 *certificate)
{
    return SSL_CTX_add1_chain_cert(context, certificate) == 1;
}

static bool present(SSL_CTX *context, X509 *certificate)
{
    if (SSL_CTX_get0_certificate(context) != NULL)
        return add_to_chain(context, certificate);
    return SSL_CTX_use_certificate(context, certificate) == 1;
}

/* Frees `pem`. */
static struct flaw load_certificates(SSL_CTX *context, const char *option, BIO *pem,
                                     bool (*use)(SSL_CTX *context, X509 *certificate))
{
    if (pem == NULL)
        return (struct flaw){option, "cannot be read", errno};
    size_t count = 0;
    bool usable = true, asked = false;
    for (X509 *next; usable && (next = PEM_read_bio_X509(pem, NULL, refuse_passphrase, &asked)); count++) {
        usable = use(context, next);
        X509_free(next);
    }
    BIO_free(pem);
    if (!usable)
        return (struct flaw){option, "holds a certificate too weak to use", 0};
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
        return (struct flaw){option, "holds a damaged certificate", 0};
    return count > 0 ? (struct flaw){0} : (struct flaw){option, "holds no PEM certificate", 0};
}

static struct flaw load_key(SSL_CTX *context, const char *path)
{
    BIO *pem = BIO_new_file(path, "r");
    if (pem == NULL)
        return (struct flaw){"keyFile", "cannot be read", errno};
    bool asked = false;
    EVP_PKEY *key = PEM_read_bio_PrivateKey(pem, NULL, refuse_passphrase, &asked);
    BIO_free(pem);
    if (key == NULL)
        return (struct flaw){
            "keyFile", asked ? "is encrypted; remove the passphrase with openssl pkey" : "holds no PEM key",
            0};
    bool fits = SSL_CTX_use_PrivateKey(context, key) == 1 && SSL_CTX_check_private_key(context) == 1;
    EVP_PKEY_free(key);
    return fits ? (struct flaw){0} : (struct flaw){"keyFile", "is not the key of certFile", 0};
}

static struct flaw load(SSL_CTX *context, const struct weir_mqtt_config *config)
{
    struct flaw flaw = {0};
    if (config->ca_file != NULL)
        flaw = load_certificates(context, "caFile", BIO_new_file(config->ca_file, "r"), trust);
    if (flaw.option == NULL && config->ca != NULL)
        flaw = load_certificates(context, "ca", BIO_new_mem_buf(config->ca, -1), trust);
    if (flaw.option == NULL && config->cert_file != NULL)
        flaw = load_certificates(context, "certFile", BIO_new_file(config->cert_file, "r"), present);
    if (flaw.option == NULL && config->chain_file != NULL)
        flaw = load_certificates(context, "chainFile", BIO_new_file(config->chain_file, "r"), add_to_chain);
    if (flaw.option == NULL && config->key_file != NULL)
        flaw = load_key(context, config->key_file);
    ERR_clear_error();
    return flaw;
}

static SSL_CTX *new_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    WEIR_ASSERT(context != NULL);
    return context;
}

static struct flaw check_options(const struct weir_mqtt_config *config)
{
    const char *const given[][2] = {{"caFile", config->ca_file},
                                    {"ca", config->ca},
                                    {"certFile", config->cert_file},
                                    {"keyFile", config->key_file},
                                    {"chainFile", config->chain_file}};
    for (size_t i = 0; i < WEIR_COUNT(given); i++)
        if (given[i][1] != NULL && !config->tls)
            return (struct flaw){given[i][0], "is for TLS, so the url must start with mqtts://", 0};
    if (config->cert_file != NULL && config->key_file == NULL)
        return (struct flaw){"certFile", "needs keyFile", 0};
    if (config->cert_file == NULL && (config->key_file != NULL || config->chain_file != NULL))
        return (struct flaw){config->key_file ? "keyFile" : "chainFile", "needs certFile", 0};
    return (struct flaw){0};
}

static void describe(struct flaw flaw, const struct weir_json *written, struct weir_error *err)
{
    weir_error_set_at(err, weir_json_get(written, flaw.option), "%s %s%s%s", flaw.option, flaw.words,
                      flaw.number ? ": " : "", flaw.number ? strerror(flaw.number) : "");
}

enum weir_status weir_mqtt_tls_check(const struct weir_mqtt_config *config, const struct weir_json *written,
                                     struct weir_error *err)
{
    struct flaw flaw = check_options(config);
    if (flaw.option == NULL && config->tls) {
        SSL_CTX *context = new_context();
        flaw = load(context, config);
        SSL_CTX_free(context);
    }
    if (flaw.option == NULL)
        return WEIR_OK;
    describe(flaw, written, err);
    return WEIR_CONFIG;
}

static int on_verify(int good, X509_STORE_CTX *store)
{
    SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct weir_mqtt_tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    if (!good)
        tls->verify_error = X509_STORE_CTX_get_error(store);
    return good;
}

static void on_event(const SSL *ssl, int event, int value)
{
    struct weir_mqtt_tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    const char *host = tls->config->host;
    /* libmosquitto is given a resolved address, and would send that as the server's name. */
    if (event == SSL_CB_HANDSHAKE_START)
        SSL_set_tlsext_host_name((SSL *)ssl, (is_address(host) ? NULL : host));
    tls->was_asked |= event == SSL_CB_CONNECT_LOOP && SSL_get_state(ssl) == TLS_ST_CR_CERT_REQ;
    if (event == SSL_CB_READ_ALERT && value >> 8 == SSL3_AL_FATAL)
        tls->alert = value & 0xff;
}

enum weir_status weir_mqtt_tls_open(struct weir_mqtt_tls *tls, const struct weir_mqtt_config *config,
                                    struct weir_error *err)
{
    *tls = (struct weir_mqtt_tls){.context = new_context(), .config = config};
    SSL_CTX_set_app_data(tls->context, tls);
    SSL_CTX_set_info_callback(tls->context, on_event);
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, on_verify);
    SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
    if (config->ca_file == NULL && config->ca == NULL)
        SSL_CTX_set_default_verify_paths(tls->context);

    X509_VERIFY_PARAM *wanted = SSL_CTX_get0_param(tls->context);
    X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    int named = is_address(config->host) ? X509_VERIFY_PARAM_set1_ip_asc(wanted, config->host)
                                         : X509_VERIFY_PARAM_set1_host(wanted, config->host, 0);
    WEIR_ASSERT(named == 1);

    struct flaw flaw = load(tls->context, config);
    if (flaw.option == NULL)
        return WEIR_OK;
    describe(flaw, NULL, err);
    return err->status = WEIR_UNAVAILABLE; /* the files were good at the start, and may be in mid-renewal */
}

static const char *verify_advice(int error)
{
    switch (error) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "is for another name than the url's";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "is out of date, or this machine's clock is wrong";
    default:
        return "is not trusted; set caFile to the authority that signed it";
    }
}

bool weir_mqtt_tls_explain(const struct weir_mqtt_tls *tls, bool hung_up_first, struct weir_error *err)
{
    /* With TLS 1.3 the broker's reset can overtake its alert. */
    bool lost_alert = tls->alert == 0 && tls->was_asked && hung_up_first;
    if (tls->verify_error != X509_V_OK)
        weir_error_set(err, WEIR_UNAVAILABLE, "the certificate of %s %s (%s)", tls->config->broker,
                       verify_advice(tls->verify_error), X509_verify_cert_error_string(tls->verify_error));
    else if (tls->alert == SSL_AD_CERTIFICATE_REQUIRED || (lost_alert && tls->config->cert_file == NULL))
        weir_error_set(err, WEIR_UNAVAILABLE, "%s requires a client certificate; set certFile and keyFile",
                       tls->config->broker);
    else if (tls->alert != 0 || lost_alert)
        weir_error_set(err, WEIR_UNAVAILABLE, "%s refused the TLS connection%s (%s)", tls->config->broker,
                       tls->config->cert_file ? " or the client certificate" : "",
                       lost_alert ? "it hung up" : SSL_alert_desc_string_long(tls->alert));
    return tls->verify_error != X509_V_OK || tls->alert != 0 || lost_alert;
}

void weir_mqtt_tls_close(struct weir_mqtt_tls *tls)
{
    SSL_CTX_free(tls->context);
    *tls = (struct weir_mqtt_tls){0};
}
