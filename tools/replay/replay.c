#include "tools/replay/replay.h"

#include "schemas/envelope.h"
#include "tools/commands.h"
#include "tools/print.h"
#include "tools/report.h"

#define FIELD(name) offsetof(struct weir_replay_flags, name)

static const struct weir_flag flags[] = {
    WEIR_DATA_FLAG(struct weir_replay_flags),
    {"from", WEIR_FLAG_TEXT, FIELD(from), "POINT", "The first record. Default: the oldest kept."},
    {"to", WEIR_FLAG_TEXT, FIELD(to), "POINT", "The last record. Default: the newest."},
    {"verify", WEIR_FLAG_SWITCH, FIELD(verify), NULL,
     "Compare outputs, rejects and checkpoints with the stored ones, and fail if any differs."},
    {"config", WEIR_FLAG_LIST, FIELD(configs), "CONFIG",
     "Use this configuration instead of the logged ones. May be repeated."},
    {"schemas", WEIR_FLAG_TEXT, FIELD(schemas), "DIR",
     "With --config: its schemas. Default: schemas beside the first CONFIG."},
    {"datasets", WEIR_FLAG_TEXT, FIELD(datasets), "DIR",
     "With --config: use the datasets in DIR instead of the logged versions."},
    {"diff", WEIR_FLAG_SWITCH, FIELD(diff), NULL, "With --config: print only what would change."},
    {"json", WEIR_FLAG_SWITCH, FIELD(json), NULL, "Print the result of --diff or --verify as JSON Lines."},
    {"rename", WEIR_FLAG_LIST, FIELD(renames), "OLD=NEW",
     "With --config: what it calls a logged flow, or a FLOW/NAME. May be repeated."},
    {"forget", WEIR_FLAG_LIST, FIELD(forgotten), "NAME",
     "With --config: a logged flow or FLOW/STEP that it leaves out. May be repeated."},
    {0}};

static enum weir_status print_entry(void *context, const struct weir_entry *stored,
                                    const struct weir_entry *fresh, struct weir_error *err)
{
    (void)stored;
    struct weir_buffer *out = context;
    for (size_t i = 0; i < fresh->output_count; i++)
        weir_envelope_write_output(out, &fresh->outputs[i].message,
                                   weir_output_id(&fresh->record, &fresh->outputs[i]));
    return weir_print(out, err);
}

static enum weir_status print_outputs(const struct weir_replay *replay, struct weir_error *err)
{
    struct weir_buffer out = {0};
    struct weir_rerun rerun = {.replay = replay, .visit = print_entry, .context = &out};
    uint64_t printed = weir_printed_bytes();
    enum weir_status status = weir_rerun_run(&rerun, err);
    if (status == WEIR_OK && weir_printed_bytes() == printed)
        weir_report("no outputs to show");
    weir_rerun_close(&rerun);
    weir_buffer_free(&out);
    return status;
}

static enum weir_status replay_history(const struct weir_history *history, const void *context,
                                       struct weir_error *err)
{
    struct weir_replay replay = *(const struct weir_replay *)context;
    replay.store = history->store;
    replay.manifest = &history->manifest;
    TRY(weir_history_range(replay.store, replay.manifest, replay.flags->from, replay.flags->to, &replay.range,
                           err));
    if (replay.flags->verify)
        return weir_replay_verify(&replay, err);
    return replay.flags->diff ? weir_replay_diff(&replay, err) : print_outputs(&replay, err);
}

static enum weir_status run(const void *parsed, struct weir_list operands, struct weir_error *err)
{
    (void)operands;
    const struct weir_replay_flags *given = parsed;
    struct weir_replay replay = {.flags = given};
    if (given->configs.count == 0) {
        if (given->diff || given->datasets || given->renames.count > 0 || given->forgotten.count > 0)
            return weir_fail(err, WEIR_CONFIG, "--%s needs --config CONFIG, the settings to try",
                             given->diff            ? "diff"
                             : given->datasets      ? "datasets"
                             : given->renames.count ? "rename"
                                                    : "forget");
        return weir_history_read(given->data, replay_history, &replay, err);
    }
    if (given->verify)
        return weir_fail(err, WEIR_CONFIG,
                         "--verify uses the logged configuration; to compare with another, use --diff");

    struct weir_config config = {0};
    struct weir_config_request request = {.paths = given->configs,
                                          .schemas = given->schemas,
                                          .datasets = given->datasets,
                                          .sources_replaced = true,
                                          .sinks_replaced = true};
    enum weir_status status = weir_cli_load_config(request, &config, err);
    replay.plan = config.plan;
    replay.config = &config;
    if (status == WEIR_OK)
        status = weir_history_read(given->data, replay_history, &replay, err);
    weir_config_free(&config);
    return status;
}

const struct weir_command weir_command_replay = {
    .name = "replay",
    .summary = "Recompute outputs from the log, to verify them or to try other settings.",
    .details =
        "It prints envelopes, as weir run --output does. It sends nothing and only reads the store, so the "
        "service may be running. A POINT is an offset in the log, or a time with its zone, such as "
        "2026-03-04T09:15:00Z.",
    .flags = flags,
    .flags_size = sizeof(struct weir_replay_flags),
    .run = run,
};
