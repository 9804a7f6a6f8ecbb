/* What can be told of an expression without evaluating it. */
#include "core/expr/tree.h"

static bool is_input(const struct weir_term *term)
{
    return term->kind == WEIR_TERM_INPUT && !term->input.is_bound;
}

static void collect_equalities(const struct weir_term *term, struct weir_equalities *found,
                               struct weir_arena *arena)
{
    const struct weir_term *operands = term->operands;
    if (term->kind == WEIR_TERM_LOGIC && operands[1].joined_by == WEIR_TOKEN_AND) {
        for (size_t i = 0; i < term->count; i++)
            collect_equalities(&operands[i], found, arena);
    } else if (term->kind == WEIR_TERM_CHAIN && term->count == 2 &&
               operands[1].joined_by == WEIR_TOKEN_EQUAL && is_input(&operands[0]) &&
               is_input(&operands[1])) {
        found->pairs = weir_arena_push(arena, found->pairs, found->count, sizeof *found->pairs);
        found->pairs[found->count++] =
            (struct weir_equality){operands[0].input.index, operands[1].input.index};
    } else {
        found->are_all = false;
    }
}

struct weir_equalities weir_expression_equalities(const struct weir_expression *expression,
                                                  struct weir_arena *arena)
{
    struct weir_equalities found = {.are_all = true};
    collect_equalities(&expression->root, &found, arena);
    return found;
}

void weir_expression_describe(const struct weir_expression *expression, const struct weir_text *names,
                              struct weir_buffer *out)
{
    struct weir_text rest = expression->text;
    for (bool is_first = true;; is_first = false) {
        const char *previous_end = rest.data;
        struct weir_token token = weir_token_take(&rest);
        if (token.kind == WEIR_TOKEN_END)
            return;
        if (!is_first && token.text.data != previous_end)
            weir_buffer_add_char(out, ' ');
        bool is_named = token.kind == WEIR_TOKEN_INPUT && names != NULL;
        weir_buffer_add_printable(out, is_named ? names[weir_token_input(&token) - 1] : token.text, SIZE_MAX);
    }
}
