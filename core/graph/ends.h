/* The two ends of a flow: which messages a source takes, and how a sink's are addressed. */
#ifndef WEIR_CORE_GRAPH_ENDS_H
#define WEIR_CORE_GRAPH_ENDS_H

#include "core/formats/format.h"
#include "core/template.h"

struct weir_intake {
    struct weir_text *filters; /* none: it takes everything */
    size_t filter_count;
    struct weir_format format;
};

enum weir_status weir_intake_read(const struct weir_json *options, struct weir_arena *arena,
                                  struct weir_intake *intake, struct weir_error *err);
bool weir_intake_takes(const struct weir_intake *intake, struct weir_text topic);
void weir_intake_describe(const struct weir_intake *intake, struct weir_buffer *out);

struct weir_address {
    const char *topic; /* NULL: a message keeps its own */
    struct weir_template template;
    struct weir_header_action *actions;
    size_t action_count;
};

enum weir_status weir_address_read(const struct weir_json *options, struct weir_arena *arena,
                                   struct weir_address *address, struct weir_error *err);
/* The message as it leaves. WEIR_INVALID if its topic cannot be made. */
enum weir_status weir_address_apply(const struct weir_address *address, const struct weir_record *record,
                                    struct weir_item *item, struct weir_arena *arena,
                                    struct weir_message *message, struct weir_error *err);
/* Gives the user properties that the address changes the values that they had in `input`. */
void weir_address_undo_headers(const struct weir_address *address, const struct weir_message *input,
                               struct weir_arena *arena, struct weir_message *message);
void weir_address_describe(const struct weir_address *address, struct weir_buffer *out);

#endif
