/* A file gives the same lines and the same running hash however its bytes arrive. */
#include <unistd.h>

#include "connectors/file/lines.h"
#include "tests/fuzz/fuzz.h"

enum {
    PIPE_BYTES = 4096 /* that a pipe is sure to hold */
};

static struct weir_line_place read_in_pieces(struct weir_text file, size_t piece_bytes, size_t bytes_max)
{
    struct weir_lines lines = {.bytes_max = bytes_max};
    struct weir_line line;
    int ends[2];
    WEIR_ASSERT(pipe(ends) == 0);
    for (bool at_end = false; !at_end;) {
        size_t size = WEIR_MIN(piece_bytes, file.size);
        at_end = size == 0;
        if (!at_end) {
            WEIR_ASSERT(write(ends[1], file.data, size) == (ssize_t)size);
            WEIR_ASSERT(weir_lines_fill(&lines, ends[0]) == (ssize_t)size);
        }
        file = weir_text_after(file, size);
        while (weir_lines_next(&lines, at_end, &line)) {
            WEIR_ASSERT(line.size > bytes_max || line.text.size == line.size);
            weir_line_foreign_format(line.text);
        }
    }
    close(ends[0]);
    close(ends[1]);
    struct weir_line_place place = lines.place;
    weir_lines_free(&lines);
    return place;
}

/* The first two bytes choose the size of a piece and the limit on a line. */
void fuzz(struct weir_text input, struct weir_arena *arena)
{
    (void)arena;
    if (input.size < 2)
        return;
    size_t piece_bytes = 1 + (unsigned char)input.data[0];
    size_t bytes_max = WEIR_OVERSIZE_KEPT_BYTES + (unsigned char)input.data[1];
    struct weir_line_place a = read_in_pieces(weir_text_after(input, 2), piece_bytes, bytes_max);
    struct weir_line_place b = read_in_pieces(weir_text_after(input, 2), PIPE_BYTES, bytes_max);
    WEIR_ASSERT(a.count == b.count && a.number == b.number && a.offset == b.offset);
    WEIR_ASSERT(weir_id_equal(a.id, b.id));
}
