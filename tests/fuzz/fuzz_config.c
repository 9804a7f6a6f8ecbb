/* A configuration, native or Azure, in YAML or JSON, either loads or is refused with a message. */
#include "core/plan.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_config config;
    if (fuzz_load_config(input, false, arena, &config)) {
        struct weir_buffer words = {0};
        weir_plan_describe(config.plan, &words);
        WEIR_ASSERT(words.size > 0);
        weir_buffer_free(&words);
    }
    weir_config_free(&config);
}
