#include "tools/engine/requests.h"

typedef enum weir_status request_handler(struct weir_journal *journal, const struct weir_json *request,
                                         struct weir_buffer *reply, struct weir_error *err);

/* The command is logged as it was typed, and the step that holds the asset does the rest. */
static enum weir_status reset(struct weir_journal *journal, const struct weir_json *request,
                              struct weir_buffer *reply, struct weir_error *err)
{
    struct weir_entry entry = {.record = {.kind = WEIR_RECORD_COMMAND, .message.payload = request->source}};
    struct weir_outcome outcome;
    weir_journal_submit(journal, &entry, &outcome);
    if (outcome.reply.size == 0) {
        WEIR_ASSERT(entry.reject_count > 0);
        return weir_fail(err, WEIR_FAILED, "the reset was refused as %.*s: %.*s",
                         WEIR_TEXT_ARG(entry.rejects[0].fault.reason),
                         WEIR_TEXT_ARG(entry.rejects[0].fault.detail));
    }
    weir_buffer_add(reply, outcome.reply);
    return WEIR_OK;
}

static const struct {
    const char *command;
    request_handler *handle;
} handlers[] = {{"reset", reset}};

static enum weir_status dispatch(struct weir_journal *journal, struct weir_text text,
                                 struct weir_arena *arena, struct weir_buffer *reply, struct weir_error *err)
{
    struct weir_json *request;
    TRY(weir_json_parse(text, WEIR_JSON_DEPTH_MAX, arena, &request, NULL, err));
    struct weir_text command = weir_json_string(weir_json_get(request, "command"));
    for (size_t i = 0; i < WEIR_COUNT(handlers); i++)
        if (weir_text_is(command, handlers[i].command))
            return handlers[i].handle(journal, request, reply, err);
    return weir_fail(err, WEIR_FAILED, "the running weir does not know the command \"%.*s\"",
                     WEIR_TEXT_ARG(command));
}

void weir_request_refuse(struct weir_buffer *reply, const struct weir_error *err)
{
    reply->size = 0;
    weir_buffer_add(reply, WEIR_TEXT("{\"error\":"));
    weir_json_write_string(reply, weir_text_of(err->message));
    weir_buffer_format(reply, ",\"usage\":%s}", err->status == WEIR_CONFIG ? "true" : "false");
}

void weir_request_apply(struct weir_journal *journal, struct weir_text request, struct weir_buffer *reply)
{
    struct weir_arena arena = {0};
    struct weir_error err;
    reply->size = 0;
    if (dispatch(journal, request, &arena, reply, &err) != WEIR_OK)
        weir_request_refuse(reply, &err);
    weir_arena_free(&arena);
}
