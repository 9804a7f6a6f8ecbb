#include "schemas/names.h"

#include <stdlib.h>

enum {
    QUOTED_BYTES_MAX = 160
};

void weir_names_add(struct weir_names *names, struct weir_text name, const void *item,
                    struct weir_arena *arena)
{
    names->entries = weir_arena_push(arena, names->entries, names->count, sizeof *names->entries);
    names->entries[names->count] = (struct weir_named){name, item, names->count};
    names->count++;
}

static int by_name(const void *a, const void *b)
{
    return weir_text_compare(((const struct weir_named *)a)->name, ((const struct weir_named *)b)->name);
}

static int by_name_then_order(const void *a, const void *b)
{
    size_t first = ((const struct weir_named *)a)->order, second = ((const struct weir_named *)b)->order;
    int sign = by_name(a, b);
    return sign != 0 ? sign : (first > second) - (first < second);
}

const struct weir_named *weir_names_sort(struct weir_names *names)
{
    if (names->count < 2)
        return NULL;
    qsort(names->entries, names->count, sizeof *names->entries, by_name_then_order);
    for (size_t i = 1; i < names->count; i++)
        if (weir_text_equal(names->entries[i - 1].name, names->entries[i].name))
            return &names->entries[i];
    return NULL;
}

const void *weir_names_find(const struct weir_names *names, struct weir_text name)
{
    if (names->count == 0)
        return NULL;
    struct weir_named wanted = {.name = name};
    const struct weir_named *found = bsearch(&wanted, names->entries, names->count, sizeof wanted, by_name);
    return found ? found->item : NULL;
}

struct weir_names weir_names_of_members(const struct weir_json *object, struct weir_arena *arena)
{
    struct weir_names names = {0};
    WEIR_JSON_EACH (member, object)
        weir_names_add(&names, member->key, member, arena);
    return names;
}

const char *weir_quoted(struct weir_arena *arena, struct weir_text text)
{
    struct weir_buffer printable = {0};
    weir_buffer_add_printable(&printable, text, QUOTED_BYTES_MAX);
    const char *quoted = weir_arena_format(arena, "\"%s\"", weir_buffer_string(&printable)).data;
    weir_buffer_free(&printable);
    return quoted;
}

const char *weir_quoted_value(struct weir_arena *arena, const struct weir_json *value)
{
    return value->concealed ? "(a substituted value)" : weir_quoted(arena, value->text);
}
