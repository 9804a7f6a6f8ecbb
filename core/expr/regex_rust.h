/* Rust's syntax for regular expressions, which Azure's rules use, respelled for PCRE2. */
#ifndef WEIR_CORE_EXPR_REGEX_RUST_H
#define WEIR_CORE_EXPR_REGEX_RUST_H

#include "core/expr/builder.h"

/* NULL, or the name of a construct that Rust lacks or that PCRE2 would read in another way. Plain mistakes
 * are left for PCRE2 to find. */
const char *weir_regex_from_rust(struct weir_text pattern, struct weir_builder *out);

#endif
