/* SELECT COLUMN, ... [INTO NAME] FROM NAME [[AS] ALIAS] [WHERE CONDITION] */
#include "core/query/translate.h"

enum {
    COLUMNS_MAX = 1024
};

static enum weir_status compile_last(struct weir_sql_reader *reader, struct weir_query_expression *expression)
{
    *expression = reader->expression;
    struct weir_expression_setting setting = {.input_count = expression->field_count, .like_sql = true};
    return weir_expression_compile(weir_arena_copy(reader->arena, weir_buffer_text(&reader->text)),
                                   reader->at, &setting, reader->arena, &expression->compiled, reader->err);
}

/* Whether what follows is `*` or `PATH.*`. */
static bool is_star(const struct weir_sql_token *token)
{
    while ((token->type == WEIR_SQL_WORD || token->type == WEIR_SQL_NAME) && weir_sql_is(token + 1, "."))
        token += 2;
    return weir_sql_is(token, "*");
}

static enum weir_status read_star(struct weir_sql_reader *reader, struct weir_query_column *column)
{
    column->value.fields = weir_arena_array(reader->arena, 1, sizeof *column->value.fields);
    if (weir_sql_take(reader, "*"))
        return WEIR_OK;
    TRY(weir_sql_read_field(reader, column->value.fields));
    reader->next += 2;
    return WEIR_OK;
}

static enum weir_status read_column(struct weir_sql_reader *reader, struct weir_query_column *column,
                                    size_t number)
{
    *column = (struct weir_query_column){0};
    if (is_star(reader->next))
        return read_star(reader, column);
    TRY(weir_sql_translate(reader));
    column->name = reader->own_name;
    column->value = reader->expression;
    if (!reader->is_field)
        TRY(compile_last(reader, &column->value));
    bool has_as = weir_sql_take(reader, "AS");
    if (weir_sql_is_name(reader->next) || (has_as && reader->next->type == WEIR_SQL_STRING))
        column->name = reader->next++->text;
    else if (has_as || !(weir_sql_is(reader->next, ",") || weir_sql_is(reader->next, "FROM") ||
                         weir_sql_is(reader->next, "INTO")))
        return weir_sql_refuse(reader, has_as ? "a name after AS" : "a comma or FROM");
    if (column->name.size == 0)
        return weir_fail_at(reader->err, reader->at,
                            "query: column %zu is computed, so give it a name with AS", number);
    return WEIR_OK;
}

static enum weir_status read_columns(struct weir_sql_reader *reader, struct weir_query *query)
{
    do {
        if (query->column_count == COLUMNS_MAX)
            return weir_fail_at(reader->err, reader->at, "query: it may have at most %d columns",
                                COLUMNS_MAX);
        query->columns =
            weir_arena_push(reader->arena, query->columns, query->column_count, sizeof *query->columns);
        struct weir_query_column *column = &query->columns[query->column_count++];
        TRY(read_column(reader, column, query->column_count));
        for (const struct weir_query_column *other = query->columns; other < column; other++) {
            if (weir_text_equal(other->name, column->name))
                return weir_fail_at(reader->err, reader->at,
                                    column->name.size
                                        ? "query: columns %zu and %zu have one name; use AS"
                                        : "query: columns %zu and %zu are both a *; only one may be",
                                    (size_t)(other - query->columns) + 1, query->column_count);
        }
    } while (weir_sql_take(reader, ","));
    return WEIR_OK;
}

/* After FROM. */
static enum weir_status read_input(struct weir_sql_reader *reader)
{
    if (!weir_sql_is_name(reader->next))
        return weir_sql_refuse(reader, "a name after FROM");
    reader->input = reader->next++->text;
    bool has_as = weir_sql_take(reader, "AS");
    if (weir_sql_is_name(reader->next))
        reader->alias = reader->next++->text;
    else if (has_as)
        return weir_sql_refuse(reader, "a name after AS");
    return WEIR_OK;
}

/* The columns may use the input's name, so what follows FROM is read first. That also makes a JOIN or a GROUP
 * BY the error, rather than the first column that needs one. */
static enum weir_status read_from_on(struct weir_sql_reader *reader, struct weir_query *query)
{
    while (reader->next->type != WEIR_SQL_END &&
           (!weir_sql_is(reader->next, "FROM") || weir_sql_is(reader->next - 1, ".")))
        reader->next++;
    if (!weir_sql_take(reader, "FROM"))
        return weir_sql_refuse(reader, "FROM and a name");
    TRY(read_input(reader));
    if (weir_sql_take(reader, "WHERE")) {
        TRY(weir_sql_translate(reader));
        TRY(compile_last(reader, &query->where));
    }
    weir_sql_take(reader, ";");
    return reader->next->type == WEIR_SQL_END
               ? WEIR_OK
               : weir_sql_refuse(reader, query->where.compiled ? "the end" : "WHERE");
}

static enum weir_status read_query(struct weir_sql_reader *reader, struct weir_query *query)
{
    if (!weir_sql_take(reader, "SELECT"))
        return weir_sql_refuse(reader, "SELECT");
    const struct weir_sql_token *columns = reader->next;
    TRY(read_from_on(reader, query));
    reader->next = columns;
    TRY(read_columns(reader, query));
    /* The flow says where rows go. */
    if (weir_sql_take(reader, "INTO") && weir_sql_is_name(reader->next))
        reader->next++;
    return weir_sql_is(reader->next, "FROM") ? WEIR_OK : weir_sql_refuse(reader, "a comma or FROM");
}

enum weir_status weir_query_compile(struct weir_query *query, const struct weir_json *at,
                                    struct weir_arena *arena, struct weir_error *err)
{
    struct weir_sql_reader reader = {.at = at, .arena = arena, .err = err};
    TRY(weir_sql_tokenise(query->text, at, arena, &reader.next, err));
    enum weir_status status = read_query(&reader, query);
    weir_buffer_free(&reader.text);
    return status;
}
