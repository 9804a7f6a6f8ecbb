/* ${env:NAME} and ${file:PATH}. Any other ${...} is left for the templates that are filled in per message. */
#include <stdlib.h>

#include "schemas/files.h"
#include "schemas/loader.h"

struct substitution {
    struct weir_loader *loader;
    bool logged;
    const char *except;
};

static bool starts_like(struct weir_text text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && weir_text_is_like((struct weir_text){text.data, size}, prefix);
}

static bool starts_reference(struct weir_text text)
{
    return starts_like(text, "${env:") || starts_like(text, "${file:");
}

static enum weir_status read_variable(struct weir_loader *loader, const struct weir_json *at,
                                      const char *name, struct weir_text *text)
{
    /* What follows the name in the shell's ${NAME:-default} is likely a secret. */
    if (strpbrk(name, ":=") != NULL)
        return weir_fail_at(loader->err, at, "${env:NAME} takes a name alone, and no default");
    const char *value = getenv(name);
    if (value == NULL)
        return weir_fail_at(loader->err, at, "the environment variable %s is not set",
                            weir_quoted(loader->arena, weir_text_of(name)));
    *text = weir_text_of(value);
    return weir_loader_count_bytes(loader, text->size, at);
}

static enum weir_status read_file(struct weir_loader *loader, const struct weir_json *at, const char *name,
                                  struct weir_text *text)
{
    const char *path = weir_path_join(loader->arena, weir_path_parent(loader->arena, at->place->file), name);
    TRY(weir_loader_read_file(loader, path, at, text));
    *text = weir_without_bom(*text);
    if (text->size > 0 && text->data[text->size - 1] == '\n')
        text->size -= text->size > 1 && text->data[text->size - 2] == '\r' ? 2 : 1;
    if (memchr(text->data, '\0', text->size) != NULL || !weir_text_is_utf8(*text))
        return weir_fail_at(loader->err, at, "%s is not UTF-8 text", path);
    return WEIR_OK;
}

static bool ends_like(struct weir_text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && weir_text_is_like(weir_text_after(text, text.size - size), suffix);
}

/* Whether a variable or a file is called as secrets are, or stands where they do. */
static bool is_named_like_secret(const char *path)
{
    static const char *const parts[] = {
        "password", "passwd",     "passphrase",       "secret",           "token",
        "apikey",   "credential", "connectionstring", "connection_string"};
    static const char *const endings[] = {"_key", ".key", "_pwd", "_sas", ".sas"};
    const char *name = weir_path_name(path);
    bool like = strncmp(path, "secrets/", strlen("secrets/")) == 0 || strstr(path, "/secrets/") != NULL;
    for (size_t i = 0; i < WEIR_COUNT(parts); i++)
        like |= strcasestr(name, parts[i]) != NULL;
    for (size_t i = 0; i < WEIR_COUNT(endings); i++)
        like |= ends_like(weir_text_of(name), endings[i]);
    return like;
}

static const char why_not_logged[] = "steps, topics and headers decide results, so the log would hold it";

/* Reads the reference that `*rest` starts with, and moves past it. */
static enum weir_status resolve(const struct substitution *how, const struct weir_json *at,
                                struct weir_text *rest, struct weir_text *text)
{
    struct weir_loader *loader = how->loader;
    bool is_file = starts_like(*rest, "${file:");
    const char *form = is_file ? "${file:PATH}" : "${env:NAME}";
    struct weir_text inside = weir_text_after(*rest, strlen(is_file ? "${file:" : "${env:"));
    const char *end = memchr(inside.data, '}', inside.size);
    if (end == NULL)
        return weir_fail_at(loader->err, at, "%s lacks its closing brace", form);
    struct weir_text name =
        weir_arena_copy(loader->arena, (struct weir_text){inside.data, end - inside.data});
    if (name.size == 0 || !weir_text_is_printable(name))
        return weir_fail_at(loader->err, at, "%s needs a name after the colon", form);
    *rest = weir_text_after(inside, name.size + 1);
    TRY(is_file ? read_file(loader, at, name.data, text) : read_variable(loader, at, name.data, text));
    if (!how->logged)
        return WEIR_OK;
    if (is_named_like_secret(name.data))
        return weir_fail_at(loader->err, at,
                            "%s is named like a secret, and cannot be used here: %s. If it is none, give it "
                            "another name",
                            weir_quoted(loader->arena, name), why_not_logged);
    if (text->size > 0)
        weir_names_add(&loader->logged, *text, at, loader->arena);
    return WEIR_OK;
}

enum weir_status weir_refuse_logged_secrets(struct weir_loader *loader)
{
    weir_names_sort(&loader->passwords);
    for (size_t i = 0; i < loader->logged.count; i++) {
        const struct weir_named *logged = &loader->logged.entries[i];
        const struct weir_json *secret = weir_names_find(&loader->passwords, logged->name);
        if (secret != NULL)
            return weir_fail_at(loader->err, logged->item,
                                "this refers to the secret \"%.*s\" of %s:%u, which cannot be used here: %s",
                                WEIR_TEXT_ARG(secret->key), secret->place->file, secret->place->line,
                                why_not_logged);
    }
    return WEIR_OK;
}

static enum weir_status expand(const struct substitution *how, struct weir_json *string,
                               struct weir_buffer *out)
{
    for (struct weir_text rest = string->text; rest.size > 0;) {
        if (starts_reference(rest)) {
            struct weir_text text;
            TRY(resolve(how, string, &rest, &text));
            weir_buffer_add(out, text);
            string->concealed = true;
        } else {
            bool escaped = rest.data[0] == '$' && starts_reference(weir_text_after(rest, 1));
            weir_buffer_add_char(out, rest.data[0]);
            rest = weir_text_after(rest, escaped ? 2 : 1);
        }
    }
    return WEIR_OK;
}

/* The shell's spelling, ${NAME}, which would be sent to a broker as it stands. */
static bool is_shell_variable(struct weir_text text)
{
    return text.size > 3 && weir_text_starts(text, WEIR_TEXT("${")) && text.data[text.size - 1] == '}' &&
           strspn(text.data + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == text.size - 3;
}

static enum weir_status substitute_string(const struct substitution *how, struct weir_json *string)
{
    struct weir_loader *loader = how->loader;
    if (string->concealed || string->text.size == 0 || !memchr(string->text.data, '$', string->text.size))
        return WEIR_OK;
    if (is_shell_variable(string->text))
        weir_loader_warn(loader, string, "${NAME} is taken as it stands; a variable is written ${env:NAME}");
    struct weir_buffer out = {0};
    enum weir_status status = expand(how, string, &out);
    string->text = weir_arena_copy(loader->arena, weir_buffer_text(&out));
    string->source = (struct weir_text){0};
    weir_buffer_free(&out);
    return status;
}

static enum weir_status substitute(const struct substitution *how, const struct weir_json *value)
{
    if (value == NULL || (how->except != NULL && weir_text_is_like(value->key, how->except)))
        return WEIR_OK;
    /* Documents belong to the loader; only the accessors that lead here make them const. */
    if (value->type == WEIR_JSON_STRING)
        return substitute_string(how, (struct weir_json *)value);
    WEIR_JSON_EACH (child, value)
        TRY(substitute(how, child));
    return WEIR_OK;
}

enum weir_status weir_substitute(struct weir_loader *loader, const struct weir_json *value)
{
    return substitute(&(struct substitution){.loader = loader}, value);
}

enum weir_status weir_substitute_logged(struct weir_loader *loader, const struct weir_json *value,
                                        const char *except)
{
    return substitute(&(struct substitution){.loader = loader, .logged = true, .except = except}, value);
}
