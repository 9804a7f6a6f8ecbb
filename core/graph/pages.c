/* A checkpoint's pages. Rows are MessagePack arrays.
 *
 *   first page   [format, plan]                    checksum
 *   then         [step's number] step's rows...    checksum
 *   then         [part of a dataset]               checksum
 *
 * The checksum is XXH3 of the rest, in 8 big-endian bytes. Its seed is the page's number, so that a page out
 * of order is refused like a damaged one. */
#include <inttypes.h>
#include <xxhash.h>

#include "core/graph/nodes.h"

enum {
    FORMAT = 1,
    PAGE_BYTES = 256 * 1024,
};

struct weir_pager {
    struct weir_buffer page;
    size_t heading_size;
    uint64_t number;
    weir_page_writer *write;
    void *context;
};

static XXH64_canonical_t checksum(struct weir_text rows, uint64_t page_number)
{
    XXH64_canonical_t sum;
    XXH64_canonicalFromHash(&sum, XXH3_64bits_withSeed(rows.data, rows.size, page_number));
    return sum;
}

/* Leaves the heading for the next page. */
static enum weir_status flush(struct weir_pager *pager, struct weir_error *err)
{
    if (pager->page.size == pager->heading_size)
        return WEIR_OK;
    XXH64_canonical_t sum = checksum(weir_buffer_text(&pager->page), pager->number++);
    weir_buffer_add(&pager->page, (struct weir_text){(const char *)sum.digest, sizeof sum.digest});
    TRY(pager->write(pager->context, weir_buffer_text(&pager->page), err));
    pager->page.size = pager->heading_size;
    return WEIR_OK;
}

enum weir_status weir_rows_end(struct weir_rows *rows, struct weir_error *err)
{
    return rows->out->size < PAGE_BYTES ? WEIR_OK : flush(rows->pager, err);
}

static enum weir_status save_plan(const struct weir_plan *plan, struct weir_pager *pager,
                                  struct weir_error *err)
{
    struct weir_buffer *page = &pager->page;
    msgpack_pack_array(WEIR_PACKER(page), 2);
    msgpack_pack_uint32(WEIR_PACKER(page), FORMAT);
    weir_pack_text(page, plan->text);
    TRY(flush(pager, err));

    const struct weir_node_list *steps = &plan->roles[WEIR_ROLE_STEP];
    for (uint32_t number = 0; number < steps->names.count; number++) {
        const struct weir_node *node = steps->nodes[number];
        if (node->state == NULL)
            continue;
        page->size = 0;
        msgpack_pack_array(WEIR_PACKER(page), 1);
        msgpack_pack_uint32(WEIR_PACKER(page), number);
        pager->heading_size = page->size;
        TRY(node->type->save(node->state, &(struct weir_rows){page, pager}, err));
        TRY(flush(pager, err));
    }
    return WEIR_OK;
}

static enum weir_status save_dataset(const struct weir_dataset *dataset, struct weir_pager *pager,
                                     struct weir_error *err)
{
    struct weir_text rest = weir_buffer_text(&dataset->rows);
    pager->page.size = pager->heading_size = 0;
    do {
        struct weir_text part = {rest.data, WEIR_MIN(rest.size, PAGE_BYTES)};
        weir_dataset_save_part(dataset, part, &pager->page);
        TRY(flush(pager, err));
        rest = weir_text_after(rest, part.size);
    } while (rest.size > 0);
    return WEIR_OK;
}

enum weir_status weir_graph_save(const struct weir_graph *graph, weir_page_writer *write, void *context,
                                 struct weir_error *err)
{
    struct weir_pager pager = {.write = write, .context = context};
    enum weir_status status = save_plan(&graph->plan, &pager, err);
    for (size_t i = 0; i < graph->datasets.count && status == WEIR_OK; i++)
        status = save_dataset(&graph->datasets.items[i], &pager, err);
    weir_buffer_free(&pager.page);
    return status;
}

static enum weir_status load_plan(struct weir_graph *graph, struct weir_text rows, msgpack_zone *zone,
                                  struct weir_error *err)
{
    struct weir_plan *plan = &graph->plan;
    bool failed = false;
    struct weir_items row = weir_unpack(&rows, zone, &failed);
    uint64_t format = weir_take_unsigned(&row);
    if (!failed && format != FORMAT)
        return weir_fail(err, WEIR_CORRUPT, "it has format %" PRIu64 ", and this weir reads format %d",
                         format, FORMAT);
    struct weir_text text = weir_take_text(&row);
    if (failed || row.left > 0 || rows.size > 0)
        return weir_fail(err, WEIR_CORRUPT, "it does not hold a plan");
    if (text.size > 0 && weir_plan_compile(text, plan, err) != WEIR_OK)
        return err->status = WEIR_CORRUPT;
    const struct weir_node_list *steps = &plan->roles[WEIR_ROLE_STEP];
    for (size_t i = 0; i < steps->names.count; i++)
        if (steps->nodes[i]->type->open != NULL)
            steps->nodes[i]->state = steps->nodes[i]->type->open();
    return WEIR_OK;
}

static enum weir_status load_rows(struct weir_graph *graph, struct weir_text rows, msgpack_zone *zone,
                                  struct weir_error *err)
{
    const struct weir_node_list *steps = &graph->plan.roles[WEIR_ROLE_STEP];
    bool failed = false;
    struct weir_items row = weir_unpack(&rows, zone, &failed);
    if (row.left > 1) {
        weir_shelf_load_part(&graph->datasets, &row);
        return failed || row.left > 0 || rows.size > 0
                   ? weir_fail(err, WEIR_CORRUPT, "its part of a dataset makes no sense")
                   : WEIR_OK;
    }
    uint64_t number = weir_take_unsigned(&row);
    if (failed || row.left > 0 || number >= steps->names.count || steps->nodes[number]->state == NULL)
        return weir_fail(err, WEIR_CORRUPT, "it belongs to no step");
    const struct weir_node *node = steps->nodes[number];
    while (rows.size > 0) {
        msgpack_zone_clear(zone);
        row = weir_unpack(&rows, zone, &failed);
        node->type->load(node->state, node->config, &row);
        if (failed || row.left > 0)
            return weir_fail(err, WEIR_CORRUPT, "a row of step \"%.*s\" makes no sense",
                             WEIR_TEXT_ARG(node->name));
    }
    return WEIR_OK;
}

enum weir_status weir_graph_load(struct weir_graph *graph, struct weir_text page, struct weir_error *err)
{
    uint64_t number = graph->pages_loaded++;
    struct weir_text rows = {page.data, page.size - WEIR_MIN(page.size, sizeof(XXH64_canonical_t))};
    XXH64_canonical_t sum = checksum(rows, number);
    if (rows.size == 0 || memcmp(sum.digest, page.data + rows.size, sizeof sum.digest) != 0)
        return weir_fail(err, WEIR_CORRUPT, "checkpoint page %" PRIu64 " is damaged or out of order", number);
    msgpack_zone *zone = weir_zone_new();
    enum weir_status status = (number == 0 ? load_plan : load_rows)(graph, rows, zone, err);
    msgpack_zone_free(zone);
    return status == WEIR_OK ? WEIR_OK : weir_wrap(err, "checkpoint page %" PRIu64, number);
}
