/* Strings as Unicode characters. A byte that is not UTF-8 counts as one character, and is kept. */
#ifndef WEIR_CORE_EXPR_CHARACTERS_H
#define WEIR_CORE_EXPR_CHARACTERS_H

#include "core/expr/builder.h"

/* Takes the first character off `rest`, which is not empty. Negative for a byte that is not UTF-8. */
int32_t weir_character_take(struct weir_text *rest);

size_t weir_characters_count(struct weir_text text);

/* Takes `count` characters off `rest`. False if it has fewer. */
bool weir_characters_skip(struct weir_text *rest, uint64_t count);

struct weir_text weir_characters_trim_start(struct weir_text text);
struct weir_text weir_characters_trim(struct weir_text text);

/* Unicode's full mappings, for no language in particular. */
void weir_characters_lower(struct weir_builder *out, struct weir_text text);
void weir_characters_upper(struct weir_builder *out, struct weir_text text);

#endif
