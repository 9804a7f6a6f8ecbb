/* Makes a map's message from the instances that are left. */
#include "core/rules/map.h"

enum {
    RANKS = WEIR_JSON_DEPTH_MAX + 1
};

/* A graph writes in the order of its rules; a classic map from the highest rank to the lowest. */
static uint32_t turn_of(const struct weir_rules *rules, size_t rule, unsigned rank)
{
    size_t nearness = RANKS - 1 - rank;
    return 1 + (uint32_t)(rules->dialect == WEIR_DIALECT_GRAPH ? rule * RANKS + nearness
                                                               : nearness * rules->count + rule);
}

static struct weir_text metadata_text(const struct weir_json *json, struct weir_step *step)
{
    if (json->type == WEIR_JSON_STRING || json->integer)
        return json->text;
    step->scratch->size = 0;
    if (json->type == WEIR_JSON_NUMBER) {
        struct weir_value value = weir_value_from_json(json, step->arena);
        weir_value_write_text(step->scratch, &value);
    } else {
        weir_json_write(step->scratch, json);
    }
    return weir_arena_copy(step->arena, weir_buffer_text(step->scratch));
}

/* Appends an entry, or with a `json` of NULL removes all of that key. */
static void write_property(struct weir_message *message, struct weir_text key, const struct weir_json *json,
                           struct weir_step *step)
{
    struct weir_property *properties =
        weir_arena_take(step->arena, (message->property_count + 1) * sizeof *properties);
    size_t count = 0;
    for (size_t i = 0; i < message->property_count; i++)
        if (json != NULL || !weir_text_equal(message->properties[i].key, key))
            properties[count++] = message->properties[i];
    if (json != NULL)
        properties[count++] = (struct weir_property){key, metadata_text(json, step)};
    message->properties = properties;
    message->property_count = count;
}

/* False for a topic that is not a string. */
static bool write_metadata(struct weir_item *item, const struct weir_field *field,
                           const struct weir_json *json, struct weir_step *step)
{
    if (json != NULL && json->type == WEIR_JSON_NULL)
        json = NULL;
    if (field->origin == WEIR_FIELD_PROPERTY)
        write_property(&item->message, field->segments[0], json, step);
    else if (field->origin == WEIR_FIELD_CONTENT_TYPE)
        item->message.content_type = json ? metadata_text(json, step) : (struct weir_text){0};
    else if (json == NULL || json->type == WEIR_JSON_STRING)
        item->output_topic = weir_json_string(json);
    else
        return false;
    return true;
}

static void write_removal(struct weir_map_run *map, size_t number, struct weir_item *output)
{
    const struct weir_inputs *inputs = &map->rules->items[number].inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct weir_field *field = &inputs->items[i].field;
        if (weir_field_is_metadata(field)) {
            write_metadata(output, field, NULL, map->step);
        } else if (field->origin == WEIR_FIELD_PAYLOAD && map->rules->dialect == WEIR_DIALECT_GRAPH) {
            struct weir_path *path = map->output;
            for (size_t j = 0; j < field->segment_count; j++)
                path = weir_path_reach(path, field->segments[j], map->step->arena);
            weir_path_write(path, NULL, turn_of(map->rules, number, 0));
        }
    }
}

static bool write_rule(struct weir_map_run *map, size_t number, struct weir_item *output)
{
    const struct weir_rule *rule = &map->rules->items[number];
    const struct weir_rule_run *run = &map->runs[number];
    if (run->failed) {
        weir_rule_reject(rule, map->step, run->operands.absent, run->cause);
        return false;
    }
    if (rule->is_removal)
        write_removal(map, number, output);
    for (const struct weir_instance *instance = run->instances; instance != NULL; instance = instance->next) {
        const struct weir_json *result = instance->result;
        if (instance->target != NULL && result != NULL) {
            weir_path_write(instance->target, result, turn_of(map->rules, number, instance->rank));
        } else if (instance->target == NULL && instance->writes &&
                   !write_metadata(output, &rule->output, result, map->step)) {
            weir_rule_reject(rule, map->step, NULL,
                             weir_arena_format(map->step->arena, "a topic must be a string, not %s",
                                               weir_json_type_name(result->type))
                                 .data);
            return false;
        }
    }
    return true;
}

/* Compact, with each string and number as its source wrote it. Gives up past either limit. */
static bool write_json(struct weir_buffer *out, const struct weir_json *json, unsigned depth_left,
                       size_t size_max)
{
    bool is_object = json->type == WEIR_JSON_OBJECT;
    if (!is_object && json->type != WEIR_JSON_ARRAY) {
        if (json->source.size > 0)
            weir_buffer_add(out, json->source);
        else
            weir_json_write(out, json);
        return out->size <= size_max;
    }
    if (depth_left == 0)
        return false;
    weir_buffer_add_char(out, is_object ? '{' : '[');
    WEIR_JSON_EACH (child, json) {
        if (child != json->first)
            weir_buffer_add_char(out, ',');
        if (is_object) {
            weir_json_write_string(out, child->key);
            weir_buffer_add_char(out, ':');
        }
        if (!write_json(out, child, depth_left - 1, size_max))
            return false;
    }
    weir_buffer_add_char(out, is_object ? '}' : ']');
    return out->size <= size_max;
}

static bool write_payload(struct weir_map_run *map, struct weir_item *output)
{
    static const struct weir_json nothing = {.type = WEIR_JSON_OBJECT};
    struct weir_step *step = map->step;
    const struct weir_json *json = weir_path_settle(map->output, step->arena);
    size_t size_max = map->item->message.payload.size + WEIR_MAP_GROWTH_BYTES_MAX;
    output->json = json ? json : &nothing;
    step->scratch->size = 0;
    if (write_json(step->scratch, output->json, WEIR_JSON_DEPTH_MAX, size_max)) {
        output->message.payload = weir_arena_copy(step->arena, weir_buffer_text(step->scratch));
        output->message.payload_is_json = true;
        return true;
    }
    if (step->scratch->size > size_max)
        weir_step_reject(step, "ruleFailed", "the output would be over %d MiB larger than the input",
                         WEIR_MAP_GROWTH_BYTES_MAX >> 20);
    else
        weir_step_reject(step, "ruleFailed", "the output would be nested deeper than %d levels",
                         WEIR_JSON_DEPTH_MAX);
    return false;
}

bool weir_map_output(struct weir_map_run *map, struct weir_item *output)
{
    *output = *map->item;
    output->message.expiry_s = 0;
    output->message.retain = false;
    for (size_t i = 0; i < map->rules->count; i++)
        if (!write_rule(map, i, output))
            return false;
    return write_payload(map, output);
}
