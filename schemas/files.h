/* Small files and folders that users write, read whole. Failures are WEIR_CONFIG and name the path. */
#ifndef WEIR_SCHEMAS_FILES_H
#define WEIR_SCHEMAS_FILES_H

#include <stdio.h>

#include "core/options.h"

/* The bytes are followed by a NUL. WEIR_FULL if there are over `bytes_max`. */
enum weir_status weir_read_file(const char *path, size_t bytes_max, struct weir_arena *arena,
                                struct weir_text *text, struct weir_error *err);

/* The same for a file that is open, and stays so. */
enum weir_status weir_read_stream(FILE *file, const char *name, size_t bytes_max, struct weir_arena *arena,
                                  struct weir_text *text, struct weir_error *err);

/* The paths of a folder's entries in byte order, without the hidden ones. */
enum weir_status weir_list_folder(const char *folder, struct weir_arena *arena, struct weir_list *paths,
                                  struct weir_error *err);

/* These two follow links. */
bool weir_path_exists(const char *path);
bool weir_path_is_folder(const char *path);

const char *weir_path_join(struct weir_arena *arena, const char *folder, const char *name);

/* The parts of "plant/flow.yaml": "plant" (or "."), "flow.yaml", ".yaml" (or nothing). */
const char *weir_path_parent(struct weir_arena *arena, const char *path);
const char *weir_path_name(const char *path);
struct weir_text weir_path_extension(const char *path);

struct weir_text weir_without_bom(struct weir_text text);

#endif
