#include "storage/space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "storage/database.h"

enum {
    RESERVE_BYTES = 192 * 1024,
    STEP_BYTES_MAX = 32 << 20,
    STALLED_COMMITS = 16, /* our own readers only copy one block */
};

struct reader_search {
    uint64_t last_commit;
    long stalled_pid;
};

/* LMDB lists its readers only as text: pid, thread, and transaction or "-". */
static int note_reader(const char *line, void *context)
{
    struct reader_search *search = context;
    char *rest;
    long pid = strtol(line, &rest, 10);
    (void)strtoull(rest, &rest, 16);
    uint64_t reading = strtoull(rest, NULL, 10);
    if (pid > 0 && reading > 0 && reading + STALLED_COMMITS < search->last_commit)
        search->stalled_pid = pid;
    return 0;
}

static enum weir_status allocate(struct weir_writer *writer, uint64_t needed, uint64_t budget,
                                 struct weir_error *err)
{
    int fd;
    mdb_env_get_fd(writer->store->env, &fd);
    uint64_t size = writer->usage.file;
    uint64_t ample = needed + (needed < budget ? WEIR_MIN(needed / 32, STEP_BYTES_MAX) : 0);
    int code = posix_fallocate(fd, (off_t)size, (off_t)(ample - size));
    if (code != 0) {
        ample = needed;
        code = posix_fallocate(fd, (off_t)size, (off_t)(ample - size));
    }
    if (code != 0)
        return weir_fail(err, WEIR_FULL, "the store cannot grow: %s", strerror(code));
    writer->usage.file = ample;
    return WEIR_OK;
}

enum weir_status weir_space_reserve(struct weir_writer *writer, uint64_t bytes, uint64_t budget,
                                    struct weir_error *err)
{
    struct weir_store *store = writer->store;
    MDB_envinfo info;
    MDB_stat pages;
    mdb_env_info(store->env, &info);
    mdb_env_stat(store->env, &pages);
    uint64_t frontier = (info.me_last_pgno + 1) * pages.ms_psize;
    writer->usage.file = WEIR_MAX(writer->usage.file, frontier);

    mdb_reader_check(store->env, NULL);
    struct reader_search search = {.last_commit = info.me_last_txnid};
    mdb_reader_list(store->env, note_reader, &search);
    if (search.stalled_pid != 0 && frontier + bytes > budget + budget / 8)
        return weir_fail(
            err, WEIR_FULL,
            "process %ld has stalled while reading the store, so freed space cannot be used again",
            search.stalled_pid);

    uint64_t reusable = search.stalled_pid != 0 ? 0 : frontier - WEIR_MIN(frontier, writer->usage.used);
    uint64_t needed = frontier - WEIR_MIN(reusable, bytes + RESERVE_BYTES) + bytes + RESERVE_BYTES;
    if (needed > writer->usage.file)
        TRY(allocate(writer, needed, budget, err));
    if (needed + bytes + (1ULL << 30) > store->map_bytes)
        return weir_store_reopen(store, err);
    return WEIR_OK;
}
