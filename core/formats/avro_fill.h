/* One JSON value into one Avro value that has no parts. */
#ifndef WEIR_CORE_FORMATS_AVRO_FILL_H
#define WEIR_CORE_FORMATS_AVRO_FILL_H

#include "core/formats/avro_schema.h"
#include "core/shapes/trail.h"

struct weir_avro_slot {
    const struct weir_avro_type *type;
    avro_value_t value;
    const struct weir_trail *trail;
    bool takes_default; /* which is spelt as Avro spells it: bytes as characters, and no logical types */
};

/* Whether values of that JSON type can ever fit. For any type but a union. */
bool weir_avro_admits(const struct weir_avro_slot *slot, const struct weir_json *value);

/* Fails, with "PATH is WHAT, but the schema has TYPE". */
enum weir_status weir_avro_refuse(const struct weir_avro_slot *slot, const char *what,
                                  struct weir_error *err);

/* The slot must admit the value. */
enum weir_status weir_avro_fill_scalar(struct weir_avro_slot *slot, const struct weir_json *value,
                                       struct weir_arena *arena, struct weir_error *err);

#endif
