#include "core/id.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ids and stored integers are little-endian");

static struct weir_id combine(struct weir_id from, uint64_t low, uint64_t high)
{
    uint64_t words[4] = {0, 0, low, high};
    memcpy(words, from.bytes, sizeof from.bytes);
    XXH128_hash_t hash = XXH3_128bits(words, sizeof words);
    struct weir_id id;
    memcpy(id.bytes, &hash.low64, 8);
    memcpy(id.bytes + 8, &hash.high64, 8);
    return id;
}

struct weir_id weir_id_chain(struct weir_id from, struct weir_text text)
{
    XXH128_hash_t hash = XXH3_128bits(text.data, text.size);
    return combine(from, hash.low64, hash.high64);
}

struct weir_id weir_id_chain_number(struct weir_id from, uint64_t number)
{
    return combine(from, number, 0);
}

void weir_id_format(struct weir_id id, char text[WEIR_ID_TEXT_SIZE + 1])
{
    static const uint8_t columns[16] = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
    static const char hex[] = "0123456789abcdef";
    id.bytes[6] = (id.bytes[6] & 0x0f) | 0x80; /* the version */
    id.bytes[8] = (id.bytes[8] & 0x3f) | 0x80; /* the variant */
    text[8] = text[13] = text[18] = text[23] = '-';
    for (size_t i = 0; i < sizeof id.bytes; i++) {
        text[columns[i]] = hex[id.bytes[i] >> 4];
        text[columns[i] + 1] = hex[id.bytes[i] & 0x0f];
    }
    text[WEIR_ID_TEXT_SIZE] = '\0';
}
