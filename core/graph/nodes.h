/* A plan compiled into nodes, and the graph that runs it. Only for the files in this folder. */
#ifndef WEIR_CORE_GRAPH_NODES_H
#define WEIR_CORE_GRAPH_NODES_H

#include "core/graph/ends.h"
#include "core/name_table.h"
#include "core/operator.h"

/* Per flow. A message is carried by recursion, and edges that part and rejoin multiply its copies. */
enum {
    WEIR_FLOW_NODES_MAX = 1024,
    WEIR_FLOW_DEPTH_MAX = 64,
    WEIR_FLOW_VISITS_MAX = 4096,
};

enum {
    WEIR_PLAN_DEPTH_MAX = 2 * WEIR_JSON_DEPTH_MAX /* of its JSON, which wraps the users' own */
};

enum weir_role {
    WEIR_ROLE_SOURCE,
    WEIR_ROLE_STEP,
    WEIR_ROLE_SINK,
    WEIR_ROLE_COUNT,
};

struct weir_node {
    enum weir_role role;
    struct weir_text name; /* full */
    const struct weir_flow *flow;
    const struct weir_json *written;
    struct weir_node **to;
    size_t to_count;

    struct weir_intake intake;             /* source */
    struct weir_address address;           /* sink */
    const struct weir_operator_type *type; /* step */
    void *config;
    void *state; /* NULL for a step without any */

    /* The last walk that came here, from which source, and how many messages the node sent on in it. */
    uint64_t walk_number;
    const struct weir_node *origin;
    uint32_t sent;
};

struct weir_flow {
    struct weir_text name;
    bool enabled;
    const struct weir_json *written;
    struct weir_node *nodes;
    size_t node_count;
};

/* All the nodes of one role, in plan order, numbered as their full names are. */
struct weir_node_list {
    struct weir_name_table names;
    struct weir_node **nodes;
};

/* Zeroed, it has no flows. */
struct weir_plan {
    struct weir_arena arena;
    struct weir_text text;
    struct weir_flow *flows;
    size_t flow_count;
    struct weir_name_table flow_names;
    struct weir_node_list roles[WEIR_ROLE_COUNT];
};

struct weir_graph {
    struct weir_plan plan;
    struct weir_buffer scratch;
    uint64_t walk_count;
    uint64_t pages_loaded;
};

/* Fills a zeroed plan from its text, which it copies. No step has state yet. Free it whatever the result. */
enum weir_status weir_plan_compile(struct weir_text text, struct weir_plan *plan, struct weir_error *err);
/* Closes the state that its steps still have. */
void weir_plan_free(struct weir_plan *plan);
/* NULL if there is none. */
struct weir_node *weir_plan_find(const struct weir_plan *plan, enum weir_role role, struct weir_text name);

/* "source", "step" or "destination". */
const char *weir_role_word(enum weir_role role);

/* Refuses cycles, loose ends and flows past the limits above. */
enum weir_status weir_flow_check_shape(const struct weir_flow *flow, struct weir_arena *arena,
                                       struct weir_error *err);

/* One record on its way through the graph. */
struct weir_walk {
    struct weir_graph *graph;
    struct weir_entry *entry;
    struct weir_arena *arena;
    struct weir_outcome *outcome;
    const struct weir_node *origin; /* the source being followed */
};

void weir_walk_message(struct weir_walk *walk);
void weir_walk_command(struct weir_walk *walk);

/* Readies a call of the step at `node`. */
struct weir_step weir_walk_step(struct weir_walk *walk, struct weir_node *node);
/* `node` may be NULL. */
void weir_walk_reject(struct weir_walk *walk, const struct weir_node *node, const char *reason,
                      const char *format, ...) WEIR_PRINTF(4) __attribute__((cold));

#endif
