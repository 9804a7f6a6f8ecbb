#include "core/shapes/trail.h"

enum {
    KEY_BYTES_MAX = 60,
    PATH_BYTES_MAX = 300, /* so that the cause is never what gets cut off */
};

static bool needs_quotes(struct weir_text key)
{
    for (size_t i = 0; i < key.size; i++)
        if (strchr(". []\"", key.data[i]) != NULL)
            return true;
    return key.size == 0;
}

static void write_path(struct weir_buffer *out, const struct weir_trail *trail)
{
    if (trail->parent != NULL)
        write_path(out, trail->parent);
    if (trail->in_array) {
        weir_buffer_format(out, "[%zu]", trail->index);
        return;
    }
    const char *quote = needs_quotes(trail->key) ? "\"" : "";
    weir_buffer_format(out, "%s%s", trail->parent ? "." : "", quote);
    weir_buffer_add_printable(out, trail->key, KEY_BYTES_MAX);
    weir_buffer_add(out, weir_text_of(quote));
}

void weir_trail_prefix(const struct weir_trail *trail, struct weir_error *err)
{
    struct weir_buffer path = {0}, message = {0};
    if (trail != NULL)
        write_path(&path, trail);
    weir_buffer_add_printable(&message, trail ? weir_buffer_text(&path) : WEIR_TEXT("the payload"),
                              PATH_BYTES_MAX);
    weir_buffer_format(&message, " %s", err->message);
    weir_error_set(err, err->status, "%s", weir_buffer_string(&message));
    weir_buffer_free(&path);
    weir_buffer_free(&message);
}
