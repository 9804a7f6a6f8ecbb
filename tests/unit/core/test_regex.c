#include "core/expr/regex.h"
#include "tests/unit/unit.h"

static struct weir_arena arena;

/* "yes" or "no" if `with` is NULL, and otherwise the replaced text. Or "! " and the cause. */
static const char *search(enum weir_regex_dialect dialect, const char *pattern, const char *subject,
                          const char *with)
{
    struct weir_error err;
    const struct weir_regex *regex;
    struct weir_text result;
    bool matches;
    if (weir_regex_compile(weir_text_of(pattern), dialect, &arena, &regex, &err) == WEIR_OK) {
        if (with == NULL &&
            weir_regex_matches(regex, weir_text_of(subject), &arena, &matches, &(size_t){0}, &err) == WEIR_OK)
            return matches ? "yes" : "no";
        if (with != NULL && weir_regex_replace(regex, weir_text_of(subject), weir_text_of(with), 1 << 20,
                                               &arena, &result, &err) == WEIR_OK)
            return weir_arena_copy(&arena, result).data;
    }
    return weir_arena_format(&arena, "! %s", err.message).data;
}

static void check(enum weir_regex_dialect dialect, const char *const row[4])
{
    const char *got = search(dialect, row[0], row[1], row[2]), *expected = row[3];
    if (expected[0] == '!' ? got[0] != '!' || !strstr(got, expected + 2) : strcmp(got, expected) != 0)
        fail_msg("%.100s\ngot      %.200s\nexpected %s", row[0], got, expected);
}

static void test_rust(void **state)
{
    static const char *const rows[][4] = {
        {"b", "abc", NULL, "yes"},
        {"", "", NULL, "yes"},
        {"a$", "a\n", NULL, "no"},
        {"(?m)a$", "a\nb", NULL, "yes"},
        {"(?m)^", "a\n", ">", ">a\n>"},
        {"^a.b$", "a\rb", NULL, "yes"},
        {"^\\d\\s\\w$", "٣\u00a0ä", NULL, "yes"},
        {"\\w+", "m³ e\u0301", "_", "_³ _"},
        {"[\\w.]+|\\W", "a.b³", "_", "__"},
        {"(?iu)Ä", "ä", NULL, "yes"},
        {"(?x) a [b c] # (?=\n d", "abd a d", "_", "_ a d"},
        {"[[:alpha:][:digit:]]+", "aä1", "_", "_ä_"},
        {"[:a:]", ":ab", "_", "__b"},
        {"[]a][^]a]", "]b", NULL, "yes"},
        {"\\u00e4\\u{e4}\\U000000e4\\x{e4}+\\xe4\\p{Greek}+\\pL", "äääääλx", NULL, "yes"},
        {"\\v", "\n", NULL, "no"},
        {"\\<a|b\\>", "aa bb", "_", "_a b_"},
        {"\\(?=\\++[(?=*+]", "(=++*", NULL, "yes"},
        {"a(?=b)", "", NULL, "! look-around"},
        {"(?<!a)b", "", NULL, "! look-around"},
        {"(a)\\1", "", NULL, "! back-reference"},
        {"(?P<a>a)(?P=a)", "", NULL, "! back-reference"},
        {"(?<a>a)\\k<a>", "", NULL, "! back-reference"},
        {"a\\Kb", "", NULL, "! the escape \\K"},
        {"(a(?1))", "", NULL, "! group or flag"},
        {"(*ACCEPT)", "", NULL, "! starts with *"},
        {"a++", "", NULL, "! possessive"},
        {"[a[b]]", "", NULL, "! a class inside a class"},
        {"[a-z&&b]", "", NULL, "! an operation on classes"},
        {"a\\", "", NULL, "! not a regular expression"},
        {"a", "\xff", NULL, "! not UTF-8"},
        {"(?P<x>a)(b)?", "ab a", "<${x}$x$2${1}c$0>", "<aabacab> <aaaca>"},
        {"(a)", "a", "$1a|$9|${no}|${}|$$1|$|${1|\\1", "||||$1|$|${1|\\1"},
        {"b*", "abc", "-", "-a-c-"},
        {"", "äb", "-", "-ä-b-"},
        {"^a", "aaa", "", "aa"},
        {"x", "", "y", ""},
    };
    (void)state;
    for (size_t i = 0; i < WEIR_COUNT(rows); i++)
        check(WEIR_REGEX_RUST, rows[i]);
}

static void test_ecma(void **state)
{
    static const char *const rows[][4] = {
        {"^(?!b)(.)\\1$", "ää", NULL, "yes"}, {"\\d|\\w", "٣ä", NULL, "no"}, {"a$", "a\n", NULL, "no"},
        {"^\\u00e4[^]$", "ä\n", NULL, "yes"}, {"a.", "a\r", NULL, "no"},
    };
    (void)state;
    for (size_t i = 0; i < WEIR_COUNT(rows); i++)
        check(WEIR_REGEX_ECMA, rows[i]);
}

static const char *run_of_a(size_t count, const char *after)
{
    char *run = memset(weir_arena_take(&arena, count), 'a', count);
    return weir_arena_format(&arena, "%.*s%s", (int)count, run, after).data;
}

static void test_limits(void **state)
{
    (void)state;
    const char *const rows[][4] = {
        {"^(a+)+$", run_of_a(50, "!"), NULL, "no"},
        {"^(a+)+$", run_of_a(50, "!"), "", "! too many steps"},
        {"a*[bc]", run_of_a(200000, ""), NULL, "! too many steps"},
        {"(?:|){40}\\b", "", "", "! too many steps"},
        {"^(a|b)*$", run_of_a(200000, ""), NULL, "yes"},
        {"^[a-z]*$", run_of_a(1 << 20, ""), "x", "x"},
        {"a", run_of_a(2000, ""), run_of_a(1000, ""), "! longer than the limit"},
        {run_of_a(8193, ""), "", NULL, "! longer than the limit of 8192"},
    };
    for (size_t i = 0; i < WEIR_COUNT(rows); i++)
        check(WEIR_REGEX_RUST, rows[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rust),
        cmocka_unit_test(test_ecma),
        cmocka_unit_test(test_limits),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    weir_arena_free(&arena);
    return failures;
}
