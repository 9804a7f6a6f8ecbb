/* A Service Bus connection string or url gives a host, port and address, or is refused with a message. TLS is
 * off only if it says so. */
#include "connectors/service_bus/config.h"
#include "tests/fuzz/fuzz.h"

static void check(const char *option, struct weir_bus_config config, const char *without_tls,
                  struct weir_arena *arena)
{
    const char *text = config.url ? config.url : config.connection_string;
    struct weir_json *written = weir_json_new(arena, WEIR_JSON_OBJECT, (struct weir_text){0});
    weir_json_append(arena, written, weir_text_of(option),
                     weir_json_new(arena, WEIR_JSON_STRING, weir_text_of(text)));
    struct weir_error err = {0};
    if (weir_bus_check(&config, written, arena, &err) != WEIR_OK) {
        WEIR_ASSERT(err.status == WEIR_CONFIG && err.message[0] != '\0');
        return;
    }
    WEIR_ASSERT(config.host[0] != '\0' && config.port > 0 && config.address[0] != '\0');
    WEIR_ASSERT((config.username == NULL) == (config.password == NULL));
    WEIR_ASSERT(config.tls || (text != NULL && strcasestr(text, without_tls) != NULL));
}

void fuzz(struct weir_text input, struct weir_arena *arena)
{
    const char *text = weir_arena_copy(arena, input).data;
    check("connectionString", (struct weir_bus_config){.connection_string = text}, "Emulator", arena);
    check("connectionString", (struct weir_bus_config){.connection_string = text, .queue = "q"}, "Emulator",
          arena);
    check("url", (struct weir_bus_config){.url = text, .address = "a"}, "amqp://", arena);
}
