/* How versions of datasets enter the log: from files at a start, and from an operator. */
#ifndef WEIR_TOOLS_ENGINE_DATASETS_H
#define WEIR_TOOLS_ENGINE_DATASETS_H

#include "schemas/config.h"
#include "tools/engine/journal.h"

/* Logs each file that has changed since it was last logged, and says which versions are in force. A file that
 * is absent or malformed is WEIR_CONFIG unless the store holds its key. */
enum weir_status weir_datasets_settle(struct weir_journal *journal, const struct weir_config *config,
                                      struct weir_error *err);

/* Fails as a start on the store in `folder` would, which need not exist. It writes nothing. */
enum weir_status weir_datasets_check(const struct weir_config *config, const char *folder,
                                     struct weir_error *err);

/* {"key", "bytes"} with the rows attached, or {"key", "delete"}. The reply is {"key", "changed"}, and after a
 * put also "offset", "rows", and "used": whether any step reads it. */
enum weir_status weir_request_dataset(struct weir_journal *journal, const struct weir_json *request,
                                      struct weir_text rows, struct weir_buffer *reply,
                                      struct weir_error *err);

#endif
