/* Not for users: the child process that a graph's layout runs in. */
#include "app/command.h"

#include "core/graph/layout.h"

#include <stdlib.h>

bool bl_command_lay_out(char **arguments, GError **error) {
  /* At once, since Graphviz's memory is not freed and a leak checker would call that a failure. */
  _Exit(bl_graph_serve_layout(stdin, stdout) ? BL_EXIT_DONE : BL_EXIT_UNUSABLE);
}
