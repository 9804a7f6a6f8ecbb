/* An output is its input's own text, with another kind and more members. That keeps every spelling, is quick,
 * and lets the store hold the output as a small patch on the input. */
#include "core/running_total/totals.h"

static bool has_line_break(struct weir_text text)
{
    return memchr(text.data, '\n', text.size) != NULL || memchr(text.data, '\r', text.size) != NULL;
}

/* Both leave the object open. */
static void add_spliced(struct weir_buffer *out, struct weir_text source, struct weir_text old_kind,
                        struct weir_text new_kind)
{
    size_t before = (size_t)(old_kind.data - source.data), after = before + old_kind.size;
    weir_buffer_add(out, (struct weir_text){source.data, before});
    weir_buffer_add(out, new_kind);
    weir_buffer_add(out, (struct weir_text){source.data + after, source.size - after - 1});
}

static void add_compacted(struct weir_buffer *out, const struct weir_json *payload,
                          const struct weir_json *kind, struct weir_text new_kind)
{
    WEIR_JSON_EACH (member, payload) {
        weir_buffer_add_char(out, member == payload->first ? '{' : ',');
        weir_json_write_string(out, member->key);
        weir_buffer_add_char(out, ':');
        if (member == kind)
            weir_buffer_add(out, new_kind);
        else
            weir_json_write(out, member);
    }
}

void weir_totals_emit(struct weir_step *step, const struct weir_totals_input *input,
                      const struct weir_total *asset)
{
    struct weir_buffer *out = step->scratch;
    const struct weir_json *payload = input->item->json;
    struct weir_text kind = input->is_reset ? WEIR_TEXT("\"totalReset\"") : WEIR_TEXT("\"total\"");
    bool corrects = !input->is_reset && input->epoch != asset->epoch;
    if (corrects)
        kind = WEIR_TEXT("\"totalCorrection\"");
    if (payload->source.size == 0 || has_line_break(payload->source))
        add_compacted(out, payload, input->kind, kind);
    else
        add_spliced(out, payload->source, input->kind->source, kind);

    weir_buffer_add(out, WEIR_TEXT(",\"total\":"));
    weir_decimal_write(out, asset->total);
    weir_buffer_add(out, WEIR_TEXT(",\"stateVersion\":"));
    weir_buffer_add_unsigned(out, asset->state_version);
    if (input->is_reset) {
        weir_buffer_add(out, WEIR_TEXT(",\"epoch\":"));
        weir_buffer_add_unsigned(out, asset->epoch);
    }
    if (corrects) {
        weir_buffer_add(out, WEIR_TEXT(",\"closedTotal\":"));
        weir_decimal_write(out, asset->closed->total);
    }
    if (asset->last_sampled_at != NULL) {
        weir_buffer_add(out, WEIR_TEXT(",\"lastSampledAt\":"));
        weir_json_write_string(out, weir_text_of(asset->last_sampled_at));
    }
    weir_buffer_add(out, WEIR_TEXT(",\"lastSequence\":"));
    weir_buffer_add_unsigned(out, asset->last_sequence);
    weir_buffer_add(out, WEIR_TEXT(",\"emittedAtMs\":"));
    weir_buffer_add_signed(out, step->record->wall_ms);
    weir_buffer_add_char(out, '}');
    weir_step_emit(step, input->item, weir_buffer_text(out));
}
