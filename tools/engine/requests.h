/* What an operator can ask of whoever is writing the store. A request is a JSON object whose "command" names
 * it. The reply is another; if it has an "error", that is why the request was refused. */
#ifndef WEIR_TOOLS_REQUESTS_H
#define WEIR_TOOLS_REQUESTS_H

#include "tools/engine/journal.h"

enum {
    WEIR_REQUEST_BYTES_MAX = 64 * 1024
};

/* Logs what the request asks for, and replaces `reply`, which holds only once the journal is committed. */
void weir_request_apply(struct weir_journal *journal, struct weir_text request, struct weir_buffer *reply);

/* Replaces `reply` with a refusal. */
void weir_request_refuse(struct weir_buffer *reply, const struct weir_error *err);

#endif
