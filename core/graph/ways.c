/* Keeps a retry off the ways that have had the message, or a window there would count it twice.
 *
 * A mended flow is another graph, so two things are remembered, and each stands in where the mending has
 * changed the other: the steps that refused, and the ways that did not. A way is a hash of the turns taken
 * where edges part. */
#include <xxhash.h>

#include "core/graph/nodes.h"

// NOLINTNEXTLINE(misc-no-recursion): a flow's depth and the ways through it are bounded
bool weir_way_leads_to_refuser(const struct weir_node *node, const struct weir_record *record)
{
    for (struct weir_text rest = record->refusers; node->role == WEIR_ROLE_STEP && rest.size > 0;
         rest = weir_name_local(rest))
        if (weir_text_equal(weir_name_flow(rest), weir_name_local(node->name)))
            return true;
    for (size_t i = 0; i < node->to_count; i++)
        if (weir_way_leads_to_refuser(node->to[i], record))
            return true;
    return false;
}

static uint64_t way_to(const struct weir_walk *walk, const struct weir_node *node)
{
    struct weir_text name = weir_name_local(node->name);
    return XXH3_64bits_withSeed(name.data, name.size, walk->way);
}

bool weir_way_is_served(const struct weir_walk *walk, const struct weir_node *node)
{
    struct weir_text served = walk->entry->record.served;
    XXH64_canonical_t way;
    XXH64_canonicalFromHash(&way, way_to(walk, node));
    for (size_t at = 0; at + sizeof way <= served.size; at += sizeof way)
        if (memcmp(served.data + at, &way, sizeof way) == 0)
            return true;
    return false;
}

struct weir_turn weir_way_turn(struct weir_walk *walk, const struct weir_node *node)
{
    struct weir_turn turn = {walk->way, walk->served_count, walk->entry->reject_count};
    walk->way = way_to(walk, node);
    return turn;
}

static struct weir_reject *find_retriable(const struct weir_entry *entry, size_t first)
{
    for (size_t i = first; i < entry->reject_count; i++)
        if (weir_reject_is_retriable(&entry->rejects[i]))
            return &entry->rejects[i];
    return NULL;
}

void weir_way_return(struct weir_walk *walk, struct weir_turn turn)
{
    if (find_retriable(walk->entry, turn.reject_count) == NULL) {
        walk->served = weir_arena_push(walk->arena, walk->served, turn.served_count, sizeof *walk->served);
        walk->served[turn.served_count] = walk->way;
        walk->served_count = turn.served_count + 1; /* it stands for all the ways beyond it */
    }
    walk->way = turn.way;
}

void weir_way_note_served(struct weir_walk *walk, size_t first_reject)
{
    struct weir_reject *reject = find_retriable(walk->entry, first_reject);
    if (reject == NULL)
        return;
    struct weir_buffer served = {0};
    weir_buffer_add(&served, walk->entry->record.served);
    for (size_t i = 0; i < walk->served_count; i++) {
        XXH64_canonical_t way;
        XXH64_canonicalFromHash(&way, walk->served[i]);
        weir_buffer_add(&served, (struct weir_text){(const char *)way.digest, sizeof way});
    }
    reject->served = weir_arena_copy(walk->arena, weir_buffer_text(&served));
    weir_buffer_free(&served);
}
