/* An output is its input's own text, with another kind and more members. */
#include "core/running_total/totals.h"

void weir_totals_emit(struct weir_step *step, const struct weir_totals_input *input,
                      const struct weir_total *asset)
{
    struct weir_buffer *out = step->scratch;
    struct weir_text kind = input->is_reset ? WEIR_TEXT("\"totalReset\"") : WEIR_TEXT("\"total\"");
    bool corrects = !input->is_reset && input->epoch != asset->epoch;
    if (corrects)
        kind = WEIR_TEXT("\"totalCorrection\"");
    weir_pattern_write_open(out, input->item->json, input->kind, kind);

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
