/* Avro's logical types: between what they are stored as and how JSON spells them. */
#ifndef WEIR_CORE_FORMATS_AVRO_LOGICAL_H
#define WEIR_CORE_FORMATS_AVRO_LOGICAL_H

#include "core/formats/avro_schema.h"

/* For a date or a timestamp. Writing is false, and adds nothing, outside the years 1 to 9999. Reading cuts
 * what is finer than the type. */
bool weir_avro_time_write(struct weir_buffer *out, const struct weir_avro_type *type, int64_t count);
bool weir_avro_time_read(const struct weir_avro_type *type, struct weir_text text, int64_t *count);

/* The bytes are a big-endian integer in two's complement. Reading takes a JSON number, and rounds half to
 * even as totals do. Both are false for a number that has too many digits. */
bool weir_avro_decimal_write(struct weir_buffer *out, const struct weir_avro_type *type,
                             struct weir_text bytes);
bool weir_avro_decimal_read(const struct weir_avro_type *type, struct weir_text text,
                            struct weir_arena *arena, struct weir_text *bytes);

enum {
    WEIR_AVRO_UUID_BYTES = 16
};

void weir_avro_uuid_write(struct weir_buffer *out, const char bytes[WEIR_AVRO_UUID_BYTES]);
bool weir_avro_uuid_read(struct weir_text text, char bytes[WEIR_AVRO_UUID_BYTES]);

#endif
