#include <signal.h>

#include "tools/commands.h"

int main(int argc, char **argv)
{
    /* A closed pipe or socket is an error for the writer to handle, not the end of the process. */
    signal(SIGPIPE, SIG_IGN);
    return weir_cli_main((struct weir_list){(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0});
}
