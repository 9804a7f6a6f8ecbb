#include "tools/commands.h"
#include "tools/engine/client.h"
#include "tools/print.h"

struct flags {
    const char *data, *id, *expect_version, *operator_name, *flow, *step;
    bool json;
};

static const struct weir_flag flag_table[] = {
    WEIR_DATA_FLAG(struct flags),
    {"id", WEIR_FLAG_TEXT, offsetof(struct flags, id), "ID",
     "Names this reset, so that giving it again changes nothing. Default: a new random id."},
    {"expect-version", WEIR_FLAG_TEXT, offsetof(struct flags, expect_version), "N",
     "Refuse unless the asset's stateVersion is N."},
    {"operator", WEIR_FLAG_TEXT, offsetof(struct flags, operator_name), "NAME", "Who asked, for the record."},
    {"flow", WEIR_FLAG_TEXT, offsetof(struct flags, flow), "NAME", "Which flow, if several hold the asset."},
    {"step", WEIR_FLAG_TEXT, offsetof(struct flags, step), "NAME", "Which step, if several hold the asset."},
    {"json", WEIR_FLAG_SWITCH, offsetof(struct flags, json), NULL, "Print the result as JSON."},
    {0}};

static void add_member(struct weir_buffer *request, const char *key, const char *value)
{
    if (value == NULL)
        return;
    weir_json_write_key(request, key);
    weir_json_write_string(request, weir_text_of(value));
}

static enum weir_status write_request(const struct flags *flags, const char *asset, const char *id,
                                      struct weir_arena *arena, struct weir_buffer *request,
                                      struct weir_error *err)
{
    if (!weir_text_is_printable(weir_text_of(asset)) || !weir_text_is_printable(weir_text_of(id)))
        return weir_fail(err, WEIR_CONFIG, "ASSET and --id must be UTF-8 without control characters");
    weir_buffer_add(request, WEIR_TEXT("{\"command\":\"reset\""));
    add_member(request, "assetId", asset);
    add_member(request, "id", id);
    add_member(request, "operator", flags->operator_name);
    add_member(request, "flow", flags->flow);
    add_member(request, "step", flags->step);
    if (flags->expect_version != NULL) {
        struct weir_json *number;
        uint64_t version;
        if (weir_json_parse(weir_text_of(flags->expect_version), 1, arena, &number, NULL, err) != WEIR_OK ||
            !weir_json_unsigned(number, &version))
            return weir_fail(err, WEIR_CONFIG, "--expect-version takes a whole number, not \"%s\"",
                             flags->expect_version);
        weir_json_write_key(request, "expectVersion");
        weir_buffer_add_unsigned(request, version);
    }
    weir_buffer_add_char(request, '}');
    return WEIR_OK;
}

static struct weir_text member(const struct weir_json *reply, const char *key)
{
    const struct weir_json *value = weir_json_get(reply, key);
    return value ? value->text : (struct weir_text){0};
}

static void describe(const struct weir_json *reply, struct weir_buffer *out)
{
    const struct weir_json *duplicate = weir_json_get(reply, "duplicate");
    bool repeated = duplicate != NULL && duplicate->type == WEIR_JSON_TRUE;
    weir_buffer_format(out, "%.*s %s reset (id %.*s)", WEIR_TEXT_ARG(member(reply, "assetId")),
                       repeated ? "was already" : "is", WEIR_TEXT_ARG(member(reply, "id")));
    if (member(reply, "closedTotal").size)
        weir_buffer_format(out, "; the closed total is %.*s", WEIR_TEXT_ARG(member(reply, "closedTotal")));
    weir_buffer_format(out, "\nIts publisher must now use epoch %.*s, from sequence %.*s",
                       WEIR_TEXT_ARG(member(reply, "epoch")), WEIR_TEXT_ARG(member(reply, "nextSequence")));
}

static enum weir_status reset(const struct flags *flags, const char *asset, struct weir_arena *arena,
                              struct weir_client *client, struct weir_buffer *text, struct weir_error *err)
{
    char random_id[WEIR_ID_TEXT_SIZE + 1];
    weir_id_format(weir_id_random(), random_id);
    const char *id = flags->id ? flags->id : random_id;
    TRY(write_request(flags, asset, id, arena, text, err));

    const struct weir_json *reply;
    enum weir_status status = weir_client_ask(client, weir_buffer_text(text), &reply, err);
    if (status == WEIR_UNAVAILABLE)
        return weir_fail(err, WEIR_FAILED, "%s. It is safe to give it again with --id %s", err->message, id);
    TRY(status);
    text->size = 0;
    if (flags->json)
        weir_json_write(text, reply);
    else
        describe(reply, text);
    weir_buffer_add_char(text, '\n');
    return weir_print(text, err);
}

static enum weir_status run(const void *parsed, struct weir_list operands, struct weir_error *err)
{
    const struct flags *flags = parsed;
    struct weir_arena arena = {0};
    struct weir_buffer text = {0};
    struct weir_client client = {.folder = weir_cli_data_folder(flags->data, NULL, &arena)};
    enum weir_status status = reset(flags, operands.items[0], &arena, &client, &text, err);
    weir_client_close(&client);
    weir_buffer_free(&text);
    weir_arena_free(&arena);
    return status;
}

const struct weir_command weir_command_reset = {
    .name = "reset",
    .operands = "ASSET",
    .operands_min = 1,
    .operands_max = 1,
    .summary = "Close an asset's total and start a new epoch at zero.",
    .details =
        "The reset is logged like any message, whether or not the service is running. It prints the closed "
        "total, and the epoch and sequence that the asset's publisher must now use.",
    .flags = flag_table,
    .flags_size = sizeof(struct flags),
    .run = run,
};
