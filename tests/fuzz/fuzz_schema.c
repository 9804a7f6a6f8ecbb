/* A schema on the first line and a payload on each further one. Every use of a schema meets every input. */
#include "core/shapes/cell.h"
#include "core/shapes/json_schema.h"
#include "core/shapes/reference.h"
#include "tests/fuzz/fuzz.h"

static const struct weir_json *parse(struct weir_text text, struct weir_arena *arena)
{
    struct weir_json *value;
    struct weir_error err;
    return weir_json_parse(text, WEIR_JSON_DEPTH_MAX, arena, &value, NULL, &err) == WEIR_OK ? value : NULL;
}

/* Takes over `out`. */
static struct weir_text keep(struct weir_buffer *out, struct weir_arena *arena)
{
    struct weir_text text = weir_arena_copy(arena, weir_buffer_text(out));
    weir_buffer_free(out);
    return text;
}

/* Empty for a misfit. */
static struct weir_text fit(const struct weir_column *table, const struct weir_json *payload,
                            size_t *truncations, struct weir_arena *arena)
{
    struct weir_cell row;
    struct weir_error err;
    struct weir_buffer out = {0};
    WEIR_ASSERT(payload != NULL);
    if (weir_row_fit(table, payload, arena, &row, truncations, &err) == WEIR_OK)
        weir_cell_write(&out, table, &row);
    return keep(&out, arena);
}

static void fit_twice(const struct weir_json *document, const struct weir_json *payload,
                      struct weir_arena *arena)
{
    struct weir_column table;
    struct weir_error err;
    size_t truncations = 0, further = 0;
    if (weir_columns_read(document, arena, &table, &err) != WEIR_OK)
        return;
    struct weir_text row = fit(&table, payload, &truncations, arena);
    WEIR_ASSERT(row.size == 0 || weir_text_equal(row, fit(&table, parse(row, arena), &further, arena)));
    WEIR_ASSERT(further == 0);
}

static void validate(const struct weir_json *document, const struct weir_json *payload,
                     struct weir_arena *arena)
{
    struct weir_json_schema schema;
    struct weir_error err = {0};
    if (weir_json_schema_compile(document, WEIR_USE_TO_VALIDATE, arena, &schema, &err) == WEIR_OK &&
        weir_json_schema_check(&schema, payload, 0, &err) == WEIR_INVALID)
        WEIR_ASSERT(strstr(err.message, " fails \"") != NULL);
}

static void fill(const struct weir_json *document, const struct weir_json *payload, struct weir_arena *arena)
{
    struct weir_json_schema schema;
    struct weir_error err;
    const struct weir_json *filled = NULL;
    if (weir_json_schema_compile(document, WEIR_USE_FOR_DEFAULTS, arena, &schema, &err) != WEIR_OK ||
        weir_json_schema_fill(&schema, payload, 0, arena, &filled, &err) != WEIR_OK || filled == NULL)
        return;
    struct weir_buffer before = {0}, after = {0};
    weir_json_write(&before, payload);
    weir_json_write(&after, filled);
    WEIR_ASSERT(after.size > keep(&before, arena).size);
    WEIR_ASSERT(parse(keep(&after, arena), arena) != NULL);
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_text first = fuzz_cut(&input, "\n");
    struct weir_schema_reference reference;
    if (weir_schema_reference_parse(first, &reference))
        WEIR_ASSERT(reference.name.data[0] != '.' && !memchr(reference.name.data, '/', reference.name.size));
    const struct weir_json *document = parse(first, arena);
    while (document != NULL && input.size > 0) {
        const struct weir_json *payload = parse(fuzz_cut(&input, "\n"), arena);
        if (payload == NULL)
            continue;
        fit_twice(document, payload, arena);
        validate(document, payload, arena);
        fill(document, payload, arena);
    }
}
