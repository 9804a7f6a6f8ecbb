#include "connectors/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <pthread.h>

enum {
    POLL_MS = 1000
};

static void start_library(void)
{
    CURLcode result = curl_global_init(CURL_GLOBAL_DEFAULT);
    WEIR_ASSERT(result == CURLE_OK);
}

static bool has_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    bool has = curl_url_get(url, part, &text, 0) == CURLUE_OK;
    curl_free(text);
    return has;
}

static enum weir_http_route plain_route(const char *host)
{
    uint8_t address[4];
    if (weir_text_is_like(weir_text_of(host), "localhost") || strcmp(host, "[::1]") == 0)
        return WEIR_HTTP_LOOPBACK;
    if (inet_pton(AF_INET, host, address) != 1)
        return WEIR_HTTP_OPEN;
    if (address[0] == 169 && address[1] == 254)
        return WEIR_HTTP_LINK_LOCAL;
    return address[0] == 127 ? WEIR_HTTP_LOOPBACK : WEIR_HTTP_OPEN;
}

enum weir_http_route weir_http_route_of(const char *url)
{
    CURLU *parts = curl_url();
    char *scheme = NULL, *host = NULL;
    enum weir_http_route route = WEIR_HTTP_UNUSABLE;
    if (strpbrk(url, "?#") == NULL && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        !has_part(parts, CURLUPART_USER) && curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK) {
        if (strcmp(scheme, "https") == 0)
            route = WEIR_HTTP_SECURE;
        else if (strcmp(scheme, "http") == 0)
            route = plain_route(host);
    }
    curl_free(host);
    curl_free(scheme);
    curl_url_cleanup(parts);
    return route;
}

void weir_http_add_field(struct weir_buffer *out, const char *key, struct weir_text value)
{
    char *escaped = curl_easy_escape(NULL, value.size ? value.data : "", (int)value.size);
    WEIR_ASSERT(escaped != NULL);
    bool first = out->size == 0 || out->data[out->size - 1] == '?';
    weir_buffer_format(out, "%s%s=%s", first ? "" : "&", key, escaped);
    curl_free(escaped);
}

struct collector {
    struct weir_buffer *body;
    size_t bytes_max;
};

static size_t collect(const char *bytes, size_t size, size_t count, void *context)
{
    const struct collector *collector = context;
    if (size * count > collector->bytes_max - collector->body->size)
        return 0;
    weir_buffer_add(collector->body, (struct weir_text){bytes, size * count});
    return size * count;
}

static void describe(CURL *easy, const struct weir_http_request *request)
{
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or a stop would wait for a name look-up */
    if (request->direct)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (request->ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, request->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (request->form.size > 0) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)request->form.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->form.data);
    }
}

static CURLcode perform(CURLM *multi, int stop_fd)
{
    for (int running, left;;) {
        if (curl_multi_perform(multi, &running) != CURLM_OK)
            return CURLE_FAILED_INIT;
        const CURLMsg *ended = curl_multi_info_read(multi, &left);
        if (ended != NULL)
            return ended->data.result;
        struct curl_waitfd stop = {.fd = stop_fd, .events = CURL_WAIT_POLLIN};
        if (curl_multi_poll(multi, &stop, 1, POLL_MS, NULL) != CURLM_OK)
            return CURLE_FAILED_INIT;
        if (stop.revents != 0)
            return CURLE_ABORTED_BY_CALLBACK;
    }
}

enum weir_status weir_http_exchange(const struct weir_http_request *request, int stop_fd,
                                    struct weir_http_reply *reply, struct weir_error *err)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);

    *reply = (struct weir_http_reply){0};
    struct collector collector = {&reply->body, request->reply_bytes_max};
    struct curl_slist *headers = request->header ? curl_slist_append(NULL, request->header) : NULL;
    CURL *easy = curl_easy_init();
    CURLM *multi = curl_multi_init();
    describe(easy, request);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &collector);
    CURLcode result =
        curl_multi_add_handle(multi, easy) == CURLM_OK ? perform(multi, stop_fd) : CURLE_FAILED_INIT;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_multi_remove_handle(multi, easy);
    curl_multi_cleanup(multi);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);

    if (result == CURLE_WRITE_ERROR)
        return weir_fail(err, WEIR_UNAVAILABLE, "its reply is over %zu bytes", request->reply_bytes_max);
    if (result != CURLE_OK)
        return weir_fail(err, WEIR_UNAVAILABLE, "%s",
                         result == CURLE_ABORTED_BY_CALLBACK ? "stopping" : curl_easy_strerror(result));
    return WEIR_OK;
}
