/* Expands wildcards, and settles which of two instances on the same fields gives way. */
#include "core/rules/map.h"

/* On a path: an instance that reads it, and so all below it. */
struct weir_claim {
    struct weir_claim *next;
    const struct weir_instance *instance;
};

struct expansion {
    struct weir_map_run *map;
    struct weir_arena *arena;
    size_t number;
    const struct weir_rule *rule;
    struct weir_instance **end; /* of the rule's list */
};

/* Follows a field's segments from `start` up to `end`. NULL if the message does not have that path. */
static struct weir_path *follow(struct weir_path *path, const struct weir_field *field, size_t start,
                                size_t end, struct weir_arena *arena)
{
    for (size_t i = start; i < end && path != NULL; i++) {
        weir_path_open(path, arena);
        path = weir_path_find(path, field->segments[i]);
    }
    return path != NULL && path->json != NULL ? path : NULL;
}

static struct weir_path *follow_suffix(struct weir_path *captured, const struct weir_field *field,
                                       struct weir_arena *arena)
{
    return follow(captured, field, field->wildcard + 1, field->segment_count, arena);
}

static struct weir_path *reach_output(struct weir_path *path, const struct weir_field *field, size_t start,
                                      size_t end, struct weir_arena *arena)
{
    for (size_t i = start; i < end; i++)
        path = weir_path_reach(path, field->segments[i], arena);
    return path;
}

/* Where a plain input is, or would be; for a pattern, where its captures start. */
static struct weir_path *reach_input(struct weir_map_run *map, const struct weir_input *input)
{
    const struct weir_field *field = &input->field;
    struct weir_arena *arena = map->step->arena;
    if (weir_field_is_metadata(field))
        return NULL;
    struct weir_path **root = &map->roots[field->origin == WEIR_FIELD_CONTEXT ? input->lookup + 1 : 0];
    if (*root == NULL)
        *root = weir_path_root(weir_sight_root(map->sight, input), arena);
    struct weir_path *path = *root;
    for (size_t i = 0; i < WEIR_MIN(field->wildcard, field->segment_count); i++) {
        weir_path_open(path, arena);
        path = weir_path_reach(path, field->segments[i], arena);
    }
    return path;
}

static struct weir_instance *new_instance(struct expansion *expansion, unsigned rank)
{
    struct weir_instance *instance = weir_arena_take(
        expansion->arena, sizeof *instance + expansion->rule->inputs.count * sizeof(struct weir_path *));
    *instance = (struct weir_instance){.rule = expansion->number, .rank = rank};
    return instance;
}

static void add_instance(struct expansion *expansion, struct weir_instance *instance,
                         struct weir_path *target)
{
    instance->target = target;
    *expansion->end = instance;
    expansion->end = &instance->next;
    expansion->map->runs[expansion->number].instance_count++;
}

static bool is_leaf(const struct weir_json *json)
{
    return json->type != WEIR_JSON_OBJECT || json->count == 0;
}

/* `at` has each pattern at the end of the capture, and each plain input at its place. */
static void try_capture(struct expansion *expansion, struct weir_path *const *at, struct weir_path *target,
                        unsigned rank)
{
    const struct weir_rule *rule = expansion->rule;
    const struct weir_path *first =
        follow_suffix(at[rule->pattern - rule->inputs.items], &rule->pattern->field, expansion->arena);
    if (first == NULL || !is_leaf(first->json))
        return;
    struct weir_instance *instance = new_instance(expansion, rank);
    for (size_t i = 0; i < rule->inputs.count; i++) {
        const struct weir_field *field = &rule->inputs.items[i].field;
        instance->reads[i] =
            weir_field_has_wildcard(field) ? follow_suffix(at[i], field, expansion->arena) : at[i];
        if (instance->reads[i] == NULL && weir_field_has_wildcard(field))
            return;
    }
    const struct weir_field *output = &rule->output;
    add_instance(expansion, instance,
                 reach_output(target, output, output->wildcard + 1, output->segment_count, expansion->arena));
}

/* False if a pattern cannot follow the first to `child`. */
static bool descend(struct expansion *expansion, struct weir_path *const *at, struct weir_path *child,
                    struct weir_path **next)
{
    const struct weir_inputs *inputs = &expansion->rule->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        if (!weir_field_has_wildcard(&inputs->items[i].field)) {
            next[i] = at[i];
        } else if (at[i] == child->parent) {
            next[i] = child;
        } else {
            weir_path_open(at[i], expansion->arena);
            next[i] = weir_path_find(at[i], child->key);
            if (next[i] == NULL)
                return false;
        }
    }
    return true;
}

/* The inputs and the output go down in step, so that each key is looked up once whatever lies below it. */
static void capture_below(struct expansion *expansion, struct weir_path *const *at, struct weir_path *target,
                          unsigned rank)
{
    const struct weir_rule *rule = expansion->rule;
    struct weir_path *parent = at[rule->pattern - rule->inputs.items];
    struct weir_path **next =
        weir_arena_take(expansion->arena, rule->inputs.count * sizeof(struct weir_path *));
    weir_path_open(parent, expansion->arena);
    for (struct weir_path *child = parent->first; child != NULL; child = child->next) {
        if (child->json == NULL || !descend(expansion, at, child, next))
            continue;
        struct weir_path *next_target = weir_path_reach(target, child->key, expansion->arena);
        try_capture(expansion, next, next_target, rank);
        if (!is_leaf(child->json))
            capture_below(expansion, next, next_target, rank + 1);
    }
}

static bool copies_root(const struct weir_rule *rule)
{
    return rule->expression == NULL && rule->inputs.count == 1 && rule->output.segment_count == 1 &&
           rule->pattern->field.origin == WEIR_FIELD_PAYLOAD && rule->pattern->field.segment_count == 1;
}

static void expand_pattern(struct expansion *expansion)
{
    struct weir_map_run *map = expansion->map;
    const struct weir_rule *rule = expansion->rule;
    struct weir_instance *whole = new_instance(expansion, 1);
    for (size_t i = 0; i < rule->inputs.count; i++)
        whole->reads[i] = reach_input(map, &rule->inputs.items[i]);
    if (copies_root(rule) && is_leaf(whole->reads[0]->json))
        add_instance(expansion, whole, map->output);
    else
        capture_below(expansion, whole->reads,
                      reach_output(map->output, &rule->output, 0, rule->output.wildcard, expansion->arena),
                      1);
}

static bool can_specialise(const struct weir_rules *rules, size_t rule)
{
    return rules->dialect == WEIR_DIALECT_CLASSIC && rule > rules->first_pattern &&
           !weir_field_is_metadata(&rules->items[rule].output);
}

static void expand_plain(struct expansion *expansion)
{
    struct weir_map_run *map = expansion->map;
    const struct weir_rule *rule = expansion->rule;
    struct weir_instance *instance = new_instance(expansion, 0);
    bool specialises = can_specialise(map->rules, expansion->number);
    for (size_t i = 0; i < rule->inputs.count; i++)
        instance->reads[i] = specialises ? reach_input(map, &rule->inputs.items[i]) : NULL;
    add_instance(
        expansion, instance,
        weir_field_is_metadata(&rule->output)
            ? NULL
            : reach_output(map->output, &rule->output, 0, rule->output.segment_count, expansion->arena));
}

static void remove_below(struct weir_path *parent, const struct weir_field *pattern, struct weir_arena *arena)
{
    weir_path_open(parent, arena);
    for (struct weir_path *child = parent->first; child != NULL; child = child->next) {
        struct weir_path *match = follow_suffix(child, pattern, arena);
        if (match != NULL)
            match->is_removed = true;
        remove_below(child, pattern, arena);
    }
}

/* A graph's removal takes a payload's path out of the output instead, in its turn. */
static void mark_removed(struct weir_map_run *map, const struct weir_input *input)
{
    const struct weir_field *field = &input->field;
    if (weir_field_is_metadata(field) ||
        (field->origin == WEIR_FIELD_PAYLOAD && map->rules->dialect == WEIR_DIALECT_GRAPH))
        return;
    struct weir_path *path = reach_input(map, input);
    if (weir_field_has_wildcard(field))
        remove_below(path, field, map->step->arena);
    else
        path->is_removed = true;
}

void weir_map_expand(struct weir_map_run *map, size_t number)
{
    const struct weir_rule *rule = &map->rules->items[number];
    struct weir_rule_run *run = &map->runs[number];
    struct expansion expansion = {map, map->step->arena, number, rule, &run->instances};
    if (rule->is_removal)
        for (size_t i = 0; i < rule->inputs.count; i++)
            mark_removed(map, &rule->inputs.items[i]);
    else if (weir_rule_read(rule, map->rules->dialect, map->sight, map->step, &run->operands))
        (rule->pattern ? expand_pattern : expand_plain)(&expansion);
}

/* A plain input is the same for every capture, so only the instance of lowest rank need claim it. That keeps
 * the claims on a path as few as the rules. */
void weir_map_claim(struct weir_map_run *map, const struct weir_instance *instance)
{
    if (!can_specialise(map->rules, instance->rule))
        return;
    const struct weir_inputs *inputs = &map->rules->items[instance->rule].inputs;
    struct weir_rule_run *run = &map->runs[instance->rule];
    bool is_lowest = run->claimed_rank == 0 || instance->rank + 1 < run->claimed_rank;
    if (is_lowest)
        run->claimed_rank = instance->rank + 1;
    for (size_t i = 0; i < inputs->count; i++) {
        struct weir_path *path = instance->reads[i];
        if (path == NULL || !(is_lowest || weir_field_has_wildcard(&inputs->items[i].field)))
            continue;
        struct weir_claim *claim = weir_arena_take(map->step->arena, sizeof *claim);
        *claim = (struct weir_claim){path->claims, instance};
        path->claims = claim;
    }
}

static bool reads(const struct weir_rules *rules, const struct weir_instance *instance,
                  const struct weir_path *path)
{
    for (; path != NULL; path = path->parent)
        for (size_t i = 0; i < rules->items[instance->rule].inputs.count; i++)
            if (instance->reads[i] == path)
                return true;
    return false;
}

static bool specialises(const struct weir_rules *rules, const struct weir_instance *later,
                        const struct weir_instance *earlier)
{
    if (later->rule <= earlier->rule || later->rank >= earlier->rank)
        return false;
    const struct weir_rule *rule = &rules->items[earlier->rule];
    for (size_t i = 0; i < rule->inputs.count; i++)
        if (rule->inputs.items[i].field.origin == rule->compared && !reads(rules, later, earlier->reads[i]))
            return false;
    return true;
}

bool weir_map_is_cancelled(const struct weir_map_run *map, const struct weir_instance *instance)
{
    const struct weir_inputs *inputs = &map->rules->items[instance->rule].inputs;
    for (size_t i = 0; instance->rank > 0 && i < inputs->count; i++) {
        bool is_carried = weir_field_has_wildcard(&inputs->items[i].field);
        for (const struct weir_path *path = instance->reads[i]; path != NULL; path = path->parent) {
            if (is_carried && path->is_removed)
                return true;
            for (const struct weir_claim *claim = path->claims; claim != NULL; claim = claim->next)
                if (specialises(map->rules, claim->instance, instance))
                    return true;
        }
    }
    return false;
}
