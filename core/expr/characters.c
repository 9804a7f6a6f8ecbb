#include "core/expr/characters.h"

#include <utf8proc.h>

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    CAPITAL_SIGMA = 0x3a3,
    FINAL_SIGMA = 0x3c2,
    FOLDED_MAX = 4,
};

int32_t weir_character_take(struct weir_text *rest)
{
    utf8proc_int32_t point = (unsigned char)rest->data[0];
    utf8proc_ssize_t size = 1;
    if (point >= 0x80)
        size = utf8proc_iterate((const utf8proc_uint8_t *)rest->data, (utf8proc_ssize_t)rest->size, &point);
    *rest = weir_text_after(*rest, size < 0 ? 1 : (size_t)size);
    return size < 0 ? -1 : point;
}

size_t weir_characters_count(struct weir_text text)
{
    size_t count = 0;
    for (; text.size > 0; count++)
        weir_character_take(&text);
    return count;
}

bool weir_characters_skip(struct weir_text *rest, uint64_t count)
{
    for (; count > 0 && rest->size > 0; count--)
        weir_character_take(rest);
    return count == 0;
}

static bool is_space(int32_t point)
{
    if (point <= 0x85)
        return point == ' ' || (point >= '\t' && point <= '\r') || point == 0x85;
    utf8proc_category_t category = utf8proc_category(point);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

struct weir_text weir_characters_trim_start(struct weir_text text)
{
    for (struct weir_text rest = text; rest.size > 0 && is_space(weir_character_take(&rest));)
        text = rest;
    return text;
}

struct weir_text weir_characters_trim(struct weir_text text)
{
    text = weir_characters_trim_start(text);
    size_t kept = 0;
    for (struct weir_text rest = text; rest.size > 0;)
        if (!is_space(weir_character_take(&rest)))
            kept = text.size - rest.size;
    return (struct weir_text){text.data, kept};
}

static void add_character(struct weir_builder *out, int32_t point)
{
    utf8proc_uint8_t bytes[4];
    size_t size = (size_t)utf8proc_encode_char(point, bytes);
    weir_builder_add(out, (struct weir_text){(const char *)bytes, size});
}

static bool has_case(int32_t point)
{
    utf8proc_category_t category = utf8proc_category(point);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

/* Accents, apostrophes and the like, which do not end a word. */
static bool is_within_word(int32_t point)
{
    utf8proc_category_t category = utf8proc_category(point);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
           category == UTF8PROC_CATEGORY_SK || point == '\'' || point == '.' || point == ':' ||
           point == 0xb7 || point == 0x2018 || point == 0x2019;
}

static bool word_goes_on(struct weir_text rest)
{
    while (rest.size > 0) {
        int32_t point = weir_character_take(&rest);
        if (!is_within_word(point))
            return has_case(point);
    }
    return false;
}

void weir_characters_lower(struct weir_builder *out, struct weir_text text)
{
    bool in_word = false;
    while (text.size > 0) {
        const char *start = text.data;
        int32_t point = weir_character_take(&text);
        if (point < 0)
            weir_builder_add(out, (struct weir_text){start, 1});
        else if (point == CAPITAL_I_WITH_DOT)
            weir_builder_add(out, WEIR_TEXT("i\u0307"));
        else if (point == CAPITAL_SIGMA && in_word && !word_goes_on(text))
            add_character(out, FINAL_SIGMA);
        else
            add_character(out, utf8proc_tolower(point));
        in_word = has_case(point) || (in_word && is_within_word(point));
    }
}

/* A letter whose capital is several letters, as SS for the sharp s, also folds to several. */
static void add_capital(struct weir_builder *out, int32_t point)
{
    utf8proc_int32_t folded[FOLDED_MAX];
    utf8proc_ssize_t count = 1;
    if (point >= 0x80 && utf8proc_category(point) != UTF8PROC_CATEGORY_LU)
        count = utf8proc_decompose_char(point, folded, FOLDED_MAX, UTF8PROC_CASEFOLD, NULL);
    if (count < 2 || count > FOLDED_MAX) {
        add_character(out, utf8proc_toupper(point));
        return;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++)
        add_character(out, utf8proc_toupper(folded[i]));
}

void weir_characters_upper(struct weir_builder *out, struct weir_text text)
{
    while (text.size > 0) {
        const char *start = text.data;
        int32_t point = weir_character_take(&text);
        if (point < 0)
            weir_builder_add(out, (struct weir_text){start, 1});
        else
            add_capital(out, point);
    }
}
