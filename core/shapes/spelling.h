/* How times and bytes are spelt in JSON strings. */
#ifndef WEIR_CORE_SHAPES_SPELLING_H
#define WEIR_CORE_SHAPES_SPELLING_H

#include "core/arena.h"
#include "core/buffer.h"

#define WEIR_US_PER_DAY INT64_C(86400000000)

/* An ISO 8601 calendar date in the years 1 to 9999, with or without separators, and optionally a time and an
 * offset. No offset means UTC. Digits finer than a microsecond are cut. */
bool weir_iso_time_parse(struct weir_text text, int64_t *us);

/* 2026-03-04T09:15:00.120000Z and 2026-03-04. */
void weir_iso_time_write(struct weir_buffer *out, int64_t us);
void weir_iso_date_write(struct weir_buffer *out, int64_t days);

/* The standard alphabet. Padding may be left out, and is always written. */
bool weir_base64_parse(struct weir_text text, struct weir_arena *arena, struct weir_text *bytes);
void weir_base64_write(struct weir_buffer *out, struct weir_text bytes);

#endif
