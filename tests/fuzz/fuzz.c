#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "connectors/registry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct weir_arena arena = {0};
    fuzz((struct weir_text){(const char *)data, size}, &arena);
    weir_arena_free(&arena);
    return 0;
}

struct weir_text fuzz_cut(struct weir_text *rest, const char *separator)
{
    struct weir_text head = *rest;
    const char *found = head.size ? memmem(head.data, head.size, separator, strlen(separator)) : NULL;
    if (found != NULL)
        head.size = (size_t)(found - head.data);
    *rest = weir_text_after(*rest, head.size + (found ? strlen(separator) : 0));
    return head;
}

static char folder[] = "/tmp/weir-fuzz-XXXXXX";

static void remove_folder(void)
{
    rmdir(folder);
}

const char *fuzz_folder(void)
{
    static bool exists;
    if (!exists) {
        exists = mkdtemp(folder) != NULL;
        atexit(remove_folder);
    }
    return folder;
}

const char *fuzz_write_file(const char *name, struct weir_text text, struct weir_arena *arena)
{
    const char *path = weir_arena_format(arena, "%s/%s", fuzz_folder(), name).data;
    FILE *file = fopen(path, "w");
    WEIR_ASSERT(file != NULL && fwrite(text.data, 1, text.size, file) == text.size && fclose(file) == 0);
    return path;
}

bool fuzz_load_config(struct weir_text text, bool connectors_replaced, struct weir_arena *arena,
                      struct weir_config *config)
{
    *config = (struct weir_config){0};
    /* A generated path could name any file on the machine. */
    if (text.size == 0 || memmem(text.data, text.size, "file:/", strlen("file:/")) != NULL ||
        memmem(text.data, text.size, "../", strlen("../")) != NULL)
        return false;

    const char *path = fuzz_write_file(text.data[0] == '{' ? "flow.json" : "flow.yaml", text, arena);
    struct weir_config_request request = {.paths = {&path, 1},
                                          .sources_replaced = connectors_replaced,
                                          .sinks_replaced = connectors_replaced,
                                          .catalog = &weir_connectors};
    struct weir_error err = {0};
    enum weir_status status = weir_config_load(&request, config, &err);
    unlink(path);
    WEIR_ASSERT(status == WEIR_OK || (status == WEIR_CONFIG && err.message[0] != '\0'));
    return status == WEIR_OK;
}

struct saving {
    struct weir_buffer *saved;
    struct weir_graph *copy;
};

static enum weir_status take_page(void *context, struct weir_text page, struct weir_error *err)
{
    struct saving *saving = context;
    weir_buffer_add(saving->saved, page);
    return saving->copy ? weir_graph_load(saving->copy, page, err) : WEIR_OK;
}

void fuzz_save(const struct weir_graph *graph, struct weir_buffer *saved, struct weir_graph *copy)
{
    struct weir_error err;
    WEIR_ASSERT(weir_graph_save(graph, take_page, &(struct saving){saved, copy}, &err) == WEIR_OK);
}
