/* Splits a file into lines, in bounded memory, and keeps their running hash. Byte order marks, carriage
 * returns and blank lines are dropped first, so they change no hash. */
#ifndef WEIR_CONNECTORS_FILE_LINES_H
#define WEIR_CONNECTORS_FILE_LINES_H

#include <sys/types.h>

#include "connectors/source.h"

/* A place between two lines. */
struct weir_line_place {
    uint64_t offset;   /* in bytes */
    uint64_t number;   /* of the line before it, as an editor counts */
    uint64_t count;    /* of the lines before it that are not blank */
    struct weir_id id; /* their running hash */
};

struct weir_line {
    struct weir_text text; /* valid until the next call; of a line over `bytes_max`, perhaps only the start */
    uint64_t size;
    bool terminated;
    struct weir_line_place before;
};

/* Zeroed, it is at the start of a file. */
struct weir_lines {
    size_t bytes_max;
    struct weir_line_place place; /* after the last line taken */
    uint64_t read_offset;

    struct weir_buffer buffer;
    size_t taken;    /* bytes of `buffer` that are done with */
    size_t searched; /* bytes after those that are known to hold no newline */
    /* The part of an overlong line that was hashed and let go. */
    uint64_t dropped;
    struct weir_id dropped_id;
    char head[WEIR_OVERSIZE_KEPT_BYTES];
};

/* Forgets what was read. The caller moves the file to `place.offset`. */
void weir_lines_restart(struct weir_lines *lines, struct weir_line_place place);

/* Reads once, and returns as read() does. For when weir_lines_next has returned false. */
ssize_t weir_lines_fill(struct weir_lines *lines, int fd);

/* Takes the next line that is not blank. A last line without a newline is taken only `at_end`. */
bool weir_lines_next(struct weir_lines *lines, bool at_end, struct weir_line *line);

/* If a file's first line shows that it is not JSON Lines, says what it is and what to do. Otherwise NULL. */
const char *weir_line_foreign_format(struct weir_text first_line);

void weir_lines_free(struct weir_lines *lines);

#endif
