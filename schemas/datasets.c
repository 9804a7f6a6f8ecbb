#include "schemas/datasets.h"

#include "schemas/files.h"

/* A row at a time, since the tree of a whole file would take many times its size. */
struct reader {
    const char *name;
    struct weir_text text;
    size_t at;
    struct weir_arena arena;
    struct weir_buffer *rows;
    struct weir_error *err;
};

static enum weir_status refuse(const struct reader *reader, size_t at, const char *cause)
{
    size_t line = weir_dataset_count_rows((struct weir_text){reader->text.data, at}) + 1;
    struct weir_error *err = reader->err;
    if (cause != NULL)
        weir_error_set(err, WEIR_CONFIG, "%s", cause);
    weir_error_prefix(err, "%s:%zu", reader->name, line);
    return err->status = WEIR_CONFIG;
}

/* The next byte that is not white space; -1 at the end. */
static int peek(struct reader *reader)
{
    for (; reader->at < reader->text.size; reader->at++) {
        unsigned char byte = (unsigned char)reader->text.data[reader->at];
        if (byte != ' ' && byte != '\t' && byte != '\r' && byte != '\n')
            return byte;
    }
    return -1;
}

static enum weir_status take_row(struct reader *reader, size_t size)
{
    size_t start = reader->at, failed_at = 0;
    if (size > WEIR_DATASET_ROW_BYTES_MAX)
        return refuse(reader, start, "a row is over the limit of 1 MiB");
    struct weir_json *row;
    weir_arena_reset(&reader->arena);
    if (weir_json_parse((struct weir_text){reader->text.data + start, size}, WEIR_JSON_DEPTH_MAX,
                        &reader->arena, &row, &failed_at, reader->err) != WEIR_OK)
        return refuse(reader, start + failed_at, NULL);
    if (row->type != WEIR_JSON_OBJECT) {
        weir_error_set(reader->err, WEIR_CONFIG, "a row must be an object, not %s",
                       weir_json_type_name(row->type));
        return refuse(reader, start, NULL);
    }
    weir_json_write(reader->rows, row);
    weir_buffer_add_char(reader->rows, '\n');
    reader->at += size;
    if (reader->rows->size > WEIR_DATASET_BYTES_MAX)
        return refuse(reader, start, "the rows are over the limit of 256 MiB");
    return WEIR_OK;
}

static enum weir_status read_lines(struct reader *reader)
{
    while (peek(reader) >= 0) {
        struct weir_text rest = weir_text_after(reader->text, reader->at);
        const char *end = memchr(rest.data, '\n', rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        if (rest.data[0] == '{' && (size == 1 || (size == 2 && rest.data[1] == '\r')))
            return refuse(reader, reader->at,
                          "a row must be on one line, unless the rows are the elements of one array");
        TRY(take_row(reader, size));
    }
    return WEIR_OK;
}

/* Up to the comma or bracket that ends an element. The JSON reader judges what lies between. */
static size_t element_size(struct weir_text text)
{
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (in_string && byte == '\\')
            i++;
        else if (byte == '"' || (in_string && byte == '\n'))
            in_string = !in_string;
        else if (!in_string && (byte == '{' || byte == '['))
            depth++;
        else if (!in_string && depth == 0 && (byte == ',' || byte == ']'))
            return i;
        else if (!in_string && depth > 0 && (byte == '}' || byte == ']'))
            depth--;
    }
    return text.size;
}

static enum weir_status read_array(struct reader *reader)
{
    reader->at++;
    while (peek(reader) != ']') {
        if (peek(reader) < 0)
            return refuse(reader, reader->at, "the array of rows is not closed");
        TRY(take_row(reader, element_size(weir_text_after(reader->text, reader->at))));
        reader->at += peek(reader) == ',';
    }
    reader->at++;
    if (peek(reader) >= 0)
        return refuse(reader, reader->at, "there is text after the array; each row must be an object");
    return WEIR_OK;
}

enum weir_status weir_dataset_parse(const char *name, struct weir_text text, bool may_be_blank,
                                    struct weir_buffer *rows, struct weir_error *err)
{
    struct reader reader = {.name = name, .text = weir_without_bom(text), .rows = rows, .err = err};
    rows->size = 0;
    if (peek(&reader) < 0 && !may_be_blank)
        return refuse(&reader, 0, "it is empty; for a dataset without rows, write []");
    enum weir_status status = peek(&reader) == '[' ? read_array(&reader) : read_lines(&reader);
    weir_arena_free(&reader.arena);
    return status;
}

enum weir_status weir_dataset_read(const char *path, bool may_be_blank, struct weir_buffer *rows,
                                   struct weir_error *err)
{
    struct weir_arena arena = {0};
    struct weir_text text;
    enum weir_status status = weir_read_file(path, WEIR_DATASET_BYTES_MAX, &arena, &text, err);
    if (status == WEIR_FULL)
        status = weir_fail(err, WEIR_CONFIG, "%s is over the limit of 256 MiB for a dataset", path);
    if (status == WEIR_OK)
        status = weir_dataset_parse(path, text, may_be_blank, rows, err);
    weir_arena_free(&arena);
    return status;
}

enum weir_status weir_dataset_check_key(const char *key, struct weir_error *err)
{
    if (*key != '\0' && strlen(key) <= WEIR_DATASET_KEY_BYTES_MAX &&
        weir_text_is_printable(weir_text_of(key)))
        return WEIR_OK;
    return weir_fail(err, WEIR_CONFIG,
                     "a dataset's key must be 1 to %d bytes of text without control characters",
                     WEIR_DATASET_KEY_BYTES_MAX);
}

/* NULL for a key that would lead out of the folder. */
static const char *path_of(const char *folder, const char *key, struct weir_arena *arena)
{
    const char *framed = weir_arena_format(arena, "/%s", key).data;
    if (strstr(framed, "//") != NULL || strstr(framed, "/./") != NULL || strstr(framed, "/../") != NULL)
        return NULL;
    return weir_path_join(arena, folder, weir_arena_format(arena, "%s.jsonl", key).data);
}

enum weir_status weir_dataset_load(const struct weir_config *config, const char *key,
                                   struct weir_arena *arena, const char **path, bool may_be_blank,
                                   struct weir_buffer *rows, struct weir_error *err)
{
    *path = NULL;
    TRY(weir_dataset_check_key(key, err));
    const char *wanted = path_of(config->dataset_folder, key, arena);
    if (wanted == NULL)
        return weir_fail(err, WEIR_CONFIG,
                         "dataset \"%s\": its key names no file inside %s; change it, or give the rows with "
                         "weir dataset put",
                         key, config->dataset_folder);
    if (!weir_path_exists(wanted))
        return weir_fail(err, WEIR_CONFIG,
                         "dataset \"%s\": there is no file %s; write it, or name its folder with --datasets",
                         key, wanted);
    *path = wanted;
    return weir_dataset_read(wanted, may_be_blank, rows, err) == WEIR_OK
               ? WEIR_OK
               : weir_wrap(err, "dataset \"%s\"", key);
}
