/* Reads what users write, YAML or JSON, into values that know their places. Failures are WEIR_CONFIG with a
 * place, and never quote a value, which may be secret. Results point into `file`, `text` and `arena`. */
#ifndef WEIR_SCHEMAS_DOCUMENT_H
#define WEIR_SCHEMAS_DOCUMENT_H

#include "core/options.h"

/* Gives an array of the file's documents. A name that ends in .json selects JSON, and any other YAML.
 * A byte order mark is passed over; a key that is repeated is an error. */
enum weir_status weir_document_read(const char *file, struct weir_text text, struct weir_arena *arena,
                                    struct weir_json **documents, struct weir_error *err);

/* Reads the JSON that a string holds. Every value takes the string's place. `what` names it in messages. */
enum weir_status weir_document_read_embedded(const struct weir_json *string, const char *what,
                                             struct weir_arena *arena, struct weir_json **value,
                                             struct weir_error *err);

/* The two syntaxes, each adding to `documents`. JSON may have comments and trailing commas. */
enum weir_status weir_document_read_json(const char *file, struct weir_text text, struct weir_arena *arena,
                                         struct weir_json *documents, struct weir_error *err);
enum weir_status weir_document_read_yaml(const char *file, struct weir_text text, struct weir_arena *arena,
                                         struct weir_json *documents, struct weir_error *err);
enum weir_status weir_document_refuse_repeated_keys(const struct weir_json *value, struct weir_error *err);

/* Fails only for text that is not UTF-8. */
enum weir_status weir_document_write_yaml(struct weir_buffer *out, const struct weir_json *value,
                                          struct weir_error *err);

/* Walks forward through a text, keeping count. Start it with weir_text_cursor_start. */
struct weir_text_cursor {
    struct weir_text text;
    size_t offset, characters;
    struct weir_place place;
};
struct weir_text_cursor weir_text_cursor_start(const char *file, struct weir_text text);
void weir_text_cursor_advance(struct weir_text_cursor *cursor, size_t offset);

const struct weir_place *weir_place_copy(struct weir_arena *arena, struct weir_place place);

#define weir_fail_at_place(err, at, ...) weir_fail_at((err), &(struct weir_json){.place = (at)}, __VA_ARGS__)

#endif
