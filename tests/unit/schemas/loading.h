/* Loads configurations from text, as a.yaml in a scratch folder, with one stand-in connector called mqtt.
 * $SECRET and $WORD are hunter2, which no error may quote. */
#ifndef WEIR_TESTS_LOADING_H
#define WEIR_TESTS_LOADING_H

#include "tests/unit/unit.h"

#include "schemas/config.h"

/* Each part starts a line: the source is on line 3, the steps on 4 and the destination on 5. */
#define FLOW(from, steps, to) "flows:\n f:\n  from: [" from "]\n  steps: [" steps "]\n  to: [" to "]\n"
#define IN "mqtt: {url: u, topics: in/#}"
#define OUT "mqtt: {url: u, topic: out}"

struct row {
    const char *text, *place, *cause;
};

extern struct weir_config config; /* the last one loaded */

/* A group's set-up and teardown. */
int enter_folder(void **state);
int remove_folder(void **state);

void write_file(const char *path, const char *text);

/* Valid until the next call. */
const char *as_json(const struct weir_json *value);

void expect_loaded(const char *text, bool replaced);
void expect_refusals(const struct row *rows, size_t count, bool replaced);

/* A row without a cause must give no warning. */
void expect_warnings(const struct row *rows, size_t count, bool replaced);

/* The second is always loaded with its connectors replaced. */
void expect_same_plan(bool replaced, const char *first, const char *second);

#endif
