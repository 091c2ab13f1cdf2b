/* A recorded command stays the command that it was, and what it recorded is never lost. */
#include "tests/support/nodes.h"

#include <stdio.h>

#define OUT "out.beamline"
#define RECORD(...) BEAMLINE("record", "-f", "-o", OUT, __VA_ARGS__)

static int64_t calls_to(const char *name) {
  g_autoptr(JsonNode) latency = REPORT("latency", OUT, "--process", name);
  return test_sum(latency, "count");
}

static void write_text(const char *name, const char *text) {
  test_write(name, text, strlen(text));
}

static bool has_program(const char *name) {
  g_autofree char *path = g_find_program_in_path(name);
  if (!path)
    g_test_skip_printf("%s is not installed", name);
  return path != NULL;
}

static void test_streams_and_exit_code(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(GBytes) input = g_bytes_new_static("one\n", 4);
  g_auto(TestRun) run = test_run(
      (const char *[]){test_beamline(), "record", "-f", "-o", OUT, "--", "erl", "-noshell", "-eval",
                       "io:format(\"~s~p~n\", [io:get_line(\"\"), init:get_plain_arguments()]), halt(7)",
                       "-extra", "--force", NULL},
      input);
  g_assert_cmpstr(run.out, ==, "one\n[\"--force\"]\n");
  g_assert_cmpint(run.status, ==, 7);
  assert_contains(run.err, "saved " OUT);
  g_auto(TestRun) again = BEAMLINE("record", "-o", OUT, "--", "touch", "ran");
  g_assert_cmpint(again.status, ==, 1);
  g_assert_false(g_file_test(test_scratch("ran"), G_FILE_TEST_EXISTS));
  g_auto(TestRun) plain = RECORD("--", "true");
  g_assert_cmpint(plain.status, ==, 1);
  assert_contains(plain.err, "true started no Erlang VM");
  g_auto(TestRun) missing = RECORD("--", "no-such-program");
  assert_contains(missing.err, "no-such-program cannot be run");
}

static void test_every_way_to_end(gconstpointer release) {
  static const struct {
    const char *ending;
    int status;
  } cases[] = {{"init:stop(3)", 3},
               {"erlang:halt(0, [{flush, false}])", 0},
               {"os:putenv(\"ERL_CRASH_DUMP_SECONDS\", \"0\"), halt(\"text\")", 1},
               {"os:cmd(\"kill -9 \" ++ os:getpid())", -SIGKILL}};
  const char *erl = test_prepare_vm(release);
  for (size_t i = 0; erl && i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *work =
        g_strconcat("gen_server:start({local, counter}, recorded, 0, []), recorded:client(counter, 300), ",
                    cases[i].ending, NULL);
    g_auto(TestRun) run = RECORD("--", erl, "-noshell", "-pa", ".", "-eval", work);
    g_assert_cmpint(run.status, ==, cases[i].status);
    g_assert_cmpint(calls_to("counter"), ==, 300);
  }
}

/* `script` gives it a terminal, which sends Ctrl+C to both. */
static void test_signals_reach_the_command(void) {
  if (!test_prepare_vm("system") || !has_program("script"))
    return;
  g_autofree char *record = g_strdup_printf(
      "%s record -f -o " OUT
      " -- erl -noshell +Bd -pa . -s recorded serve -eval 'timer:sleep(50), io:format(\"up~n\")'",
      test_beamline());
  g_autofree char *in_shell = g_strconcat("exec ", record, NULL);
  for (int has_terminal = 0; has_terminal <= 1; has_terminal++) {
    g_autoptr(GSubprocessLauncher) launcher = test_launcher(
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_autoptr(GSubprocess) process =
        test_spawn(launcher, has_terminal ? (const char *[]){"script", "-qec", in_shell, "/dev/null", NULL}
                                          : (const char *[]){"sh", "-c", in_shell, NULL});
    g_autoptr(GDataInputStream) lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(process));
    g_autofree char *line = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
    assert_contains(line, "up");
    remove(test_scratch(OUT));
    if (has_terminal)
      g_output_stream_write(g_subprocess_get_stdin_pipe(process), "\003", 1, NULL, NULL);
    else
      g_subprocess_send_signal(process, SIGTERM);
    g_subprocess_wait(process, NULL, NULL);
    g_assert_cmpint(g_subprocess_get_exit_status(process), ==, has_terminal ? 128 + SIGINT : 0);
    g_assert_cmpint(calls_to("counter"), >, 0);
  }
}

static void test_further_vms(void) {
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) first = RECORD("--", "erl", "-noshell", "-pa", ".", "-run", "recorded", "main", "vms");
  assert_contains(first.err, "started 1 more; --all-vms");
  g_autoptr(JsonNode) one = REPORT("nodes", OUT);
  g_assert_cmpuint(test_count(one), ==, 1);
  g_auto(TestRun) all =
      RECORD("--all-vms", "--", "erl", "-noshell", "-pa", ".", "-run", "recorded", "main", "vms");
  g_autoptr(JsonNode) two = REPORT("nodes", OUT);
  g_assert_cmpuint(test_count(two), ==, 2);
  g_assert_cmpint(calls_to("counter"), ==, 3);
}

static void test_an_old_vm_runs_unrecorded(void) {
  const char *erl = test_prepare_vm("19");
  if (!erl)
    return;
  g_auto(TestRun) run = RECORD("--", erl, "-noshell", "-eval", "io:format(\"ran~n\"), halt(5)");
  assert_contains(run.out, "ran");
  assert_contains(run.err, "OTP 25 or later");
  g_assert_cmpint(run.status, ==, 5);
}

/* A newer VM refuses some instructions of an older compiler, and says so in the user's output. */
static void test_every_module_loads(gconstpointer release) {
  static const char program[] = "logger_std_h:filesync(default), io:format(\"~p\", "
                                "[erlang:module_loaded(beamline_probes)]), init:stop()";
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_auto(TestRun) run = RECORD("--", erl, "-noshell", "-eval", program);
  g_assert_cmpstr(run.out, ==, "true");
}

static void test_an_accepted_socket_has_a_start(gconstpointer backend) {
  static const char program[] =
      "{ok, L} = gen_tcp:listen(0, [{ip, loopback}]), {ok, P} = inet:port(L), timer:sleep(300), "
      "{ok, _} = gen_tcp:connect({127,0,0,1}, P, []), {ok, S} = gen_tcp:accept(L), gen_tcp:close(S), "
      "timer:sleep(100), halt()";
  static const char query[] = "SELECT count(*) AS n, min(start_ns) > 300e6 AS late, max(end_ns - "
                              "start_ns) < 300e6 AS brief FROM ports WHERE driver = 'accepted'";
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) run = RECORD("--backend", backend, "--", "erl", "-noshell", "-eval", program);
  g_auto(TestRun) ports = BEAMLINE("query", OUT, "--csv", query);
  assert_contains(ports.out, "\n1,1,1");
}

static void test_a_port_control_makes_nobody_runnable(void) {
  static const char program[] = "{ok, L} = gen_tcp:listen(0, [{ip, loopback}]), P = spawn(fun() -> "
                                "inet:port(L), timer:sleep(500) end), "
                                "register(asker, P), timer:sleep(700), halt()";
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) run = RECORD("--", "erl", "-noshell", "-eval", program);
  g_autoptr(JsonNode) processes = REPORT("processes", OUT, "--process", "asker");
  g_assert_cmpint(test_figure(test_nth(processes, 0), "waiting_ns"), >, 400000000);
}

static void test_arguments_of_ports_stay_out(gconstpointer backend) {
  static const char program[] =
      "open_port({spawn, \"cat - secret\"}, [stderr_to_stdout]), timer:sleep(1000), "
      "open_port({spawn, \"head - secret\"}, [stderr_to_stdout]), timer:sleep(100), halt()";
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) run =
      RECORD("--backend", backend, "--delay", "300ms", "--", "erl", "-noshell", "-eval", program);
  g_auto(TestRun) ports = BEAMLINE("report", "ports", OUT, "--json");
  assert_contains(ports.out, "\"cat\"");
  assert_contains(ports.out, "\"head\"");
  g_autoptr(GBytes) workspace = test_read(test_scratch(OUT));
  g_assert_null(memmem(g_bytes_get_data(workspace, NULL), g_bytes_get_size(workspace), "secret", 6));
}

static void test_a_lapsed_lease_is_told(void) {
  static const char script[] =
      "export RECORDER=$$; exec \"$0\" record -f -o " OUT " -- erl -noshell -eval '"
      "timer:sleep(300), os:cmd(\"kill -STOP $RECORDER; sleep 8; kill -CONT $RECORDER\"), halt()'";
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) run = RUN("sh", "-c", script, test_beamline());
  assert_contains(run.err, "Beamline was held up");
}

static void test_escript(void) {
  if (!has_program("escript"))
    return;
  write_text("fib.escript", "#!/usr/bin/env escript\n-module(script).\n-mode(compile).\nmain(_) -> "
                            "io:format(\"~b~n\", [fib(10)]).\n"
                            "fib(N) when N < 2 -> N;\nfib(N) -> fib(N - 1) + fib(N - 2).\n");
  g_auto(TestRun) run = RECORD("--calls", "script", "--", "escript", "fib.escript");
  g_assert_cmpstr(run.out, ==, "55\n");
  g_autoptr(JsonNode) functions = REPORT("functions", OUT);
  g_assert_cmpint(test_figure(test_row(functions, "name", "script:fib/1"), "calls"), ==, 177);
}

static void make_project(void) {
  g_mkdir_with_parents(test_scratch("lib"), 0700);
  g_mkdir_with_parents(test_scratch("test"), 0700);
  write_text("mix.exs", "defmodule Shop.Project do\n use Mix.Project\n def project, do: [app: :shop, "
                        "version: \"1.0.0\"]\nend\n");
  write_text(
      "lib/shop.ex",
      "defmodule Shop do\n def checkout(n) do\n  {:ok, till} = Agent.start_link(fn -> 0 end, name: "
      "Shop.Till)\n"
      "  1..n |> Enum.map(fn i -> Task.async(fn -> add(till, i) end) end) |> Enum.each(&Task.await/1)\n end\n"
      " def add(till, i), do: Agent.update(till, &(&1 + i))\nend\n");
  write_text("test/test_helper.exs", "ExUnit.start()\n");
  write_text("test/shop_test.exs",
             "defmodule ShopTest do\n use ExUnit.Case\n test \"checks out\", do: Shop.checkout(12)\nend\n");
}

/* The project is compiled within the recording. */
static void test_mix(void) {
  if (!has_program("mix"))
    return;
  make_project();
  g_auto(TestRun) run = RECORD("--calls", "app:shop", "--around", "Shop.checkout/1", "--", "mix", "test");
  assert_contains(run.out, "1 test, 0 failures");
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(JsonNode) functions = REPORT("functions", OUT);
  g_assert_cmpint(test_figure(test_row(functions, "name", "Shop.add/2"), "calls"), ==, 12);
  g_autoptr(JsonNode) tasks = REPORT("processes", OUT, "--process", "Shop.-checkout/1-fun-1-/0");
  g_assert_cmpuint(test_count(tasks), ==, 12);
  g_assert_cmpint(calls_to("Elixir.Shop.Till"), ==, 12);
}

static void test_elixir_tasks_and_exceptions(void) {
  if (!has_program("elixir") || !test_prepare_vm("system"))
    return;
  static const char script[] =
      "{:ok, task} = Task.start(Map, :fetch!, [%{}, :key]); Process.monitor(task); receive do: (_ -> :ok)\n"
      "{:ok, task} = Task.start(Enum, :fetch!, [[], 0]); Process.monitor(task); receive do: (_ -> :ok)";
  assert_ends(RECORD("--", "elixir", "-e", script), 0, "saved");
  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  g_assert_cmpstr(test_text(test_row(processes, "entry", "Map.fetch!/2"), "exit_reason"), ==,
                  "{{badkey,_},_}");
  g_assert_cmpstr(test_text(test_row(processes, "entry", "Enum.fetch!/2"), "exit_reason"), ==,
                  "{'Elixir.Enum.OutOfBoundsError',_}");
}

/* It runs in embedded mode, with no runtime_tools. */
static void test_mix_release(void) {
  if (!has_program("mix"))
    return;
  make_project();
  g_auto(TestRun) build = RUN("mix", "release");
  g_assert_cmpint(build.status, ==, 0);
  test_start_epmd();
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autoptr(GSubprocess) release = test_spawn(
      launcher, (const char *[]){"env", "RELEASE_DISTRIBUTION=name", "RELEASE_NODE=shop@127.0.0.1",
                                 ("RELEASE_COOKIE=" TEST_COOKIE),
                                 "ERL_FLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
                                 "_build/dev/rel/shop/bin/shop", "start", NULL});
  for (int attempt = 0, status = 1; status != 0; attempt++) {
    g_auto(TestRun) run = RECORD("--node", "shop@127.0.0.1", "--duration", "300ms");
    g_assert_cmpstr(attempt < 50 ? "" : run.err, ==, "");
    status = run.status;
  }
  g_subprocess_force_exit(release);
  g_autoptr(JsonNode) nodes = REPORT("nodes", OUT);
  g_assert_cmpstr(json_object_get_string_member(test_row(nodes, "node", "shop@127.0.0.1"), "recorder"), ==,
                  "nif");
  g_autoptr(JsonNode) counters = REPORT("counters", OUT);
  g_assert_nonnull(test_row(counters, "name", "Microstate: sleep"));
}

static void test_a_failed_save_keeps_the_spool(gconstpointer backend) {
  if (!test_prepare_vm("system"))
    return;
  remove(test_scratch("taken"));
  remove(test_scratch("taken.1.spool"));
  g_auto(TestRun) run =
      BEAMLINE("record", "-o", "taken", "--backend", backend, "--calls", "recorded", "--", "erl", "-noshell",
               "-pa", ".", "-eval", "file:make_dir(taken)", "-run", "recorded", "main", "calls", "3", "20");
  g_assert_cmpint(run.status, ==, 1);
  assert_contains(run.err, "kept in taken.*.spool");
  g_auto(TestRun) import = BEAMLINE("import", "taken.1.spool", "-f", "-o", OUT);
  g_assert_cmpint(calls_to("counter"), ==, 60);

  g_autoptr(GBytes) spool = test_read(test_scratch("taken.1.spool"));
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  int warned = 0;
  for (int round = 0; round < 150; round++) {
    gint32 size = (gint32)g_bytes_get_size(spool);
    g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(spool, NULL), (gsize)size);
    for (int hits = 1 << round % 6; hits > 0; hits--)
      bytes[g_rand_int_range(random, 0, size)] = (uint8_t)g_rand_int(random);
    const char *const paths[] = {
        test_write("hurt", bytes, (size_t)(round % 10 ? size : g_rand_int_range(random, 1, size))), NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(BlWorkspace) workspace =
        bl_load_import(&(BlLoadRequest){.paths = paths}, test_scratch("hurt.beamline"), &error);
    if (workspace)
      warned += bl_workspace_get_recording(workspace)->warnings->len > 0;
    else
      assert_contains(error->message, "hurt");
  }
  g_assert_cmpint(warned, >, 75);
}

static void test_wrong_usage(void) {
  static const char *const cases[][3] = {{"--duration", "soon", "is not a time"},
                                         {"--max-size", "1,000", "--max-size cannot be"},
                                         {"--with", "gcs", "there are: schedulers"},
                                         {"--calls", "a:b:c", "write app:NAME"},
                                         {"--around", "shop:checkout", "write a function"},
                                         {"--filter", "size=4", "is not a filter"},
                                         {"--filter", "kind=sent", "no kind of event"},
                                         {"--one-in", "3", "needs --calls"},
                                         {"--node", "a@b", "either nodes"},
                                         {"--address", "h:1", "go with --node"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(TestRun) run = RECORD(cases[i][0], cases[i][1], "--", "true");
    assert_contains(run.err, cases[i][2]);
    g_assert_cmpint(run.status, ==, 2);
  }
}

/* None of it may be taken for Erlang source. */
static void test_odd_text_stays_text(void) {
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) run =
      RECORD("--process", "a'\"\\}.é~p", "--calls", "'q\"}':f\\", "--mode", "TRACE", "--duration", "1,5 Min",
             "--filter", " Label != x'y ", "--", "erl", "-noshell", "-s", "init", "stop");
  assert_contains(run.err, "never had a process “a'\"\\}.é~p”");
  assert_contains(run.err, "matches “'q\"}':f\\”");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/record-commands/streams-and-exit-code", test_streams_and_exit_code);
  g_test_add_data_func("/record-commands/endings/system", "system", test_every_way_to_end);
  g_test_add_data_func("/record-commands/endings/29", "29", test_every_way_to_end);
  g_test_add_func("/record-commands/signals", test_signals_reach_the_command);
  g_test_add_func("/record-commands/further-vms", test_further_vms);
  g_test_add_func("/record-commands/old-vm", test_an_old_vm_runs_unrecorded);
  g_test_add_data_func("/record-commands/modules/27", "27", test_every_module_loads);
  g_test_add_data_func("/record-commands/modules/29", "29", test_every_module_loads);
  g_test_add_data_func("/record-commands/accepted/nif", "nif", test_an_accepted_socket_has_a_start);
  g_test_add_data_func("/record-commands/accepted/bifs", "bifs", test_an_accepted_socket_has_a_start);
  g_test_add_func("/record-commands/port-control", test_a_port_control_makes_nobody_runnable);
  g_test_add_data_func("/record-commands/ports/nif", "nif", test_arguments_of_ports_stay_out);
  g_test_add_data_func("/record-commands/ports/bifs", "bifs", test_arguments_of_ports_stay_out);
  g_test_add_func("/record-commands/lapsed-lease", test_a_lapsed_lease_is_told);
  g_test_add_func("/record-commands/escript", test_escript);
  g_test_add_func("/record-commands/mix", test_mix);
  g_test_add_func("/record-commands/elixir-tasks-and-exceptions", test_elixir_tasks_and_exceptions);
  g_test_add_func("/record-commands/mix-release", test_mix_release);
  g_test_add_data_func("/record-commands/spool/nif", "nif", test_a_failed_save_keeps_the_spool);
  g_test_add_data_func("/record-commands/spool/bifs", "bifs", test_a_failed_save_keeps_the_spool);
  g_test_add_func("/record-commands/wrong-usage", test_wrong_usage);
  g_test_add_func("/record-commands/odd-text", test_odd_text_stays_text);
  return g_test_run();
}
