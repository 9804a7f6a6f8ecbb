/* A configuration, native or Azure, in YAML or JSON, either loads or is refused with a message. The export of
 * one that loads gives the same plan. */
#include "connectors/registry.h"
#include "core/plan.h"
#include "schemas/document.h"
#include "tests/fuzz/fuzz.h"

static void check_export(const struct weir_json *plan, struct weir_arena *arena)
{
    struct weir_buffer before = {0}, yaml = {0}, after = {0};
    struct weir_config export, again;
    struct weir_error err;
    weir_json_write(&before, plan);
    WEIR_ASSERT(weir_config_export_plan(weir_buffer_text(&before), &weir_connectors, &export, &err) ==
                WEIR_OK);
    WEIR_ASSERT(weir_document_write_yaml(&yaml, export.exported, &err) == WEIR_OK);
    /* It may be refused for its size or depth, or for what looks like a path. */
    if (fuzz_load_config(weir_buffer_text(&yaml), true, arena, &again)) {
        weir_json_write(&after, again.plan);
        WEIR_ASSERT(weir_text_equal(weir_buffer_text(&before), weir_buffer_text(&after)));
    }
    weir_config_free(&export);
    weir_config_free(&again);
    weir_buffer_free(&before);
    weir_buffer_free(&yaml);
    weir_buffer_free(&after);
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_config config;
    fuzz_load_config(input, false, arena, &config);
    weir_config_free(&config);
    if (fuzz_load_config(input, true, arena, &config)) {
        struct weir_buffer words = {0};
        weir_plan_describe(config.plan, &words);
        WEIR_ASSERT(words.size > 0);
        weir_buffer_free(&words);
        check_export(config.plan, arena);
    }
    weir_config_free(&config);
}
