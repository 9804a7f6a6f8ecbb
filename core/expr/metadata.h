/* GetMetadataPropertyValue: a message's metadata, by the names of Azure Stream Analytics. */
#ifndef WEIR_CORE_EXPR_METADATA_H
#define WEIR_CORE_EXPR_METADATA_H

#include "core/item.h"
#include "core/record.h"

struct weir_metadata_path;

/* Reads a path such as [EventHub].[Offset]. WEIR_CONFIG, at the place of `at`, for an unknown built-in name.
 */
enum weir_status weir_metadata_compile(struct weir_text text, const struct weir_json *at,
                                       struct weir_arena *arena, const struct weir_metadata_path **compiled,
                                       struct weir_error *err);

/* As it was written. */
struct weir_text weir_metadata_last_segment(const struct weir_metadata_path *path);

/* NULL if the property is absent. A group is an object. */
const struct weir_json *weir_metadata_get(const struct weir_metadata_path *path,
                                          const struct weir_record *record, const struct weir_item *item,
                                          struct weir_arena *arena);

#endif
