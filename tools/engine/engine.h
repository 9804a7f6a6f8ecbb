/* The service: one store, the flows, and their sources and sinks. It has no globals, so several can share a
 * process. The calling thread becomes the engine's, which owns the state and is the only writer. */
#ifndef WEIR_TOOLS_ENGINE_H
#define WEIR_TOOLS_ENGINE_H

#include "tools/engine/ownership.h"

struct weir_engine_setup {
    const char *folder;
    const struct weir_config *config;
    struct weir_handover handover;
    /* The connectors to run: the configuration's enabled ones, or what --input and --output put instead. */
    const struct weir_connector_config *sources, *sinks;
    size_t source_count, sink_count;
    bool live;   /* none is replaced */
    int stop_fd; /* once it is readable, the engine checkpoints and returns; it is never read */
};

/* Runs until it is stopped, or until every source has ended and everything is delivered. */
enum weir_status weir_engine_run(const struct weir_engine_setup *setup, struct weir_error *err);

#endif
