/* Which method and address the options and the environment give. Nothing here connects. */
#include <stdlib.h>

#include "connectors/entra/config.h"
#include "tests/unit/unit.h"

#define APPLICATION "\"tenantId\":\"t\",\"clientId\":\"c\",\"clientSecret\":\"hunter2\""
#define AUTHORITY(address) "{" APPLICATION ",\"authority\":\"" address "\"}"
#define SIGN_IN "https://login.microsoftonline.com/t/oauth2/v2.0/token"
#define MANAGED \
    "http://169.254.169.254/metadata/identity/oauth2/token?api-version=2018-02-01&resource=urn%3As"

static const struct row {
    const char *written;
    bool with_variables;
    const char *url, *refusal;
} rows[] = {
    {"{" APPLICATION "}", .url = SIGN_IN},
    {"{}", .url = MANAGED},
    {"{}", true, .url = SIGN_IN},
    {"{\"method\":\"managedIdentity\"}", true, .url = MANAGED},
    {"{\"clientId\":\"other\"}", true, .url = MANAGED "&client_id=other"},
    {"{\"identityEndpoint\":\"http://[::1]:1/own\"}",
     .url = "http://[::1]:1/own?api-version=2018-02-01&resource=urn%3As"},
    {AUTHORITY("login.example/"), .url = "https://login.example/t/oauth2/v2.0/token"},
    {AUTHORITY("http://localhost:1"), .url = "http://localhost:1/t/oauth2/v2.0/token"},
    {AUTHORITY("http://127.0.0.1.example"), .refusal = "gets a secret"},
    {AUTHORITY("http://169.254.0.1"), .refusal = "gets a secret"},
    {AUTHORITY("https://me:hunter2@login.example"), .refusal = "no user"},
    {"{\"identityEndpoint\":\"http://192.0.2.1\"}", .refusal = "link-local"},
    {"{\"tenantId\":\"a/b\"}", true, .refusal = "a GUID or a domain name"},
    {"{\"clientSecret\":\"hunter2\"}", .refusal = "AZURE_TENANT_ID"},
    {"{\"clientSecret\":\"\"}", true, .refusal = "is empty"},
    {"{" APPLICATION ",\"tokenFile\":\"f\"}", .refusal = "\"tokenFile\" does not go with"},
};

static void each_row_gives_its_address_or_is_refused(void **state)
{
    (void)state;
    setenv("AZURE_AUTHORITY_HOST", "", 1);
    setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", "", 1);
    setenv("AZURE_FEDERATED_TOKEN_FILE", "", 1);
    for (const struct row *row = rows; row < rows + WEIR_COUNT(rows); row++) {
        setenv("AZURE_TENANT_ID", row->with_variables ? "t" : "", 1);
        setenv("AZURE_CLIENT_ID", row->with_variables ? "c" : "", 1);
        setenv("AZURE_CLIENT_SECRET", row->with_variables ? "hunter2" : "", 1);
        struct weir_arena arena = {0};
        struct weir_error err = {0};
        struct weir_json *written;
        const struct weir_entra_config *config;
        assert_ok(
            weir_json_parse(weir_text_of(row->written), WEIR_JSON_DEPTH_MAX, &arena, &written, NULL, &err));
        enum weir_status status = weir_entra_configure(written, "urn:s/.default", &arena, &config, &err);
        if (row->url != NULL) {
            assert_ok(status);
            assert_string_equal(config->url, row->url);
        } else {
            assert_int_equal(status, WEIR_CONFIG);
            assert_contains(err.message, row->refusal);
            assert_null(strstr(err.message, "hunter2"));
        }
        weir_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_row_gives_its_address_or_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
