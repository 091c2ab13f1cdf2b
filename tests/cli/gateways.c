/* Several nodes behind gateways, and several viewers of one node. */
#include "tests/support/container.h"

#define C "c@127.0.0.1"

static const char *get_pid(const TestNode *node) {
  return g_subprocess_get_identifier(node->process);
}

static void assert_nodes(const char *path, const char *const *names) {
  g_autoptr(JsonNode) nodes = REPORT("nodes", path);
  g_assert_cmpuint(test_count(nodes), ==, g_strv_length((char **)names));
  for (; *names; names++)
    g_assert_cmpstr(test_text(test_row(nodes, "node", *names), "recorder"), ==, "nif");
}

static void test_connected_nodes(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  g_autoptr(TestNode) b = test_node_start(erl, "-name " B);
  g_autoptr(TestNode) c = test_node_start(erl, "-name " C);
  test_node_ask(a, "pong = net_adm:ping('" B "')");
  assert_ends(RECORD("--via", "env", "--pid", get_pid(a), "--connected", "--duration", "500ms"), 0, "saved");
  assert_nodes(OUT, (const char *[]){A, B, NULL});
  /* Both gateways see every node, and each node is taken once. */
  assert_ends(RECORD("--via", "env", "--via", "nice", "--pid", get_pid(a), "--node", A, "--node", C,
                     "--connected", "--duration", "2s"),
              0, "saved");
  assert_nodes(OUT, (const char *[]){A, B, C, NULL});
  await_clean(a);
  await_clean(b);
  await_clean(c);
}

static void test_two_networks(void) {
  if (!test_has_containers() || !test_prepare_vm("system"))
    return;
  g_autoptr(GSubprocess) east = test_container_start_cluster("east", 2);
  const char *to_east = test_container_get_gateway();
  g_autoptr(GSubprocess) west = test_container_start_cluster("west", 2);
  g_autoptr(GSubprocess) recorder =
      START("--via", to_east, "--via", test_container_get_gateway(), "--node", "east1@127.0.0.1", "--node",
            "west1@127.0.0.1", "--connected", "--duration", "1s");
  g_autofree char *said = await_success(recorder);
  g_assert_cmpstr(strstr(said, "There is no node"), ==, NULL);
  assert_nodes(OUT, (const char *[]){"east1@127.0.0.1", "east2@127.0.0.1", "west1@127.0.0.1",
                                     "west2@127.0.0.1", NULL});
  g_subprocess_force_exit(east);
  g_subprocess_force_exit(west);
}

static void test_guest_of_a_flight_recorder(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  test_node_ask(node, "spawn(fun Loop() -> recorded:fib(25), Loop() end)");
  g_autoptr(GSubprocess) holder = START("--node", A, "--last", "30s");
  await_tracing(node);
  g_autofree char *who = g_strconcat("already being recorded by ", g_get_user_name(), NULL);
  assert_ends(BEAMLINE("record", "-o", "guest.beamline", "--node", A), 1, who);
  assert_ends(BEAMLINE("record", "-o", "guest.beamline", "--node", A, "--mode", "sample", "--duration", "2s"),
              0, "is held by");
  g_autoptr(JsonNode) functions = REPORT("functions", "guest.beamline");
  g_assert_nonnull(test_row(functions, "name", "recorded:fib/1"));
  g_autoptr(JsonNode) counters = REPORT("counters", "guest.beamline");
  g_assert_nonnull(test_row(counters, "name", "Microstate: sleep"));
  g_subprocess_send_signal(holder, SIGINT);
  g_free(await_success(holder));
  await_clean(node);
  g_autoptr(JsonNode) summary = REPORT("summary", OUT);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "duration_ns"), >, 3 * BL_SECOND_NS);
}

/* A spool that does not grow gives its reader no broken pipe to end on. */
static void test_follower_leaves_nothing_running(void) {
  const char *spool = test_write("still.beamline.1.spool", "BEAMLINE SPOOL 2\n", 17);
  g_auto(TestRun) top = RUN("timeout", "-s", "KILL", "--foreground", "2", g_getenv("BEAMLINE_PROGRAM"), "top",
                            "--follow", test_scratch("still.beamline"));
  g_autofree char *reader = g_strconcat("^tail .*", spool, NULL);
  assert_ends(RUN("sh", "-c",
                  "for i in $(seq 50); do pgrep -f \"$0\" >/dev/null || exit 0; sleep 0.1; done; exit 1",
                  reader),
              0, "");
}

static void test_followers(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  g_autoptr(GSubprocess) recorder = START("--node", A);
  await_tracing(node);
  g_autoptr(JsonNode) early = REPORT("summary", OUT);
  g_assert_nonnull(find_warning("growing"));
  g_auto(TestRun) top = BEAMLINE("top", "--via", "env", "--follow", OUT);
  g_assert_cmpint(top.status, ==, 0);
  assert_contains(top.out, A);
  g_autoptr(JsonNode) later = REPORT("summary", OUT);
  g_assert_cmpint(test_figure(json_node_get_object(later), "duration_ns"), >,
                  test_figure(json_node_get_object(early), "duration_ns") + BL_SECOND_NS);
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
  g_assert_null(find_warning("growing"));
  assert_ends(BEAMLINE("top", "--follow", OUT), 1, "is not being recorded");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/gateways/connected-nodes", test_connected_nodes);
  g_test_add_func("/gateways/two-networks", test_two_networks);
  g_test_add_func("/gateways/guest-of-a-flight-recorder", test_guest_of_a_flight_recorder);
  g_test_add_func("/gateways/followers", test_followers);
  g_test_add_func("/gateways/follower-leaves-nothing-running", test_follower_leaves_nothing_running);
  return g_test_run();
}
