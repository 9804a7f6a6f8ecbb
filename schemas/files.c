#include "schemas/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    READ_BYTES = 64 * 1024
};

static enum weir_status refuse_path(const char *path, struct weir_error *err)
{
    return weir_fail(err, WEIR_CONFIG, "cannot read %s: %s", path, strerror(errno));
}

enum weir_status weir_read_stream(FILE *file, const char *name, size_t bytes_max, struct weir_arena *arena,
                                  struct weir_text *text, struct weir_error *err)
{
    struct weir_buffer bytes = {0};
    while (bytes.size <= bytes_max && !feof(file) && !ferror(file)) {
        char *room = weir_buffer_room(&bytes, READ_BYTES);
        bytes.size += fread(room, 1, READ_BYTES, file);
    }
    enum weir_status status = WEIR_OK;
    if (ferror(file))
        status = refuse_path(name, err);
    else if (bytes.size > bytes_max)
        status = weir_fail(err, WEIR_FULL, "%s is over the limit of %zu bytes", name, bytes_max);
    else
        *text = weir_arena_copy(arena, weir_buffer_text(&bytes));
    weir_buffer_free(&bytes);
    return status;
}

enum weir_status weir_read_file(const char *path, size_t bytes_max, struct weir_arena *arena,
                                struct weir_text *text, struct weir_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return refuse_path(path, err);
    enum weir_status status = weir_read_stream(file, path, bytes_max, arena, text, err);
    fclose(file);
    return status;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

enum weir_status weir_list_folder(const char *folder, struct weir_arena *arena, struct weir_list *paths,
                                  struct weir_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, by_name);
    if (count < 0)
        return refuse_path(folder, err);
    paths->count = (size_t)count;
    paths->items = weir_arena_array(arena, paths->count, sizeof *paths->items);
    for (size_t i = 0; i < paths->count; i++) {
        paths->items[i] = weir_path_join(arena, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return WEIR_OK;
}

bool weir_path_exists(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0;
}

bool weir_path_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

const char *weir_path_join(struct weir_arena *arena, const char *folder, const char *name)
{
    size_t size = strlen(folder);
    if (name[0] == '/' || size == 0 || strcmp(folder, ".") == 0)
        return weir_arena_copy(arena, weir_text_of(name)).data;
    return weir_arena_format(arena, "%s%s%s", folder, folder[size - 1] == '/' ? "" : "/", name).data;
}

const char *weir_path_parent(struct weir_arena *arena, const char *path)
{
    size_t size = (size_t)(weir_path_name(path) - path);
    return size == 0 ? "." : weir_arena_copy(arena, (struct weir_text){path, WEIR_MAX(size - 1, 1)}).data;
}

const char *weir_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct weir_text weir_path_extension(const char *path)
{
    return weir_text_of(strrchr(weir_path_name(path), '.'));
}

struct weir_text weir_without_bom(struct weir_text text)
{
    return weir_text_after(text, weir_text_starts(text, WEIR_TEXT("\xef\xbb\xbf")) ? 3 : 0);
}
