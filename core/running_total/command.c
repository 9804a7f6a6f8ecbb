/* `weir reset`: the command becomes the reset message that a publisher who knew the state would have sent. */
#include <inttypes.h>

#include "core/running_total/totals.h"

/* Returns what is wrong with it, or NULL. */
static const char *read_command(const struct weir_json *body, struct weir_totals_input *input)
{
    const struct weir_json *version = weir_json_get(body, "expectVersion");
    const struct weir_json *who = weir_json_get(body, "operator");
    if (!weir_text_is(weir_json_string(weir_json_get(body, "command")), "reset"))
        return "a running total knows only the command \"reset\"";
    input->id = weir_json_string(weir_json_get(body, "id"));
    if (!weir_is_identifier(input->id))
        return "the reset's id must be " WEIR_IDENTIFIER_FORM;
    if (version != NULL && !weir_json_unsigned(version, &input->expected_version))
        return "the expected version must be " WEIR_UNSIGNED_FORM;
    return who != NULL && who->type != WEIR_JSON_STRING ? "the operator must be a string" : NULL;
}

static void copy_member(struct weir_arena *arena, struct weir_json *to, const char *new_key,
                        const struct weir_json *from, const char *key)
{
    const struct weir_json *member = weir_json_get(from, key);
    if (member != NULL)
        weir_json_append(arena, to, weir_text_of(new_key), member);
}

/* Leaves out `flow` and `step`, which only say where the asset is. */
static uint64_t fingerprint_of(struct weir_arena *arena, const struct weir_json *body)
{
    static const char *const keys[] = {"command", "id", "operator", "expectVersion"};
    struct weir_json *meaning = weir_json_new(arena, WEIR_JSON_OBJECT, (struct weir_text){0});
    for (size_t i = 0; i < WEIR_COUNT(keys); i++)
        copy_member(arena, meaning, keys[i], body, keys[i]);
    return weir_json_fingerprint(meaning);
}

static void append_unsigned(struct weir_arena *arena, struct weir_json *to, const char *key, uint64_t number)
{
    weir_json_append(arena, to, weir_text_of(key),
                     weir_json_new(arena, WEIR_JSON_NUMBER, weir_arena_format(arena, "%" PRIu64, number)));
}

static const struct weir_json *as_message(struct weir_arena *arena, const struct weir_json *body,
                                          const struct weir_totals_input *input)
{
    struct weir_json *message = weir_json_new(arena, WEIR_JSON_OBJECT, (struct weir_text){0});
    copy_member(arena, message, "kind", body, "command");
    copy_member(arena, message, "assetId", body, "assetId");
    copy_member(arena, message, "resetId", body, "id");
    append_unsigned(arena, message, "sequence", input->sequence);
    append_unsigned(arena, message, "expectedStateVersion", input->expected_version);
    copy_member(arena, message, "operator", body, "operator");
    return message;
}

struct weir_text weir_totals_command_topic(const void *config)
{
    const struct weir_totals_config *own = config;
    if (own->readings.literal && own->resets.literal)
        return own->resets.filter;
    return own->readings.literal && own->resets_written == NULL ? own->readings.filter
                                                                : (struct weir_text){0};
}

/* Empty for an asset that has had no message, when the step has only wildcards to go by. */
static struct weir_text topic_of(const struct weir_step *step, const struct weir_total *asset)
{
    const struct weir_totals_config *config = step->config;
    struct weir_text settled = weir_totals_command_topic(config);
    if (settled.size > 0)
        return settled;
    if (weir_text_of(asset->topic).size > 0)
        return weir_arena_copy(step->arena, weir_text_of(asset->topic));
    if (config->readings.literal)
        return config->readings.filter;
    return config->resets.literal ? config->resets.filter : (struct weir_text){0};
}

static void add_text(struct weir_buffer *out, const char *key, struct weir_text text)
{
    weir_json_write_key(out, key);
    weir_json_write_string(out, text);
}

static void reply(struct weir_step *step, const struct weir_totals_input *input,
                  const struct weir_total *asset, enum weir_retry_verdict verdict)
{
    struct weir_buffer *out = step->scratch;
    weir_buffer_add_char(out, '{');
    add_text(out, "flow", weir_name_flow(weir_step_name(step)));
    add_text(out, "step", weir_name_local(weir_step_name(step)));
    add_text(out, "assetId", input->asset_id);
    add_text(out, "id", input->id);
    weir_buffer_format(out, ",\"duplicate\":%s", verdict == WEIR_RETRY_UNKNOWN ? "false" : "true");
    if (verdict != WEIR_RETRY_SAME && asset->closed != NULL) {
        weir_json_write_key(out, "closedTotal");
        weir_decimal_write(out, asset->closed->total);
    }
    weir_buffer_format(out, ",\"epoch\":%" PRIu64 ",\"stateVersion\":%" PRIu64, asset->epoch,
                       asset->state_version);
    if (asset->last_sequence < UINT64_MAX)
        weir_buffer_format(out, ",\"nextSequence\":%" PRIu64, asset->last_sequence + 1);
    weir_buffer_add_char(out, '}');
    step->outcome->reply = weir_arena_copy(step->arena, weir_buffer_text(out));
}

void weir_totals_command(struct weir_step *step, const struct weir_json *body)
{
    const struct weir_totals *totals = step->state;
    struct weir_text asset_id = weir_json_string(weir_json_get(body, "assetId"));
    uint32_t number = weir_name_table_find(&totals->ids, asset_id);
    WEIR_ASSERT(number != WEIR_NO_NAME);
    const struct weir_total *asset = &totals->assets[number];
    struct weir_totals_input input = {.is_reset = true,
                                      .asset_id = asset_id,
                                      .sequence = asset->last_sequence + 1,
                                      .expected_version = asset->state_version};
    const char *fault = read_command(body, &input);
    if (fault != NULL) {
        weir_step_reject(step, "invalid", "%s", fault);
        return;
    }
    struct weir_retry_key key = weir_retry_key(number, input.id);
    uint64_t fingerprint = fingerprint_of(step->arena, body);
    enum weir_retry_verdict verdict = weir_totals_recall(step, &input, key, fingerprint);
    if (verdict == WEIR_RETRY_CONFLICT)
        return;
    if (verdict != WEIR_RETRY_UNKNOWN) {
        reply(step, &input, asset, verdict);
        return;
    }
    if (asset->last_sequence == UINT64_MAX) {
        weir_step_reject(step, "invalid", "the sequence of asset \"%.*s\" would overflow",
                         WEIR_TEXT_ARG(asset_id));
        return;
    }
    const struct weir_json *message = as_message(step->arena, body, &input);
    struct weir_item item = {.message.topic = topic_of(step, asset), .json = message};
    input.item = &item;
    input.kind = message->first;
    if (weir_totals_reset(step, &input, key, fingerprint))
        reply(step, &input, asset, verdict);
}
