/* What the fuzz targets share. A target states what must hold with WEIR_ASSERT. */
#ifndef WEIR_TESTS_FUZZ_H
#define WEIR_TESTS_FUZZ_H

#include "core/graph.h"
#include "schemas/config.h"

/* Each fuzz_NAME.c defines it. The arena is empty at the call. */
void fuzz(struct weir_text input, struct weir_arena *arena);

/* Takes what precedes the first `separator`, or all if there is none, off the front of `rest`. */
struct weir_text fuzz_cut(struct weir_text *rest, const char *separator);

/* A folder of this process's own, and the path of a new file in it, which the caller removes. */
const char *fuzz_folder(void);
const char *fuzz_write_file(const char *name, struct weir_text text, struct weir_arena *arena);

/* Loads `text` as a configuration file: JSON if it starts with a brace, otherwise YAML. Free `config`
 * whatever the result. */
bool fuzz_load_config(struct weir_text text, bool connectors_replaced, struct weir_arena *arena,
                      struct weir_config *config);

/* Appends a checkpoint's pages to `saved`, and loads them into `copy` unless that is NULL. */
void fuzz_save(const struct weir_graph *graph, struct weir_buffer *saved, struct weir_graph *copy);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
