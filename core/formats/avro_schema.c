#include "core/formats/avro_schema.h"

#include "core/options.h"

enum {
    FIXED_BYTES_MAX = 65536,
    RECORD_VALUES_MAX = 10000,
};

struct compiler {
    struct weir_arena *arena;
    struct weir_avro_type **named;
    size_t named_count;
    struct weir_error *err;
};

static enum weir_status read_decimal(const struct weir_json *written, struct weir_avro_type *type,
                                     struct weir_error *err)
{
    const struct weir_json *given_scale = weir_json_get(written, "scale");
    uint64_t precision, scale = 0;
    if (!weir_json_unsigned(weir_json_get(written, "precision"), &precision) || precision == 0 ||
        precision > WEIR_AVRO_PRECISION_MAX || (given_scale && !weir_json_unsigned(given_scale, &scale)) ||
        scale > precision)
        return weir_fail_at(
            err, written,
            "an Avro decimal needs a \"precision\" from 1 to %d, and a \"scale\" of at most that",
            WEIR_AVRO_PRECISION_MAX);
    type->precision = (unsigned)precision;
    type->scale = (unsigned)scale;
    return WEIR_OK;
}

/* As Avro asks, one that is unknown or on the wrong type is passed over. */
static enum weir_status read_logical(const struct weir_json *written, struct weir_avro_type *type,
                                     struct weir_error *err)
{
    static const struct {
        const char *name;
        avro_type_t kind;
        enum weir_avro_logical logical;
        unsigned scale;
    } known[] = {{"date", AVRO_INT32, WEIR_AVRO_DATE, 0},
                 {"timestamp-millis", AVRO_INT64, WEIR_AVRO_TIMESTAMP, 3},
                 {"timestamp-micros", AVRO_INT64, WEIR_AVRO_TIMESTAMP, 6},
                 {"timestamp-nanos", AVRO_INT64, WEIR_AVRO_TIMESTAMP, 9},
                 {"local-timestamp-millis", AVRO_INT64, WEIR_AVRO_LOCAL_TIMESTAMP, 3},
                 {"local-timestamp-micros", AVRO_INT64, WEIR_AVRO_LOCAL_TIMESTAMP, 6},
                 {"local-timestamp-nanos", AVRO_INT64, WEIR_AVRO_LOCAL_TIMESTAMP, 9},
                 {"decimal", AVRO_BYTES, WEIR_AVRO_DECIMAL, 0},
                 {"decimal", AVRO_FIXED, WEIR_AVRO_DECIMAL, 0},
                 {"uuid", AVRO_STRING, WEIR_AVRO_UUID, 0},
                 {"uuid", AVRO_FIXED, WEIR_AVRO_UUID, 0}};
    struct weir_text name = weir_json_string(weir_json_get(written, "logicalType"));
    for (size_t i = 0; i < WEIR_COUNT(known); i++) {
        if (known[i].kind == type->kind && weir_text_is(name, known[i].name)) {
            type->logical = known[i].logical;
            type->scale = known[i].scale;
        }
    }
    if (type->logical == WEIR_AVRO_UUID && type->kind == AVRO_FIXED && type->size != 16)
        type->logical = WEIR_AVRO_PLAIN;
    return type->logical == WEIR_AVRO_DECIMAL ? read_decimal(written, type, err) : WEIR_OK;
}

static enum weir_status read_type(struct compiler *compiler, const struct weir_json *written,
                                  avro_schema_t theirs, const struct weir_avro_type **result);

// NOLINTNEXTLINE(misc-no-recursion): a document's depth is bounded
static enum weir_status read_parts(struct compiler *compiler, const struct weir_json *list,
                                   struct weir_avro_type *type)
{
    type->parts = weir_arena_array(compiler->arena, list->count, sizeof *type->parts);
    WEIR_JSON_EACH (written, list) {
        int index = (int)type->part_count++;
        struct weir_avro_part *part = &type->parts[index];
        if (type->kind == AVRO_ENUM) {
            part->name = written->text;
        } else if (type->kind == AVRO_UNION) {
            if (written->type == WEIR_JSON_ARRAY)
                return weir_fail_at(compiler->err, written, "an Avro union cannot hold a union");
            TRY(read_type(compiler, written, avro_schema_union_branch(type->theirs, index), &part->type));
        } else {
            part->name = weir_text_of(avro_schema_record_field_name(type->theirs, index));
            if (avro_schema_record_field_get_index(type->theirs, part->name.data) != index)
                return weir_fail_at(compiler->err, written, "the Avro schema has the field \"%s\" twice",
                                    part->name.data);
            part->initial = weir_json_get(written, "default");
            TRY(read_type(compiler, weir_json_get(written, "type"),
                          avro_schema_record_field_get_by_index(type->theirs, index), &part->type));
        }
    }
    return WEIR_OK;
}

/* Avro C has accepted `written`, so the two have one shape. */
// NOLINTNEXTLINE(misc-no-recursion): a document's depth is bounded
static enum weir_status read_type(struct compiler *compiler, const struct weir_json *written,
                                  avro_schema_t theirs, const struct weir_avro_type **result)
{
    if (is_avro_link(theirs)) {
        for (size_t i = 0; i < compiler->named_count; i++)
            if (compiler->named[i]->theirs == avro_schema_link_target(theirs))
                *result = compiler->named[i];
        WEIR_ASSERT(*result != NULL);
        return WEIR_OK;
    }
    struct weir_avro_type *type = weir_arena_array(compiler->arena, 1, sizeof *type);
    *type = (struct weir_avro_type){.kind = avro_typeof(theirs), .theirs = theirs};
    *result = type;
    if (is_avro_named_type(theirs)) {
        compiler->named = weir_arena_push(compiler->arena, compiler->named, compiler->named_count,
                                          sizeof(struct weir_avro_type *));
        compiler->named[compiler->named_count++] = type;
    }
    switch (type->kind) {
    case AVRO_RECORD:
        return read_parts(compiler, weir_json_get(written, "fields"), type);
    case AVRO_ENUM:
        return read_parts(compiler, weir_json_get(written, "symbols"), type);
    case AVRO_UNION:
        return read_parts(compiler, written, type);
    case AVRO_ARRAY:
    case AVRO_MAP:
        type->parts = weir_arena_array(compiler->arena, 1, sizeof *type->parts);
        type->part_count = 1;
        return read_type(compiler, weir_json_get(written, is_avro_map(theirs) ? "values" : "items"),
                         is_avro_map(theirs) ? avro_schema_map_values(theirs)
                                             : avro_schema_array_items(theirs),
                         &type->parts->type);
    case AVRO_FIXED:
        type->size = (size_t)avro_schema_fixed_size(theirs);
        if (type->size == 0 || type->size > FIXED_BYTES_MAX)
            return weir_fail_at(compiler->err, written, "an Avro fixed needs a \"size\" from 1 to %d",
                                FIXED_BYTES_MAX);
        break;
    default:
        break;
    }
    return read_logical(written, type, compiler->err);
}

/* Avro C makes all of a record's fields as it makes the record, and theirs in turn. */
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static bool is_finite(const struct weir_avro_type *type, unsigned depth, size_t *values)
{
    for (size_t i = 0; type->kind == AVRO_RECORD && i < type->part_count; i++)
        if (depth == WEIR_JSON_DEPTH_MAX || ++*values > RECORD_VALUES_MAX ||
            !is_finite(type->parts[i].type, depth + 1, values))
            return false;
    return true;
}

static void release(void *context)
{
    struct weir_avro_schema *schema = context;
    if (schema->values != NULL)
        avro_value_iface_decref(schema->values);
    avro_schema_decref(schema->theirs);
}

static enum weir_status pass_on_refusal(const struct weir_json *document, struct weir_error *err)
{
    struct weir_buffer cause = {0};
    weir_buffer_add_printable(&cause, weir_text_of(avro_strerror()), 300);
    weir_error_set_at(err, document, "this is not an Avro schema: %s", weir_buffer_string(&cause));
    weir_buffer_free(&cause);
    return WEIR_CONFIG;
}

enum weir_status weir_avro_compile(const struct weir_json *document, struct weir_arena *arena,
                                   const struct weir_avro_schema **result, struct weir_error *err)
{
    struct weir_avro_schema *schema = weir_arena_array(arena, 1, sizeof *schema);
    struct weir_buffer text = {0};
    TRY(weir_avro_prepare(document, arena, &text, err));
    int failure = avro_schema_from_json_length(text.data, text.size, &schema->theirs);
    weir_buffer_free(&text);
    if (failure != 0)
        return pass_on_refusal(document, err);
    weir_arena_on_release(arena, release, schema);

    struct compiler compiler = {.arena = arena, .err = err};
    TRY(read_type(&compiler, document, schema->theirs, &schema->top));
    for (size_t i = 0; i < compiler.named_count; i++)
        if (!is_finite(compiler.named[i], 0, &(size_t){0}))
            return weir_fail_at(err, document,
                                "the Avro record \"%s\" holds itself without end, or over %d fields in all",
                                avro_schema_name(compiler.named[i]->theirs), RECORD_VALUES_MAX);
    schema->values = avro_generic_class_from_schema(schema->theirs);
    if (schema->values == NULL)
        return pass_on_refusal(document, err);
    *result = schema;
    return WEIR_OK;
}
