/* A store in a temporary folder, as a cmocka fixture. */
#ifndef WEIR_TESTS_SCRATCH_H
#define WEIR_TESTS_SCRATCH_H

#include "storage/writer.h"
#include "tests/unit/unit.h"

struct scratch {
    char folder[64];
    struct weir_store *store;
    struct weir_writer writer;
};

int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

/* Closes the store, losing what was not committed, and opens it again. */
void scratch_restart(struct scratch *scratch);

/* Appends a message with an output, a copy of it, for each of the sinks "f/a" to "f/z" named in `sinks`. */
void scratch_add(struct scratch *scratch, const char *payload, const char *sinks);
void scratch_add_reject(struct scratch *scratch, struct weir_text payload, const char *reason);
void scratch_commit(struct scratch *scratch);

#endif
