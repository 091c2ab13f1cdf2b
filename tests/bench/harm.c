/* What attaching does to a node that is hard to attach to, against the same node a moment before. */
#include "tests/bench/measure.h"

static unsigned find_free_port(void) {
  g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
  g_socket_bind(socket, any, FALSE, NULL);
  g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
  return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
}

/* `option` has no dashes before it. */
static void attach(const char *program, const char *workload, const char *option, double *before,
                   double *during) {
  unsigned port = find_free_port();
  g_autofree char *cookie = g_uuid_string_random();
  g_autofree char *command = g_strdup_printf(
      "erl -noshell +P 1000000 -pa . -name harm@127.0.0.1 -setcookie c%s -start_epmd false -erl_epmd_port %u "
      "-kernel inet_dist_use_interface {127,0,0,1} -run harm main %s %s %u %s",
      cookie, port, workload, program, port, option);
  g_autofree char *output = dup_output("%s", command);
  char *rest = NULL;
  *before = g_ascii_strtod(output, &rest);
  *during = g_ascii_strtod(rest, NULL);
}

static double send_ns(const char *recorder) {
  g_autofree char *command = g_strconcat(recorder, " erl -noshell -pa . -run hazards main odd_binary", NULL);
  g_autofree char *output = dup_output("%s", command);
  return g_ascii_strtod(output, NULL);
}

void measure_harm(const char *program) {
  double before = 0;
  double during = 0;
  printf("Peak memory of a node with 200,000 hibernating processes, against before it was attached to\n");
  for (const char *const *option = (const char *[]){"mode=trace", "with=top", "with=runnable", "backend=bifs",
                                                    "mode=sample", "mode=count", "mode=counters", NULL};
       *option; option++) {
    attach(program, "memory", *option, &before, &during);
    printf("  %6.2f times           target 1.15 or less %s  --%s\n", during / before,
           judge(during / before <= 1.15), *option);
  }
  attach(program, "stalls", "mode=trace", &before, &during);
  printf(
      "Stalls of a server with a 400 MB heap, from attaching to detaching; %.0f ms in as long a time before\n"
      "  %6.0f ms in all       target under 200    %s\n",
      before, during, judge(during < 200));
  g_autofree char *recorder = g_strconcat(program, " record -f -o harm.beamline --", NULL);
  printf("Sending a 20 MB binary that starts within a byte, and a fun that holds it, takes %.1f µs when "
         "recorded and %.1f µs when not\n",
         send_ns(recorder) / 1000, send_ns("") / 1000);
}
