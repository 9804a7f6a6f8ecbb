#include "connectors/file/disk.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "connectors/file/file.h"
#include "core/memory.h"

enum {
    ENDING_BYTES = 1024 /* stored sink states depend on it */
};

enum weir_status weir_extent_measure(int fd, uint64_t length, struct weir_extent *extent)
{
    char bytes[ENDING_BYTES];
    size_t size = WEIR_MIN(length, sizeof bytes);
    ssize_t got = pread(fd, bytes, size, (off_t)(length - size));
    if (got != (ssize_t)size)
        return got < 0 ? WEIR_UNAVAILABLE : WEIR_END;
    *extent =
        (struct weir_extent){length, weir_id_chain((struct weir_id){0}, (struct weir_text){bytes, size})};
    return WEIR_OK;
}

enum weir_status weir_extent_check(int fd, const struct weir_extent *extent)
{
    if (extent->length == 0)
        return WEIR_OK;
    struct weir_extent now;
    TRY(weir_extent_measure(fd, extent->length, &now));
    return weir_id_equal(now.ending, extent->ending) ? WEIR_OK : WEIR_END;
}

char *weir_path_folder(const char *path)
{
    size_t size = (size_t)(weir_path_name(path) - path);
    return weir_duplicate(size ? (struct weir_text){path, size} : WEIR_TEXT("."));
}

bool weir_file_wait(const struct weir_link *link, int fd, short events, int timeout_ms)
{
    struct pollfd waits[] = {{.fd = fd, .events = events}, {.fd = link->stop_fd, .events = POLLIN}};
    return TEMP_FAILURE_RETRY(poll(waits, WEIR_COUNT(waits), timeout_ms)) > 0 && waits[0].revents != 0;
}

bool weir_file_stopping(const struct weir_link *link)
{
    return weir_file_wait(link, link->stop_fd, POLLIN, 0);
}

static bool find_file(const char *path, int standard_fd, struct stat *file)
{
    return (weir_path_is_standard(path) ? fstat(standard_fd, file) : stat(path, file)) == 0;
}

static bool find_folder(const char *path, struct stat *folder)
{
    char *name = weir_path_folder(path);
    bool found = stat(name, folder) == 0;
    free(name);
    return found;
}

static bool same_place(const char *input, const char *output)
{
    struct stat in, out;
    if (find_file(input, STDIN_FILENO, &in) && find_file(output, STDOUT_FILENO, &out))
        return weir_file_same(&in, &out) && (S_ISREG(in.st_mode) || S_ISFIFO(in.st_mode));
    return strcmp(weir_path_name(input), weir_path_name(output)) == 0 && find_folder(input, &in) &&
           find_folder(output, &out) && weir_file_same(&in, &out);
}

enum weir_status weir_file_refuse_loop(const struct weir_file_source_config *source,
                                       const struct weir_file_sink_config *sink, struct weir_error *err)
{
    if (!same_place(source->path, sink->path))
        return WEIR_OK;
    return weir_fail(
        err, WEIR_CONFIG,
        "%s is both an input and an output, so weir would read what it writes; write to another file",
        weir_path_is_standard(sink->path) ? source->path : sink->path);
}
