/* A flow of one step, for the tests of the steps that take a schema. */
#ifndef WEIR_TESTS_SHAPES_RIG_H
#define WEIR_TESTS_SHAPES_RIG_H

#include "tests/unit/core/rig.h"

#define SHAPES_FORMAT(rig, ...) weir_arena_format(&(rig)->arena, __VA_ARGS__).data

/* Empty, or why the step does not load. */
static inline const char *shapes_load(struct rig *rig, const char *type, const char *options)
{
    rig->skip_restart = strlen(options) > 2000;
    return rig_step(
        rig, WEIR_RECORD_CONFIG, "",
        SHAPES_FORMAT(
            rig,
            "{'plan':" RIG_PLAN(RIG_FLOW(
                "f",
                RIG_SOURCE(
                    "in", "",
                    "1") "{'role':'step','name':'s','type':'%s','options':{%s},'to':[2]}," RIG_SINK("out",
                                                                                                    ""))) "}",
            type, options));
}

/* The output's payload, or "REASON: DETAIL". */
static inline const char *shapes_send(struct rig *rig, const char *payload)
{
    const char *result = rig_send(rig, "t", payload);
    return result + (strncmp(result, "f/out t ", 8) == 0 ? 8 : strncmp(result, "f/s ", 4) == 0 ? 4 : 0);
}

static inline const char *shapes_repeat(struct rig *rig, const char *part, size_t count)
{
    size_t size = strlen(part);
    char *all = weir_arena_array(&rig->arena, size * count + 1, 1);
    for (size_t i = 0; i < size * count; i++)
        all[i] = part[i % size];
    return all;
}

#endif
