/* Datasets as users write them, read into the form that the log holds: a compact object a line. */
#ifndef WEIR_SCHEMAS_DATASETS_H
#define WEIR_SCHEMAS_DATASETS_H

#include "core/datasets/shelf.h"
#include "schemas/config.h"

/* Reads JSON Lines or one array of objects, and replaces `rows`. Failures are WEIR_CONFIG, and start with
 * `name` and the line. Blank text is what a failed export leaves, so allow it only where no rows are lost. */
enum weir_status weir_dataset_parse(const char *name, struct weir_text text, bool may_be_blank,
                                    struct weir_buffer *rows, struct weir_error *err);

/* The same, from a file. */
enum weir_status weir_dataset_read(const char *path, bool may_be_blank, struct weir_buffer *rows,
                                   struct weir_error *err);

enum weir_status weir_dataset_check_key(const char *key, struct weir_error *err);

/* Reads KEY.jsonl in the configuration's folder of datasets. `*path` is NULL if there is no such file. */
enum weir_status weir_dataset_load(const struct weir_config *config, const char *key,
                                   struct weir_arena *arena, const char **path, bool may_be_blank,
                                   struct weir_buffer *rows, struct weir_error *err);

#endif
