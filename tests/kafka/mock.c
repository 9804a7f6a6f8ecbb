/* librdkafka's mock cluster as a process of its own, so that it outlives a weir that is killed. It prints its
 * loopback address, then answers each line on stdin with "ok" or an error, and ends with stdin. */
#include <librdkafka/rdkafka.h>

#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BROKER = 1
};

static const char *word(void)
{
    const char *next = strtok(NULL, " \n");
    return next != NULL ? next : "";
}

static int number(void)
{
    return (int)strtol(word(), NULL, 10);
}

static rd_kafka_resp_err_t obey(rd_kafka_mock_cluster_t *cluster, const char *command)
{
    if (strcmp(command, "down") == 0)
        return rd_kafka_mock_broker_set_down(cluster, BROKER);
    if (strcmp(command, "up") == 0)
        return rd_kafka_mock_broker_set_up(cluster, BROKER);
    if (strcmp(command, "delay") == 0) /* MS */
        return rd_kafka_mock_broker_set_rtt(cluster, BROKER, number());
    if (strcmp(command, "topic") == 0) { /* NAME PARTITIONS */
        const char *name = word();
        return rd_kafka_mock_topic_create(cluster, name, number(), 1);
    }
    if (strcmp(command, "topic-error") == 0) { /* NAME ERROR */
        const char *name = word();
        rd_kafka_mock_topic_set_error(cluster, name, number());
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    if (strcmp(command, "push") == 0) { /* API ERROR MS */
        int16_t api = (int16_t)number();
        int error = number();
        return rd_kafka_mock_broker_push_request_error_rtts(cluster, BROKER, api, 1, error, number());
    }
    return RD_KAFKA_RESP_ERR__INVALID_ARG;
}

int main(void)
{
    char line[512];
    rd_kafka_conf_t *settings = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(settings, NULL);
    rd_kafka_t *handle = rd_kafka_new(RD_KAFKA_PRODUCER, settings, line, sizeof line);
    rd_kafka_mock_cluster_t *cluster = handle != NULL ? rd_kafka_mock_cluster_new(handle, 1) : NULL;
    if (cluster == NULL)
        return EXIT_FAILURE;

    puts(rd_kafka_mock_cluster_bootstraps(cluster));
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        const char *command = strtok(line, " \n");
        rd_kafka_resp_err_t error = obey(cluster, command != NULL ? command : "");
        puts(error == RD_KAFKA_RESP_ERR_NO_ERROR ? "ok" : rd_kafka_err2str(error));
    }
    return EXIT_SUCCESS;
}
