#include "storage/watermark.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

struct stored_mark {
    struct weir_watermark mark;
    uint64_t checksum;
};
_Static_assert(sizeof(struct stored_mark) == 64, "it has no padding");

struct weir_watermark weir_watermark_of(const struct weir_manifest *manifest)
{
    return (struct weir_watermark){.store_id = manifest->store_id,
                                   .commit = manifest->commit,
                                   .log_start = manifest->log_start,
                                   .log_end = manifest->log_end};
}

bool weir_watermark_read(const char *folder, struct weir_watermark *mark)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" WEIR_WATERMARK_FILE, folder);
    struct stored_mark stored;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_whole = fd >= 0 && read(fd, &stored, sizeof stored) == sizeof stored &&
                    stored.checksum == XXH3_64bits(&stored.mark, sizeof stored.mark);
    if (fd >= 0)
        close(fd);
    *mark = is_whole ? stored.mark : (struct weir_watermark){0};
    return is_whole;
}

bool weir_watermark_write(int fd, const struct weir_watermark *mark)
{
    struct stored_mark stored = {*mark, XXH3_64bits(mark, sizeof *mark)};
    return pwrite(fd, &stored, sizeof stored, 0) == sizeof stored;
}

enum weir_status weir_watermark_check(const struct weir_watermark *mark, const struct weir_manifest *manifest,
                                      struct weir_error *err)
{
    if (mark->commit == 0)
        return WEIR_OK;
    if (!weir_id_equal(mark->store_id, manifest->store_id))
        return weir_fail(err, WEIR_CORRUPT,
                         "data.mdb was replaced by that of another store: offsets %" PRIu64 " to %" PRIu64
                         " are lost",
                         mark->log_start, WEIR_MAX(mark->log_end, 1) - 1);
    if (manifest->commit >= mark->commit)
        return WEIR_OK;
    if (manifest->log_end < mark->log_end)
        weir_error_set(err, WEIR_CORRUPT, "offsets %" PRIu64 " to %" PRIu64 " are lost", manifest->log_end,
                       mark->log_end - 1);
    else
        weir_error_set(err, WEIR_CORRUPT,
                       "no record is lost, but the checkpoints and sinks' progress at offset %" PRIu64 " are",
                       mark->log_end);
    return weir_wrap(err, "data.mdb has gone back from commit %" PRIu64 " to %" PRIu64, mark->commit,
                     manifest->commit);
}
