#include "connectors/kafka/read_back.h"

#include <poll.h>

#include "core/memory.h"

enum {
    RECORDS_MAX = 1000000,
    BYTES_MAX = 512 << 20,
    WAIT_MS = 50,
    SILENCE_MS_MAX = 30000,
    RECORDS_PER_CHECK = 1024,
};

struct partition {
    int64_t end; /* as the first answer gave it, so that other producers cannot keep the reading going */
    bool is_done;
};

struct scan {
    struct weir_kafka_read_back *reader;
    struct weir_kafka_topic *topic;
    bool collects; /* otherwise it only finds the ends */
    struct partition *partitions;
    int32_t left;
};

enum weir_status weir_kafka_check_stop(const struct weir_link *link, int timeout_ms, struct weir_error *err)
{
    if (poll(&(struct pollfd){.fd = link->stop_fd, .events = POLLIN}, 1, timeout_ms) > 0)
        return weir_fail(err, WEIR_UNAVAILABLE, "stopping");
    return WEIR_OK;
}

static struct weir_id name_of(const struct weir_kafka_topic *topic, struct weir_text id)
{
    return weir_id_chain(weir_id_chain((struct weir_id){0}, weir_text_of(topic->name)), id);
}

static struct weir_text text_of(const struct weir_id *id)
{
    return (struct weir_text){(const char *)id->bytes, sizeof id->bytes};
}

static void note(struct weir_kafka_read_back *reader, const struct weir_kafka_topic *topic,
                 const rd_kafka_message_t *message)
{
    rd_kafka_headers_t *headers;
    const void *id;
    size_t size;
    reader->records_read++;
    reader->bytes_read += message->len + message->key_len;
    if (rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR ||
        rd_kafka_header_get_last(headers, WEIR_KAFKA_ID_HEADER, &id, &size) != RD_KAFKA_RESP_ERR_NO_ERROR ||
        size != WEIR_ID_TEXT_SIZE)
        return;
    struct weir_id name = name_of(topic, (struct weir_text){id, size});
    uint32_t number = weir_name_table_find(&reader->found, text_of(&name));
    if (number == WEIR_NO_NAME) {
        number = weir_name_table_add(&reader->found, text_of(&name));
        reader->copies =
            weir_grow(reader->copies, &reader->copies_capacity, number + 1, sizeof *reader->copies);
        reader->copies[number] = 0;
    }
    reader->copies[number]++;
    reader->unclaimed++;
}

bool weir_kafka_read_back_claim(struct weir_kafka_read_back *reader, const struct weir_kafka_topic *topic,
                                struct weir_id id, bool every_copy)
{
    if (reader->unclaimed == 0)
        return false;
    char text[WEIR_ID_TEXT_SIZE + 1];
    weir_id_format(id, text);
    struct weir_id name = name_of(topic, weir_text_of(text));
    uint32_t number = weir_name_table_find(&reader->found, text_of(&name));
    if (number == WEIR_NO_NAME || reader->copies[number] == 0)
        return false;
    uint32_t claimed = every_copy ? reader->copies[number] : 1;
    reader->copies[number] -= claimed;
    reader->unclaimed -= claimed;
    return true;
}

static bool is_spent(const struct weir_kafka_read_back *reader)
{
    return reader->records_read >= RECORDS_MAX || reader->bytes_read >= BYTES_MAX;
}

static void finish(struct scan *scan, int32_t partition, int64_t end)
{
    struct weir_kafka_mark *mark = weir_kafka_topic_mark(scan->topic, partition);
    mark->settled = end;
    /* An end before the mark is that of a new topic of the same name, or of one that was cut short. */
    mark->passed = scan->topic->is_marked ? WEIR_MIN(mark->passed, end) : end;
    scan->partitions[partition].is_done = true;
    scan->left--;
}

static void take(struct scan *scan, const rd_kafka_message_t *message)
{
    if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
        message->err == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED)
        scan->topic->is_unreadable = true;
    int32_t number = message->partition;
    if (number < 0 || number >= scan->topic->partition_count || scan->partitions[number].is_done)
        return;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF || (!message->err && !scan->collects)) {
        finish(scan, number, message->offset);
    } else if (!message->err) {
        int64_t start, *end = &scan->partitions[number].end;
        if (*end <= 0)
            rd_kafka_get_watermark_offsets(scan->reader->client.handle, scan->topic->name, number, &start,
                                           end);
        note(scan->reader, scan->topic, message);
        if (*end > 0 && message->offset + 1 >= *end)
            finish(scan, number, message->offset + 1);
    }
}

static enum weir_status take_all(struct scan *scan, rd_kafka_queue_t *queue, struct weir_error *err)
{
    struct weir_kafka_read_back *reader = scan->reader;
    int64_t heard_ms = weir_steady_ms();
    for (size_t turn = 0; scan->left > 0 && !scan->topic->is_unreadable; turn++) {
        if (scan->collects && is_spent(reader))
            return WEIR_END;
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, WAIT_MS);
        bool is_news = message != NULL && (!message->err || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF);
        if (message != NULL) {
            take(scan, message);
            rd_kafka_message_destroy(message);
        }
        if (is_news)
            heard_ms = weir_steady_ms();
        if (is_news && turn % RECORDS_PER_CHECK != 0)
            continue;
        rd_kafka_poll(reader->client.handle, 0);
        TRY(weir_kafka_check_stop(reader->link, 0, err));
        TRY(weir_kafka_client_check(&reader->client, err));
        if (weir_steady_ms() - heard_ms > SILENCE_MS_MAX)
            return weir_fail(err, WEIR_UNAVAILABLE, "%s does not answer for every partition of %s",
                             reader->config->cluster, scan->topic->name);
    }
    return WEIR_OK;
}

/* WEIR_END if there is more than may be read. */
static enum weir_status scan_topic(struct weir_kafka_read_back *reader, struct weir_kafka_topic *topic,
                                   bool collects, struct weir_error *err)
{
    int32_t count = topic->partition_count;
    struct scan scan = {reader, topic, collects, weir_allocate((size_t)count, sizeof *scan.partitions),
                        count};
    rd_kafka_topic_t *handle = rd_kafka_topic_new(reader->client.handle, topic->name, NULL);
    WEIR_ASSERT(handle != NULL);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(reader->client.handle);
    for (int32_t i = 0; i < count; i++)
        rd_kafka_consume_start_queue(
            handle, i, collects ? weir_kafka_topic_mark(topic, i)->passed : RD_KAFKA_OFFSET_END, queue);
    enum weir_status status = take_all(&scan, queue, err);
    for (int32_t i = 0; i < count; i++)
        rd_kafka_consume_stop(handle, i);
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_destroy(handle);
    free(scan.partitions);
    return status;
}

static enum weir_status call(struct weir_kafka_read_back *reader, struct weir_error *err)
{
    static const char *const own[][2] = {
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "earliest"},
        {"isolation.level", "read_uncommitted"}, /* another's open transaction must not hide our records */
        {"fetch.wait.max.ms", "10"},
        {"fetch.error.backoff.ms", "50"},
        {"queued.min.messages", "1000000"}, /* a full queue pauses for a second */
        {"queued.max.messages.kbytes", "16384"},
    };
    rd_kafka_conf_t *settings = weir_kafka_client_settings(reader->config, RD_KAFKA_CONSUMER);
    for (size_t i = 0; i < WEIR_COUNT(own); i++)
        rd_kafka_conf_set(settings, own[i][0], own[i][1], NULL, 0);
    return weir_kafka_client_open(&reader->client, reader->config, reader->link, RD_KAFKA_CONSUMER, settings,
                                  reader, err);
}

enum weir_status weir_kafka_read_back(struct weir_kafka_read_back *reader, struct weir_kafka_topic *topic,
                                      struct weir_error *err)
{
    const struct weir_link *link = reader->link;
    if (reader->client.handle == NULL)
        TRY(call(reader, err));
    /* Without this, the library can take a second to look for the partitions' leaders. */
    const struct rd_kafka_metadata *metadata;
    TRY(weir_kafka_client_describe(&reader->client, topic->name, &metadata, err));
    rd_kafka_metadata_destroy(metadata);
    enum weir_status status = scan_topic(reader, topic, topic->is_marked, err);
    if (status == WEIR_END) {
        link->notice(link, "%s has grown too much to be read back in full, so some outputs may be repeated",
                     topic->name);
        status = scan_topic(reader, topic, false, err);
    }
    if (topic->is_unreadable && !reader->told_unreadable)
        link->notice(link,
                     "may not read %s, so a crash or an outage can repeat outputs, with the same weir-id",
                     topic->name);
    reader->told_unreadable |= topic->is_unreadable;
    reader->used_ms = weir_steady_ms();
    return status;
}

void weir_kafka_read_back_forget(struct weir_kafka_read_back *reader)
{
    weir_name_table_free(&reader->found);
    reader->found = (struct weir_name_table){0};
    free(reader->copies);
    reader->copies = NULL;
    reader->copies_capacity = reader->unclaimed = reader->records_read = reader->bytes_read = 0;
}

void weir_kafka_read_back_hang_up(struct weir_kafka_read_back *reader)
{
    weir_kafka_client_close(&reader->client);
}
