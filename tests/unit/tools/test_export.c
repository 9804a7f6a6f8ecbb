/* Every conformance case, exported as YAML or JSON or from its logged plan, loads to the same plan. */
#include "tests/unit/unit.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "connectors/registry.h"
#include "schemas/document.h"

static struct weir_error err;

static void load(const char *path, bool exporting, struct weir_config *config)
{
    struct weir_config_request request = {.paths = {&path, 1},
                                          .sources_replaced = !exporting,
                                          .sinks_replaced = !exporting,
                                          .catalog = &weir_connectors,
                                          .exporting = exporting};
    assert_ok(weir_config_load(&request, config, &err));
}

static void expect_plan(struct weir_config *export, bool as_json, struct weir_buffer *plan)
{
    struct weir_buffer text = {0};
    if (as_json)
        weir_json_write(&text, export->exported);
    else
        assert_ok(weir_document_write_yaml(&text, export->exported, &err));
    char *path =
        (char *)weir_arena_format(&export->arena, "/tmp/weir-export-XXXXXX.%s", as_json ? "json" : "yaml")
            .data;
    int file = mkstemps(path, 5);
    assert_int_equal(write(file, text.data, text.size), text.size);
    close(file);

    struct weir_config again;
    load(path, false, &again);
    unlink(path);
    text.size = 0;
    weir_json_write(&text, again.plan);
    assert_string_equal(weir_buffer_string(&text), weir_buffer_string(plan));
    weir_config_free(&again);
    weir_buffer_free(&text);
}

static void every_case_exports_to_its_own_plan(void **state)
{
    (void)state;
    glob_t cases;
    assert_int_equal(glob("tests/conformance/*/*/", 0, NULL, &cases), 0);
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        struct weir_config config;
        struct weir_buffer plan = {0};
        load(cases.gl_pathv[i], false, &config);
        weir_json_write(&plan, config.plan);
        weir_config_free(&config);

        load(cases.gl_pathv[i], true, &config);
        expect_plan(&config, false, &plan);
        expect_plan(&config, true, &plan);
        weir_config_free(&config);

        assert_ok(weir_config_export_plan(weir_buffer_text(&plan), &weir_connectors, &config, &err));
        expect_plan(&config, false, &plan);
        weir_config_free(&config);
        weir_buffer_free(&plan);
    }
    globfree(&cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_case_exports_to_its_own_plan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
