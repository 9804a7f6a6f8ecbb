/* Tells the registry's formats apart. */
#ifndef WEIR_CORE_SHAPES_FORMAT_H
#define WEIR_CORE_SHAPES_FORMAT_H

#include "core/options.h"

enum weir_schema_format {
    WEIR_SCHEMA_JSON,
    WEIR_SCHEMA_DELTA,
};

/* By `$schema`, or without one by whether `properties` is a struct. WEIR_CONFIG for any other format. */
enum weir_status weir_schema_format_of(const struct weir_json *document, enum weir_schema_format *format,
                                       struct weir_error *err);

/* A schema's text in quotes, fit for a message. `at` is the value that it came from. */
const char *weir_schema_quoted(struct weir_arena *arena, struct weir_text text, const struct weir_json *at);

#endif
