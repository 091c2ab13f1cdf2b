#include "core/record/session/local-nodes.h"

#include <string.h>

enum { EPMD_PORT = 4369, PORT_BYTES = 4, LONGEST_ANSWER = 1 << 16 };

static int compare_names(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

GStrv bl_local_nodes_dup_names(GCancellable *cancellable) {
  static const char names_request[] = {0, 1, 'n'};
  const char *setting = g_getenv("ERL_EPMD_PORT");
  guint16 port = setting ? (guint16)g_ascii_strtoull(setting, NULL, 10) : EPMD_PORT;
  g_autoptr(GSocketAddress) address = g_inet_socket_address_new_from_string("127.0.0.1", port);
  g_autoptr(GSocketClient) client =
      g_object_new(G_TYPE_SOCKET_CLIENT, "timeout", 1, "enable-proxy", FALSE, NULL);
  g_autoptr(GIOStream) epmd =
      G_IO_STREAM(g_socket_client_connect(client, G_SOCKET_CONNECTABLE(address), cancellable, NULL));
  g_autofree char *answer = g_malloc0(LONGEST_ANSWER + 1);
  if (epmd && g_output_stream_write_all(g_io_stream_get_output_stream(epmd), names_request,
                                        sizeof names_request, NULL, cancellable, NULL))
    g_input_stream_read_all(g_io_stream_get_input_stream(epmd), answer, LONGEST_ANSWER, NULL, cancellable,
                            NULL);
  g_autoptr(GRegex) line = g_regex_new("^name ([\\w-]+) at port", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(line, answer + PORT_BYTES, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_strv_builder_add(builder, name);
  }
  GStrv names = g_strv_builder_end(builder);
  qsort(names, g_strv_length(names), sizeof *names, compare_names);
  return names;
}
