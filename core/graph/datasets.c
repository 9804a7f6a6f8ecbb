/* Which steps read which datasets. */
#include "core/datasets/dataset.h"
#include "core/graph/nodes.h"
#include "core/plan.h"

struct weir_dataset *weir_step_dataset(const struct weir_step *step, struct weir_text key)
{
    return weir_shelf_find(&step->walk->graph->datasets, key);
}

const struct weir_shelf *weir_graph_datasets(const struct weir_graph *graph)
{
    return &graph->datasets;
}

static struct weir_list keys_of(const struct weir_node *step)
{
    return step->type->datasets ? step->type->datasets(step->config) : (struct weir_list){0};
}

struct weir_text weir_graph_dataset_reader(const struct weir_graph *graph, struct weir_text key)
{
    const struct weir_node_list *steps = &graph->plan.roles[WEIR_ROLE_STEP];
    for (size_t i = 0; i < steps->names.count; i++) {
        struct weir_list keys = keys_of(steps->nodes[i]);
        for (size_t j = 0; j < keys.count; j++)
            if (weir_text_is(key, keys.items[j]))
                return steps->nodes[i]->name;
    }
    return (struct weir_text){0};
}

struct weir_list weir_plan_datasets(const struct weir_json *plan, struct weir_arena *arena)
{
    struct weir_plan compiled = {0};
    struct weir_error err;
    WEIR_ASSERT(weir_plan_read(plan, &compiled, &err) == WEIR_OK);
    struct weir_name_table seen = {0};
    struct weir_list all = {0};
    const struct weir_node_list *steps = &compiled.roles[WEIR_ROLE_STEP];
    for (size_t i = 0; i < steps->names.count; i++) {
        struct weir_list keys = keys_of(steps->nodes[i]);
        for (size_t j = 0; j < keys.count; j++) {
            struct weir_text key = weir_text_of(keys.items[j]);
            if (key.size == 0 || weir_name_table_find(&seen, key) != WEIR_NO_NAME)
                continue;
            weir_name_table_add(&seen, key);
            all.items = weir_arena_push(arena, all.items, all.count, sizeof *all.items);
            all.items[all.count++] = weir_arena_copy(arena, key).data;
        }
    }
    weir_name_table_free(&seen);
    weir_plan_free(&compiled);
    return all;
}
