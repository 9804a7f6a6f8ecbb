/* A query, with its metadata paths, compiles or is refused with a message. fuzz_flow runs those that compile.
 */
#include "core/query/query.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    struct weir_query query = {.text = weir_arena_copy(arena, input).data};
    struct weir_error err = {0};
    enum weir_status status = weir_query_compile(&query, NULL, arena, &err);
    WEIR_ASSERT(status == WEIR_OK ? query.column_count > 0 : status == WEIR_CONFIG && err.message[0] != '\0');
}
