/* Recording running nodes, and leaving them as they were whatever happens. */
#include "tests/support/recording.h"

#include <stdio.h>

#define EVERYTHING "--with", "runnable,sequences", "--calls", "recorded:client", "--filter", "process!=rex"

static int64_t counter_figure(const char *key) {
  g_autoptr(JsonNode) processes = REPORT("processes", OUT, "--process", "counter");
  return test_sum(processes, key);
}

static void assert_records(TestNode *node, TestRun run) {
  g_auto(TestRun) owned = run;
  g_assert_cmpstr(owned.status == 0 ? "" : owned.err, ==, "");
  g_assert_cmpint(counter_figure("received"), >, 0);
  g_assert_cmpstr(test_node_ask(node, "subject:dirt()"), ==, "[]");
}

static void assert_refused(TestRun run, const char *cause) {
  g_auto(TestRun) owned = run;
  assert_contains(owned.err, cause);
  g_assert_cmpint(owned.status, ==, 1);
  g_assert_false(g_file_test(test_scratch(OUT), G_FILE_TEST_EXISTS));
}

static const char *node_text(const char *node, const char *key) {
  g_autoptr(JsonNode) nodes = REPORT("nodes", OUT);
  JsonNode *value = json_object_get_member(test_row(nodes, "node", node), key);
  g_autofree char *text = json_to_string(value, FALSE);
  return g_intern_string(text);
}

/* The system's release, beside another that cannot load the NIF if `other` is the system's too. */
static void test_two_nodes(gconstpointer other) {
  const char *erl = test_prepare_vm(other);
  if (!erl || !test_prepare_vm("system"))
    return;
  bool falls_back = g_str_equal(other, "system");
  g_autoptr(TestNode) a =
      test_node_start("erl", "-name " A " -kernel global_groups [{front,['" A "','" B "']}]");
  g_autoptr(TestNode) b =
      test_node_start(erl, "-name " B " -kernel global_groups [{front,['" A "','" B "']}]");
  if (falls_back)
    test_node_ask(b, "subject:refuse_files()");
  /* The name servers of newly connected nodes exchange messages, which would count as traffic. */
  test_node_ask(b, "net_kernel:connect_node('" A "'), global:sync()");
  test_node_ask(a, "global:sync()");
  g_autoptr(GSubprocess) recording = START("--node", A, "--node", B);
  await_tracing(a);
  await_tracing(b);
  g_assert_cmpstr(test_node_ask(a, "{nodes(), length(nodes(hidden))}"), ==, "{['" B "'],1}");
  g_autofree char *pattern = g_strconcat("[s]", &TEST_COOKIE[1], NULL);
  g_autofree char *children =
      g_strdup_printf("/proc/%s/task/%s/children", g_subprocess_get_identifier(recording),
                      g_subprocess_get_identifier(recording));
  g_auto(TestRun) lists =
      RUN("sh", "-c", "for pid in $(cat $0); do grep -ac $1 /proc/$pid/cmdline /proc/$pid/environ; done",
          children, pattern);
  assert_contains(lists.out, "cmdline:0");
  assert_contains(lists.out, "environ:0");
  test_node_ask(b, "recorded:client({counter, '" A "'}, 50)");
  g_subprocess_send_signal(recording, SIGINT);
  g_autofree char *err = await_success(recording);
  g_assert_cmpstr(test_node_ask(a, "subject:dirt()"), ==, "[]");
  g_assert_cmpstr(test_node_ask(b, "subject:dirt()"), ==, "[]");

  g_autoptr(JsonNode) traffic = REPORT("traffic", OUT);
  g_assert_cmpuint(test_count(traffic), ==, 2);
  g_assert_cmpint(test_figure(test_row(traffic, "from", B), "count"), ==, 50);
  g_assert_cmpint(test_figure(test_row(traffic, "from", A), "count"), ==, 50);
  g_autoptr(JsonNode) messages = REPORT("messages", OUT, "--process", "counter");
  guint across = 0;
  for (guint i = 0; i < test_count(messages); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(messages), i);
    if (g_str_equal(json_object_get_string_member(row, "node"), A) &&
        g_strcmp0(json_object_get_string_member(row, "to_node"), B) == 0)
      across += (guint)test_figure(row, "count");
  }
  g_assert_cmpuint(across, ==, 50);
  g_assert_cmpstr(node_text(B, "groups"), ==, "[\"front\"]");
  g_assert_cmpstr(node_text(B, "clock_offset_ns"), ==, "0");
  g_assert_cmpstr(node_text(A, "recorder"), ==, "\"nif\"");
  g_assert_cmpstr(node_text(B, "recorder"), ==, falls_back ? "\"bifs\"" : "\"nif\"");
  g_assert_cmpint(strstr(err, "NIF could not be loaded") != NULL, ==, falls_back);
  g_autoptr(GBytes) workspace = test_read(test_scratch(OUT));
  g_assert_null(memmem(g_bytes_get_data(workspace, NULL), g_bytes_get_size(workspace), TEST_COOKIE,
                       strlen(TEST_COOKIE)));
}

static void test_any_end_leaves_it_clean(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  static const char *const attacks[] = {NULL, "[disconnect_node(N) || N <- nodes(hidden)]",
                                        "exit(whereis(beamline_guard), kill)"};
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(attacks); i++) {
    g_autoptr(GSubprocess) recording = START("--node", A, "--backend", i % 2 ? "bifs" : "nif", EVERYTHING);
    await_tracing(node);
    if (attacks[i / 2])
      test_node_ask(node, attacks[i / 2]);
    else
      g_subprocess_force_exit(recording);
    await_clean(node);
    g_autofree char *err = attacks[i / 2] ? await_success(recording) : NULL;
    if (err)
      assert_contains(err, "ends early");
  }
  g_autofree char *files = test_list(test_scratch(""));
  g_assert_null(strstr(files, ".beamline-"));
  g_autoptr(GSubprocess) hung = START("--node", A, "--mode", "sample", "--around", "recorded:client/2");
  test_node_await(node, "statistics(scheduler_wall_time) =/= undefined", "true");
  g_subprocess_send_signal(hung, SIGSTOP);
  await_clean(node);
  g_subprocess_force_exit(hung);
  assert_records(node, RECORD("--node", A, "--duration", "300ms", EVERYTHING));
}

/* With its reader stopped the node goes on at full speed, until the buffer is full. */
static void test_a_full_buffer(gconstpointer backend) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) node = test_node_start("erl", "-name " A);
  g_autoptr(GSubprocess) recording =
      START("--node", A, "--backend", backend, "--max-memory", "2MB", "--calls", "recorded:fib");
  await_tracing(node);
  g_subprocess_send_signal(recording, SIGSTOP);
  g_assert_cmpstr(test_node_ask(node, "recorded:fib(29)"), ==, "514229");
  g_subprocess_send_signal(recording, SIGCONT);
  g_autofree char *err = await_success(recording);
  assert_contains(err, "--max-memory raises that limit");
  g_autoptr(JsonNode) functions = REPORT("functions", OUT);
  g_assert_cmpint(test_figure(test_row(functions, "name", "recorded:fib/1"), "calls"), >, 1000);
  await_clean(node);
}

static void test_stopping_under_load(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  test_node_ask(node, "subject:storm()");
  for (int round = 0; round < 6; round++) {
    g_auto(TestRun) run = RECORD("--node", A, "--duration", "50ms", "--calls", "recorded", "--with",
                                 "runnable", "--backend", round % 3 ? "nif" : "bifs");
    g_assert_cmpstr(run.status == 0 ? "" : run.err, ==, "");
  }
  await_clean(node);
}

static void test_a_node_that_dies(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) a = test_node_start("erl", "-name " A);
  g_autoptr(TestNode) b = test_node_start("erl", "-name " B);
  g_autoptr(GSubprocess) recording = START("--node", A, "--node", B);
  await_tracing(b);
  g_subprocess_force_exit(b->process);
  await_tracing(a);
  g_subprocess_send_signal(recording, SIGTERM);
  g_autofree char *err = await_success(recording);
  assert_contains(err, B " went down");
  g_autoptr(JsonNode) processes = REPORT("processes", OUT, "--process", "counter");
  g_assert_cmpint(test_figure(test_row(processes, "node", B), "received"), >, 0);
  g_assert_cmpstr(node_text(B, "clock_fit"), ==, "\"measured\"");
}

static void test_another_tracer(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  bool has_sessions =
      g_str_equal(test_node_ask(node, "list_to_integer(erlang:system_info(otp_release)) >= 27"), "true");
  test_node_ask(node, "erlang:trace(whereis(counter), true, [garbage_collection, {tracer, spawn(fun L() -> "
                      "receive _ -> L() end end)}])");
  remove(test_scratch(OUT));
  if (has_sessions) {
    g_auto(TestRun) run = RECORD("--node", A, "--duration", "300ms");
    g_assert_cmpint(counter_figure("gc_ns"), >, 0);
    assert_ends(RECORD("--node", A, "--duration", "300ms", "--backend", "bifs", "--with", "gc"), 0,
                "is recorded without gc: another tracer");
    g_assert_cmpint(counter_figure("received"), >, 0);
  } else {
    assert_refused(RECORD("--node", A), A " is being traced by another tool");
  }
  g_assert_cmpstr(test_node_ask(node, "subject:dirt() -- [{flags, whereis(counter)}]"), ==, "[]");
  g_assert_cmpstr(test_node_ask(node, "erlang:trace_info(whereis(counter), flags)"), ==,
                  "{flags,[garbage_collection]}");
}

static void test_each_cause_has_its_message(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) a = test_node_start("erl", "-name " A);
  g_autoptr(TestNode) s = test_node_start("erl", "-sname s@localhost");
  remove(test_scratch(OUT));
  assert_refused(RECORD("--node", A, "--cookie-file", test_write("wrong", "wrong\r\n", 7)),
                 A " did not accept the cookie from");
  assert_refused(RECORD("--node", A, "--cookie-file", "absent"), "There is no cookie");
  assert_refused(RECORD("--node", "z@127.0.0.1"), "There is no node z@127.0.0.1: 127.0.0.1 has only a, s.");
  assert_refused(RECORD("--node", A, "--node", "s@localhost"), "cannot mix the two");
  assert_refused(RECORD("--node", "a@localhost"), "has the long name " A);
  assert_refused(RECORD("--node", "s@127.0.0.1"), "has the short name s@localhost");
  g_autoptr(GSubprocess) first = START("--node", A);
  await_tracing(a);
  assert_refused(RECORD("--node", A), "already being recorded");
  g_subprocess_force_exit(first);
  assert_records(s, RECORD("--node", "s", "--duration", "200ms", "--cookie-file",
                           test_write("right", TEST_COOKIE "\r\n", strlen(TEST_COOKIE) + 2)));
  g_assert_false(g_file_test(test_home(".erlang.cookie"), G_FILE_TEST_EXISTS));
}

static void test_an_address_with_no_epmd(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autofree char *port = test_dup_free_port();
  g_autofree char *flags = g_strdup_printf("-name far@shop.invalid -erl_epmd_port %s", port);
  g_autofree char *address = g_strconcat("127.0.0.1:", port, NULL);
  g_autoptr(TestNode) node = test_node_start("erl", flags);
  assert_records(node, RECORD("--node", "far@shop.invalid", "--address", address, "--duration", "200ms"));
}

static void test_tls(void) {
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) keys = RUN("erl", "-noshell", "-eval",
                             "Chain = #{root => [{key, {rsa, 2048, 65537}}], peer => [{key, {rsa, 2048, "
                             "65537}}], intermediates => []},"
                             "#{server_config := S, client_config := C} = "
                             "public_key:pkix_test_data(#{server_chain => Chain, client_chain => Chain}),"
                             "file:write_file(\"tls.conf\", io_lib:format(\"~w.~n\", [[{server, S}, {client, "
                             "[{verify, verify_none} | C]}]])), halt().");
  if (keys.status != 0) {
    g_test_skip("this OTP has no public_key");
    return;
  }
  g_autoptr(TestNode) node =
      test_node_start("erl", "-name " A " -proto_dist inet_tls -ssl_dist_optfile ./tls.conf");
  remove(test_scratch(OUT));
  assert_refused(RECORD("--node", A), "If it uses TLS");
  assert_records(node, RECORD("--node", A, "--duration", "200ms", "--vm-args",
                              "-proto_dist inet_tls -ssl_dist_optfile ./tls.conf"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  static const struct {
    const char *name;
    GTestDataFunc run;
  } on_releases[] = {{"two-nodes", test_two_nodes},
                     {"any-end", test_any_end_leaves_it_clean},
                     {"stopping-under-load", test_stopping_under_load},
                     {"another-tracer", test_another_tracer}};
  for (const char *const *release = (const char *const[]){"system", "29", NULL}; *release; release++) {
    for (size_t i = 0; i < G_N_ELEMENTS(on_releases); i++) {
      g_autofree char *path = g_strdup_printf("/record-nodes/%s/%s", on_releases[i].name, *release);
      g_test_add_data_func(path, *release, on_releases[i].run);
    }
  }
  g_test_add_data_func("/record-nodes/full-buffer/nif", "nif", test_a_full_buffer);
  g_test_add_data_func("/record-nodes/full-buffer/bifs", "bifs", test_a_full_buffer);
  g_test_add_func("/record-nodes/node-dies", test_a_node_that_dies);
  g_test_add_func("/record-nodes/messages", test_each_cause_has_its_message);
  g_test_add_func("/record-nodes/address", test_an_address_with_no_epmd);
  g_test_add_func("/record-nodes/tls", test_tls);
  return g_test_run();
}
