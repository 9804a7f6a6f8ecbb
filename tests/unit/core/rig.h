/* Runs records through two graphs, one of which is saved and loaded between them, and fails the test unless
 * both give the same results and the same saved bytes. JSON is written with ' for ". */
#ifndef WEIR_TESTS_RIG_H
#define WEIR_TESTS_RIG_H

#include "core/graph.h"
#include "tests/unit/unit.h"

#define RIG_PLAN(flows) "{'flows':[" flows "]}"
#define RIG_FLOW(name, nodes) "{'name':'" name "','nodes':[" nodes "]}"
#define RIG_SOURCE(name, options, to) \
    "{'role':'source','name':'" name "','options':{" options "},'to':[" to "]},"
#define RIG_STEP(name, options, to) \
    "{'role':'step','name':'" name "','type':'runningTotal','options':{" options "},'to':[" to "]},"
#define RIG_SINK(name, options) "{'role':'sink','name':'" name "','options':{" options "}}"
#define RIG_TOTALS(step_options) \
    RIG_SOURCE("in", "", "1") RIG_STEP("sum", step_options, "2") RIG_SINK("out", "")

#define READING(asset, id, sequence, epoch, value, more)                                                    \
    "{'kind':'reading','assetId':'" asset "','messageId':'" id "','sequence':" #sequence ",'epoch':" #epoch \
    ",'value':" #value more "}"
#define RESET(asset, id, sequence, version, more)                                    \
    "{'kind':'reset','assetId':'" asset "','resetId':'" id "','sequence':" #sequence \
    ",'expectedStateVersion':" #version more "}"
#define COMMAND(asset, id, more) "{'command':'reset','assetId':'" asset "','id':'" id "'" more "}"

struct rig {
    struct weir_graph *graph, *restarted;
    struct weir_arena arena;
    struct weir_buffer saved;
    bool skip_restart;

    struct weir_record next; /* what else the next record should have; cleared by each */
    struct weir_entry entry; /* the last one */
    struct weir_outcome outcome;
};

/* For cmocka: the state is a rig with no plan. */
int rig_setup(void **state);
int rig_teardown(void **state);
#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

struct weir_text rig_json(struct weir_arena *arena, const char *quoted);

/* The time is 10000 unless `next` has one. Returns the results in words, with ' for ", joined by " | ":
 * "SINK TOPIC PAYLOAD", "NODE REASON: DETAIL", "duplicate", "reply JSON" and "failed: MESSAGE". */
const char *rig_step(struct rig *rig, enum weir_record_kind kind, const char *topic, const char *payload);
const char *rig_send(struct rig *rig, const char *topic, const char *payload);
void rig_plan(struct rig *rig, const char *plan);
/* The plan f/in -> f/sum -> f/out. */
void rig_totals(struct rig *rig, const char *step_options);

/* Each asset as "STEP ID total=T epoch=E version=V last=S missed=M[ at=TIME];". */
const char *rig_assets(struct rig *rig);

/* Pages, each after its size. */
void rig_save(const struct weir_graph *graph, struct weir_buffer *saved);
struct weir_text rig_next_page(struct weir_text *saved);
struct weir_graph *rig_load(struct weir_text saved);

#endif
