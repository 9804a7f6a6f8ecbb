/* The file source. A regular file is first matched against the marks, to find where to start, and then read.
 * A stream (stdin, a pipe, a device) cannot be read twice, so it is always new. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "connectors/file/disk.h"
#include "connectors/file/file.h"
#include "connectors/file/marks.h"
#include "core/memory.h"
#include "core/timestamp.h"
#include "core/topic.h"
#include "schemas/envelope.h"

enum {
    ENVELOPE_OVERHEAD_BYTES = 256 * 1024,
    FOLLOW_INTERVAL_MS = 100,
    /* How long a followed file that starts like a longer known one may take to become a copy of it. */
    REWRITE_PATIENCE_MS = 2000,
};

/* One opening of the path. */
struct reading {
    int fd; /* negative while there is none */
    struct stat file;
    bool is_stream;
    bool placed;             /* where to start is known */
    int64_t patience_ms;     /* the steady time at which to stop waiting for a rewrite; 0 if not waiting */
    bool at_end;             /* nothing more will come */
    struct weir_extent seen; /* of a followed file */

    uint64_t known_count;   /* lines that a mark covered already */
    struct weir_id skip_id; /* the last of those, which is split off again in case it has grown */
    struct weir_mark mark;
    bool has_slot;
    size_t slot; /* of `mark` among the marks */
};

struct file_source {
    const struct weir_file_source_config *config;
    const struct weir_link *link;
    const char *shown; /* the path, for messages */
    struct weir_text name, topic;
    bool follows, again, said_missing;
    struct weir_marks marks;
    struct weir_lines lines;
    struct reading reading;
};

static bool file_ends(const void *config)
{
    const struct weir_file_source_config *file = config;
    return !file->follow || weir_path_is_standard(file->path);
}

static void file_close(void *self)
{
    struct file_source *source = self;
    weir_marks_free(&source->marks);
    weir_lines_free(&source->lines);
    free(source);
}

static enum weir_status file_open(const void *config, const struct weir_source_link *link, void **self,
                                  struct weir_error *err)
{
    struct file_source *source = weir_allocate(1, sizeof *source);
    source->config = config;
    source->link = &link->base;
    source->shown = weir_path_is_standard(source->config->path) ? "stdin" : source->config->path;
    source->name = weir_text_of(weir_path_name(source->shown));
    source->topic = weir_text_of(source->config->topic);
    source->follows = !file_ends(config);
    source->again = source->config->again;
    source->reading.fd = -1;
    enum weir_status status = weir_marks_load(&source->marks, link->positions, link->position_count, err);
    if (status == WEIR_OK)
        *self = source;
    else
        file_close(source);
    return status;
}

/* A followed file may yet be mended. Any other has to be read now. */
static enum weir_status unless_followed(const struct file_source *source, enum weir_status status)
{
    return source->follows && !source->link->finite ? WEIR_UNAVAILABLE : status;
}

static enum weir_status cannot_read(const struct file_source *source, enum weir_status status, int cause,
                                    struct weir_error *err)
{
    return weir_fail(err, unless_followed(source, status), "cannot read %s: %s", source->shown,
                     strerror(cause));
}

static enum weir_status check_format(const struct file_source *source, const struct weir_line *line,
                                     struct weir_error *err)
{
    const char *format = line->before.count == 0 ? weir_line_foreign_format(line->text) : NULL;
    return format ? weir_fail(err, unless_followed(source, WEIR_CONFIG), "%s %s", source->shown, format)
                  : WEIR_OK;
}

/* Earlier streams are counted in, so that the same text piped twice is two sets of events. */
static struct weir_line_place first_place(const struct file_source *source)
{
    struct weir_id id = weir_id_chain((struct weir_id){0}, source->topic);
    if (source->reading.is_stream && source->marks.streams > 0)
        id = weir_id_chain_number(id, source->marks.streams);
    return (struct weir_line_place){.id = id};
}

static enum weir_status go_to(struct file_source *source, struct weir_line_place place,
                              struct weir_error *err)
{
    weir_lines_restart(&source->lines, place);
    if (lseek(source->reading.fd, (off_t)place.offset, SEEK_SET) < 0)
        return cannot_read(source, WEIR_FAILED, errno, err);
    return WEIR_OK;
}

/* WEIR_END if the file ended, or a stop came, before the search did. */
static enum weir_status search_marks(struct file_source *source, struct weir_mark_search *search,
                                     struct weir_error *err)
{
    TRY(go_to(source, first_place(source), err));
    for (bool at_end = false; !at_end && !weir_file_stopping(source->link);) {
        ssize_t size = weir_lines_fill(&source->lines, source->reading.fd);
        if (size < 0)
            return cannot_read(source, WEIR_FAILED, errno, err);
        at_end = size == 0;
        struct weir_line line;
        while (weir_lines_next(&source->lines, at_end, &line)) {
            TRY(check_format(source, &line, err));
            if (line.before.count == 0)
                source->reading.mark.first = source->lines.place.id;
            bool wants_more = weir_mark_search_offer(search, &line, &source->lines.place);
            if (!wants_more && (line.terminated || line.before.count > 0))
                return WEIR_OK;
        }
    }
    return WEIR_END;
}

/* A followed file that ended too soon to be recognised may be in the middle of being copied into place. */
static bool too_soon_to_tell(struct file_source *source, const struct weir_mark_search *search)
{
    struct reading *reading = &source->reading;
    if (!source->follows)
        return false;
    if (source->lines.place.count == 0)
        return true;
    if (search->found && search->stops_passed == search->stop_count)
        return false;
    if (reading->patience_ms == 0)
        reading->patience_ms = weir_steady_ms() + REWRITE_PATIENCE_MS;
    return weir_steady_ms() < reading->patience_ms;
}

static void announce(const struct file_source *source, const struct weir_mark_search *search)
{
    const struct weir_link *link = source->link;
    uint64_t next = search->end.number + 1;
    if (source->lines.place.count == 0)
        link->notice(link, "%s is empty", source->shown);
    else if (!search->found)
        link->notice(link, "%s is new: reading it from the start", source->shown);
    else if (source->again)
        link->notice(link, "%s was read before: reading it again from the start", source->shown);
    else if (!search->has_more && !source->follows)
        link->notice(link, "%s was already read; --again reads an --input file once more", source->shown);
    else if (search->has_more && source->marks.items[search->mark].finished)
        link->notice(link, "%s has grown: continuing at line %" PRIu64, source->shown, next);
    else
        link->notice(link, "%s resumes at line %" PRIu64, source->shown, next);
}

static enum weir_status start_reading(struct file_source *source, const struct weir_mark_search *search,
                                      struct weir_error *err)
{
    struct reading *reading = &source->reading;
    bool resumes = search->found && !source->again;
    announce(source, search);
    source->again = false;
    reading->placed = true;
    if (search->found) {
        reading->known_count = search->end.count;
        reading->slot = search->mark;
        reading->has_slot = !source->marks.items[search->mark].finished;
    }
    if (resumes) {
        reading->skip_id = search->end.id;
        reading->mark.time_ms = source->marks.items[search->mark].time_ms;
    }
    TRY(go_to(source, resumes ? search->before_last : first_place(source), err));
    if (weir_extent_measure(reading->fd, source->lines.read_offset, &reading->seen) != WEIR_OK)
        reading->seen.length = source->lines.read_offset; /* so that the next check finds it changed */
    return WEIR_OK;
}

static enum weir_status find_start(struct file_source *source, struct weir_error *err)
{
    struct weir_mark_search search = {.marks = &source->marks};
    enum weir_status status = search_marks(source, &search, err);
    weir_mark_search_free(&search);
    if (status != WEIR_OK && status != WEIR_END)
        return status;
    if (status == WEIR_END && (weir_file_stopping(source->link) || too_soon_to_tell(source, &search)))
        return WEIR_OK;
    return start_reading(source, &search, err);
}

static enum weir_status wait_for_file(struct file_source *source)
{
    if (!source->said_missing)
        source->link->notice(source->link, "%s does not exist yet: waiting for it", source->shown);
    source->said_missing = true;
    return WEIR_OK;
}

static void file_disconnect(void *self)
{
    struct file_source *source = self;
    if (source->reading.fd >= 0)
        close(source->reading.fd);
    source->reading.fd = -1;
    source->reading.placed = false;
}

/* May leave the reading unplaced, to be tried again. */
static enum weir_status file_connect(void *self, struct weir_error *err)
{
    struct file_source *source = self;
    struct reading *reading = &source->reading;
    int64_t patience_ms = reading->fd >= 0 && !reading->placed ? reading->patience_ms : 0;
    bool standard = weir_path_is_standard(source->config->path);
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(source->config->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int cause = errno;
    file_disconnect(source); /* only now, since a named pipe with no reader loses what it holds */
    *reading = (struct reading){.fd = fd, .patience_ms = patience_ms, .mark.time_ms = -1};
    if (fd < 0 && cause == ENOENT && source->follows && !source->link->finite)
        return wait_for_file(source);
    if (fd < 0 || fstat(fd, &reading->file) != 0)
        return cannot_read(source, WEIR_CONFIG, fd < 0 ? cause : errno, err);
    if (S_ISDIR(reading->file.st_mode))
        return cannot_read(source, WEIR_CONFIG, EISDIR, err);
    source->said_missing = false;
    reading->is_stream = standard || !S_ISREG(reading->file.st_mode);
    if (!reading->is_stream)
        return find_start(source, err);
    weir_lines_restart(&source->lines, first_place(source));
    reading->placed = true;
    return WEIR_OK;
}

/* A line that cannot be read keeps the time of the one before, lest it move a recording's clock to today. */
static void read_line(const struct file_source *source, const struct weir_line *line,
                      struct weir_inbox *inbox, struct weir_arrival *arrival)
{
    struct weir_record *record = &arrival->record;
    struct weir_text text = line->text;
    struct weir_error cause;
    if (line->size <= source->lines.bytes_max) {
        text = weir_arena_copy(&inbox->arena, text);
        if (source->config->topic != NULL) {
            record->message.topic = source->topic;
            record->message.payload = text;
            return;
        }
        if (weir_envelope_read(text, &inbox->arena, record, &arrival->has_time, &cause) == WEIR_OK)
            return;
    }
    *record = (struct weir_record){.message = {.topic = source->topic, .payload = text}};
    arrival->has_time = source->reading.mark.time_ms >= 0;
    record->wall_ms = arrival->has_time ? source->reading.mark.time_ms : 0;
    if (line->size > inbox->payload_bytes_max)
        weir_inbox_cut(inbox, record, line->size);
    else
        record->fault = (struct weir_fault){
            WEIR_TEXT("invalid"), weir_arena_format(&inbox->arena, "not an envelope: %s", cause.message)};
}

static void advance_mark(struct file_source *source, const struct weir_line *line)
{
    struct reading *reading = &source->reading;
    const struct weir_line_place *place = &source->lines.place;
    if (reading->is_stream) {
        if (place->count == 1) {
            source->marks.streams++;
            source->marks.streams_changed = true;
        }
        return;
    }
    if (place->count == 1)
        reading->mark.first = place->id;
    reading->mark.count = place->count;
    reading->mark.id = place->id;
    reading->mark.before_last = line->before.id;
    reading->mark.unterminated = !line->terminated;
    reading->mark.changed = true;
    if (place->count <= reading->known_count) /* being read again: a mark never moves back */
        return;
    if (!reading->has_slot)
        reading->slot = weir_marks_add(&source->marks);
    reading->has_slot = true;
    source->marks.items[reading->slot] = reading->mark;
}

/* Only a configured source's. With --input, the file stands in for some other source. */
static struct weir_text file_metadata(const struct file_source *source, struct weir_arena *arena)
{
    struct stat now;
    if (source->reading.is_stream || weir_name_local(weir_text_of(source->link->name)).size == 0 ||
        fstat(source->reading.fd, &now) != 0)
        return (struct weir_text){0};
    struct weir_buffer json = {0};
    weir_buffer_add(&json, WEIR_TEXT("{\"BlobName\":"));
    weir_json_write_string(&json, source->name);
    weir_buffer_add(&json, WEIR_TEXT(",\"BlobLastModifiedUtcTime\":\""));
    weir_timestamp_write(&json, now.st_mtim.tv_sec * 1000 + now.st_mtim.tv_nsec / 1000000);
    weir_buffer_add(&json, WEIR_TEXT("\",\"PartitionId\":\"0\"}"));
    struct weir_text text = weir_arena_copy(arena, weir_buffer_text(&json));
    weir_buffer_free(&json);
    return text;
}

static enum weir_status take_lines(struct file_source *source, struct weir_inbox *inbox,
                                   struct weir_error *err)
{
    struct reading *reading = &source->reading;
    struct weir_clock_reading clock = weir_clock_read();
    struct weir_text metadata = {0};
    struct weir_line line;
    for (bool is_first = true; !inbox->full && weir_lines_next(&source->lines, reading->at_end, &line);
         is_first = false) {
        if (is_first)
            metadata = file_metadata(source, &inbox->arena);
        if (weir_id_equal(source->lines.place.id, reading->skip_id))
            continue;
        TRY(check_format(source, &line, err));
        struct weir_arrival arrival = {.clock = clock};
        read_line(source, &line, inbox, &arrival);
        if (arrival.record.metadata.size == 0)
            arrival.record.metadata = metadata;
        arrival.record.file = source->name;
        arrival.record.line = source->lines.place.number;
        arrival.record.has_event_id = true;
        arrival.record.event_id = source->lines.place.id;
        weir_inbox_add(inbox, &arrival);
        reading->mark.time_ms = arrival.has_time ? arrival.record.wall_ms : -1;
        advance_mark(source, &line);
    }
    return WEIR_OK;
}

static enum weir_status read_once(struct file_source *source, bool *got_nothing, struct weir_error *err)
{
    ssize_t size = weir_lines_fill(&source->lines, source->reading.fd);
    *got_nothing = size == 0;
    return size < 0 && errno != EAGAIN ? cannot_read(source, WEIR_FAILED, errno, err) : WEIR_OK;
}

/* A writer may add to the old file after it was renamed, so it counts only once the new one has content. */
static bool is_rotated(const struct file_source *source)
{
    struct stat now;
    return stat(source->config->path, &now) == 0 && !weir_file_same(&now, &source->reading.file) &&
           now.st_size > 0;
}

static enum weir_status read_followed(struct file_source *source, int timeout_ms, struct weir_error *err)
{
    struct reading *reading = &source->reading;
    bool rotated = is_rotated(source), got_nothing = false;
    enum weir_status status = weir_extent_check(reading->fd, &reading->seen);
    if (status == WEIR_OK) {
        TRY(read_once(source, &got_nothing, err));
        if (!got_nothing)
            status = weir_extent_measure(reading->fd, source->lines.read_offset, &reading->seen);
    }
    if (status == WEIR_UNAVAILABLE)
        return cannot_read(source, WEIR_FAILED, errno, err);
    reading->at_end = status == WEIR_END || (got_nothing && rotated);
    if (reading->at_end)
        source->link->notice(source->link, "%s was %s", source->shown, rotated ? "rotated" : "truncated");
    else if (got_nothing)
        weir_file_wait(source->link, -1, 0, WEIR_MIN(timeout_ms, FOLLOW_INTERVAL_MS));
    return WEIR_OK;
}

static enum weir_status read_more(struct file_source *source, int timeout_ms, struct weir_error *err)
{
    struct reading *reading = &source->reading;
    if (source->follows && !reading->is_stream)
        return read_followed(source, timeout_ms, err);
    if (reading->is_stream && !weir_file_wait(source->link, reading->fd, POLLIN, timeout_ms))
        return WEIR_OK;
    return read_once(source, &reading->at_end, err);
}

static enum weir_status finish_reading(struct file_source *source, struct weir_inbox *inbox,
                                       struct weir_error *err)
{
    if (source->reading.has_slot) {
        struct weir_mark *mark = &source->marks.items[source->reading.slot];
        mark->finished = mark->changed = inbox->position_changed = true;
    }
    return source->follows ? file_connect(source, err) : WEIR_END;
}

static enum weir_status file_poll(void *self, struct weir_inbox *inbox, int timeout_ms,
                                  struct weir_error *err)
{
    struct file_source *source = self;
    struct reading *reading = &source->reading;
    size_t limit = inbox->payload_bytes_max, count = inbox->count;
    source->lines.bytes_max = source->config->topic ? limit : limit / 3 * 4 + ENVELOPE_OVERHEAD_BYTES;
    if (!reading->placed) {
        weir_file_wait(source->link, -1, 0, WEIR_MIN(timeout_ms, FOLLOW_INTERVAL_MS));
        return file_connect(source, err);
    }
    TRY(take_lines(source, inbox, err));
    if (!inbox->full && !reading->at_end) {
        TRY(read_more(source, inbox->count > count ? 0 : timeout_ms, err));
        TRY(take_lines(source, inbox, err));
    }
    return reading->at_end && !inbox->full ? finish_reading(source, inbox, err) : WEIR_OK;
}

static void file_seal(void *self, struct weir_inbox *inbox)
{
    struct file_source *source = self;
    weir_marks_store(&source->marks, inbox);
}

static enum weir_status file_check(void *config, const struct weir_json *written, struct weir_arena *arena,
                                   struct weir_error *err)
{
    (void)arena;
    const struct weir_file_source_config *file = config;
    const char *fault = file->topic ? weir_topic_fault(weir_text_of(file->topic)) : NULL;
    return fault ? weir_fail_at(err, weir_json_get(written, "topic"), "the topic %s", fault) : WEIR_OK;
}

static const struct weir_option options[] = {
    {"path", WEIR_OPTION_PATH, offsetof(struct weir_file_source_config, path), .required = true,
     .help = "The file to read, one message a line; - is stdin."},
    {"topic", WEIR_OPTION_TEXT, offsetof(struct weir_file_source_config, topic), .routing = true,
     .help = "Lines are bare payloads on this topic. Without it they are envelopes."},
    {"follow", WEIR_OPTION_BOOL, offsetof(struct weir_file_source_config, follow), .initial = "false",
     .help = "Keep reading as the file grows or is rotated."},
    {0}};

const struct weir_source_type weir_source_file = {
    .component = {.name = "file",
                  .summary = "Read a JSON Lines file.",
                  .options = options,
                  .config_size = sizeof(struct weir_file_source_config),
                  .check = file_check},
    .ends = file_ends,
    .open = file_open,
    .connect = file_connect,
    .poll = file_poll,
    .seal = file_seal,
    .disconnect = file_disconnect,
    .close = file_close,
};
