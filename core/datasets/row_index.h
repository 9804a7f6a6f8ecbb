/* Which of a dataset's rows a match need look at. Only for the files in this folder.
 *
 * Rows are grouped by a hash of their key, the columns that the match wants equal to the message's. Without
 * a key all are one group. A row alone in its group is found by its slot, which says where its text starts,
 * so a look-up touches the slot and that text and nothing else. Larger groups are chains of candidates, whose
 * columns are kept as values, so that only the row that matches is parsed. */
#ifndef WEIR_CORE_DATASETS_ROW_INDEX_H
#define WEIR_CORE_DATASETS_ROW_INDEX_H

#include "core/datasets/dataset.h"
#include "core/datasets/shelf.h"

struct weir_match {
    const struct weir_field *fields;
    const struct weir_expression *expression;
    size_t *columns; /* the inputs that are the row's */
    size_t column_count;
    struct weir_key_part {
        size_t message, row; /* inputs */
    } * key;
    size_t key_count;
    size_t input_count;
    bool key_decides; /* the expression asks for nothing else */
};

/* Zeroed, it is free. */
struct weir_row_slot {
    uint32_t tag;
    uint32_t is_chain : 1;
    uint32_t place : 31; /* from 1: the row's first byte, or the chain's first candidate */
};

struct weir_candidate {
    uint32_t start; /* of its text */
    uint32_t next;  /* from 1; 0 at the end */
};

struct weir_row_index {
    const struct weir_match *match;
    struct weir_row_index *next;
    uint64_t seed;
    struct weir_row_slot *slots;
    size_t slot_mask;
    struct weir_candidate *candidates;
    struct weir_value *values; /* each candidate's columns */
    size_t candidate_count, candidate_capacity, value_capacity;
    struct weir_arena arena;
};

/* Built on first use. Rows that lack a column, and so cannot match, are not in it. */
const struct weir_row_index *weir_row_index_get(struct weir_dataset *dataset, const struct weir_match *match);
void weir_row_indexes_free(struct weir_row_index **first);

/* The group of the key in `inputs`, the row's side of it or the message's. It may hold other keys too, or be
 * free. NULL if no key could be equal to this one. */
struct weir_row_slot *weir_row_index_slot(const struct weir_row_index *index, const struct weir_value *inputs,
                                          bool row_side, uint32_t *tag);

/* NULL if no row starts there. */
const struct weir_json *weir_row_parse(const struct weir_dataset *dataset, size_t start,
                                       struct weir_arena *arena);

/* Puts the row's columns at their places in `inputs`. False if it lacks one. */
bool weir_row_bind(const struct weir_match *match, const struct weir_json *row, struct weir_value *inputs,
                   struct weir_arena *arena);

#endif
