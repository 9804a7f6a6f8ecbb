/* Stands in for libFuzzer in the ordinary build: gives a target each file of a folder. */
#include <stdio.h>

#include "schemas/files.h"
#include "tests/fuzz/fuzz.h"

int main(int count, char **arguments)
{
    struct weir_arena arena = {0};
    struct weir_list paths;
    struct weir_error err;
    WEIR_ASSERT(count == 2 && weir_list_folder(arguments[1], &arena, &paths, &err) == WEIR_OK);
    WEIR_ASSERT(paths.count > 0);
    for (size_t i = 0; i < paths.count; i++) {
        struct weir_text input;
        fprintf(stderr, "%s\n", paths.items[i]);
        WEIR_ASSERT(weir_read_file(paths.items[i], 1 << 20, &arena, &input, &err) == WEIR_OK);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.size);
    }
    weir_arena_free(&arena);
    return 0;
}
