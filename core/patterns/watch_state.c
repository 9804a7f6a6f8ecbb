#include "core/memory.h"
#include "core/patterns/watch.h"

/* The first item of a saved row. Assets come first, since the retry memory refers to them by number. */
enum row_kind {
    ROW_ASSET,
    ROW_READINGS,
};

enum {
    FLAG_HAS_READING = 1,
    FLAG_RAISED = 2,
    FLAG_WAITING = 4,
};

uint32_t weir_watch_add(struct weir_watch *watch, struct weir_text asset_id)
{
    uint32_t number = weir_name_table_add(&watch->ids, asset_id);
    watch->assets = weir_grow(watch->assets, &watch->capacity, (size_t)number + 1, sizeof *watch->assets);
    watch->assets[number] = (struct weir_watched){.last_sampled_ms = -1};
    return number;
}

void weir_watch_arm(struct weir_watch *watch, const struct weir_watch_config *config, uint32_t number)
{
    if (config->role->due_ms != NULL)
        weir_timers_set(&watch->timers, number,
                        config->role->due_ms(config, &watch->assets[number].condition));
}

/* A copy is one block: the item, its properties, and then their bytes. */
static size_t copy_size(const struct weir_item *item)
{
    const struct weir_message *message = &item->message;
    size_t size = sizeof *item + message->topic.size + message->payload.size + item->output_topic.size;
    for (size_t i = 0; i < message->property_count; i++)
        size +=
            sizeof *message->properties + message->properties[i].key.size + message->properties[i].value.size;
    return size;
}

static struct weir_text copy_text(char **next, struct weir_text text)
{
    struct weir_text copy = {*next, text.size};
    if (text.size > 0)
        *next = mempcpy(*next, text.data, text.size);
    return copy;
}

static struct weir_item *copy_into(struct weir_item *copy, const struct weir_item *item)
{
    const struct weir_message *message = &item->message;
    struct weir_property *properties = (struct weir_property *)(copy + 1);
    char *next = (char *)(properties + message->property_count);
    *copy =
        (struct weir_item){.message = {.properties = properties, .property_count = message->property_count},
                           .held_since = item->held_since};
    copy->message.topic = copy_text(&next, message->topic);
    copy->message.payload = copy_text(&next, message->payload);
    copy->output_topic = copy_text(&next, item->output_topic);
    for (size_t i = 0; i < message->property_count; i++) {
        properties[i].key = copy_text(&next, message->properties[i].key);
        properties[i].value = copy_text(&next, message->properties[i].value);
    }
    return copy;
}

void weir_watched_keep(struct weir_watched *asset, const struct weir_item *item)
{
    asset->latest = copy_into(weir_reallocate(asset->latest, 1, copy_size(item)), item);
}

const struct weir_item *weir_watched_recall(const struct weir_watched *asset, struct weir_arena *arena)
{
    return copy_into(weir_arena_take(arena, copy_size(asset->latest)), asset->latest);
}

void *weir_watch_open(void)
{
    return weir_allocate(1, sizeof(struct weir_watch));
}

void weir_watch_close(void *state)
{
    struct weir_watch *watch = state;
    for (size_t i = 0; i < watch->ids.count; i++)
        free(watch->assets[i].latest);
    free(watch->assets);
    weir_name_table_free(&watch->ids);
    weir_retry_memory_free(&watch->readings);
    weir_timers_free(&watch->timers);
    free(watch);
}

void weir_watch_configure(void *state, const void *config)
{
    struct weir_watch *watch = state;
    const struct weir_watch_config *own = config;
    weir_retry_memory_limit(&watch->readings, (uint32_t)own->readings_per_asset);
    for (uint32_t i = 0; i < watch->ids.count; i++) {
        if (own->role->adapt != NULL)
            own->role->adapt(config, &watch->assets[i].condition);
        weir_watch_arm(watch, own, i);
    }
}

size_t weir_watch_count(const void *state)
{
    return ((const struct weir_watch *)state)->ids.count;
}

/* offset, topic, output topic, payload, [key, value, ...] */
static void pack_latest(struct weir_buffer *out, const struct weir_item *latest)
{
    const struct weir_message *message = &latest->message;
    msgpack_pack_uint64(WEIR_PACKER(out), latest->held_since);
    weir_pack_text(out, message->topic);
    weir_pack_text(out, latest->output_topic);
    weir_pack_text(out, message->payload);
    msgpack_pack_array(WEIR_PACKER(out), 2 * message->property_count);
    for (size_t i = 0; i < message->property_count; i++) {
        weir_pack_text(out, message->properties[i].key);
        weir_pack_text(out, message->properties[i].value);
    }
}

static void load_latest(struct weir_watched *asset, struct weir_items *row)
{
    struct weir_item latest = {.held_since = weir_take_unsigned(row)};
    latest.message.topic = weir_take_text(row);
    latest.output_topic = weir_take_text(row);
    latest.message.payload = weir_take_text(row);
    struct weir_items texts = weir_take_array(row);
    size_t count = texts.left / 2;
    struct weir_property *properties = count ? weir_allocate(count, sizeof *properties) : NULL;
    for (size_t i = 0; i < count; i++) {
        properties[i].key = weir_take_text(&texts);
        properties[i].value = weir_take_text(&texts);
    }
    latest.message.properties = properties;
    latest.message.property_count = count;
    weir_watched_keep(asset, &latest);
    free(properties);
}

/* [kind, id, flags, last sequence, last sampled, heard, received at, since, value, level], and then the
 * latest input if there is one. */
static void pack_asset(struct weir_buffer *out, struct weir_text id, const struct weir_watched *asset)
{
    const struct weir_condition *condition = &asset->condition;
    msgpack_pack_array(WEIR_PACKER(out), asset->latest ? 15 : 10);
    msgpack_pack_uint32(WEIR_PACKER(out), ROW_ASSET);
    weir_pack_text(out, id);
    msgpack_pack_uint32(WEIR_PACKER(out), (condition->has_reading ? FLAG_HAS_READING : 0) |
                                              (condition->raised ? FLAG_RAISED : 0) |
                                              (condition->waiting ? FLAG_WAITING : 0));
    msgpack_pack_uint64(WEIR_PACKER(out), asset->last_sequence);
    int64_t times[] = {asset->last_sampled_ms, condition->heard_ms, condition->received_at_ms,
                       condition->since_ms};
    for (size_t i = 0; i < WEIR_COUNT(times); i++)
        msgpack_pack_int64(WEIR_PACKER(out), times[i]);
    msgpack_pack_double(WEIR_PACKER(out), condition->value);
    msgpack_pack_double(WEIR_PACKER(out), condition->level);
    if (asset->latest != NULL)
        pack_latest(out, asset->latest);
}

/* No clock comes near this bound, within which sums and differences cannot overflow. */
static int64_t take_time(struct weir_items *row)
{
    int64_t ms = weir_take_signed(row);
    bool is_sound = ms > INT64_MIN / 4 && ms < INT64_MAX / 4;
    *row->failed |= !is_sound;
    return is_sound ? ms : 0;
}

static double take_number(struct weir_items *row)
{
    double number = weir_take(row, MSGPACK_OBJECT_FLOAT64)->via.f64;
    *row->failed |= !isfinite(number);
    return number;
}

static void load_asset(struct weir_watch *watch, const struct weir_watch_config *config,
                       struct weir_items *row)
{
    struct weir_text id = weir_take_text(row);
    if (!weir_is_identifier(id) || weir_name_table_find(&watch->ids, id) != WEIR_NO_NAME) {
        *row->failed = true;
        return;
    }
    uint32_t number = weir_watch_add(watch, id);
    struct weir_watched *asset = &watch->assets[number];
    struct weir_condition *condition = &asset->condition;
    uint64_t flags = weir_take_unsigned(row);
    condition->has_reading = flags & FLAG_HAS_READING;
    condition->raised = flags & FLAG_RAISED;
    condition->waiting = flags & FLAG_WAITING;
    asset->last_sequence = weir_take_unsigned(row);
    asset->last_sampled_ms = take_time(row);
    condition->heard_ms = take_time(row);
    condition->received_at_ms = take_time(row);
    condition->since_ms = take_time(row);
    condition->value = take_number(row);
    condition->level = take_number(row);
    if (config->role->due_ms != NULL)
        load_latest(asset, row);
    weir_watch_arm(watch, config, number);
}

enum weir_status weir_watch_save(const void *state, struct weir_rows *rows, struct weir_error *err)
{
    const struct weir_watch *watch = state;
    for (uint32_t i = 0; i < watch->ids.count; i++) {
        pack_asset(rows->out, weir_name_table_get(&watch->ids, i), &watch->assets[i]);
        TRY(weir_rows_end(rows, err));
    }
    return weir_retry_memory_save(&watch->readings, ROW_READINGS, rows, err);
}

void weir_watch_load(void *state, const void *config, struct weir_items *row)
{
    struct weir_watch *watch = state;
    const struct weir_watch_config *own = config;
    uint64_t kind = weir_take_unsigned(row);
    if (kind == ROW_ASSET)
        load_asset(watch, own, row);
    else if (kind == ROW_READINGS)
        weir_retry_memory_load(&watch->readings, row, watch->ids.count, (uint32_t)own->readings_per_asset);
    else
        *row->failed = true;
}
