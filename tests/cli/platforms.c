/* What is sent to a node has to load there, whatever its release, C library or processor. */
#include "tests/support/recording.h"

#include <stdio.h>
#include <sys/utsname.h>

/* No Erlang that is built with musl is at hand. Its loader has to find everything but the VM's own functions.
 */
static void test_musl(void) {
  struct utsname system;
  g_assert_cmpint(uname(&system), ==, 0);
  g_autofree char *loader = g_strdup_printf("/lib/ld-musl-%s.so.1", system.machine);
  g_autofree char *folder = g_path_get_dirname(test_beamline());
  g_autofree char *library = g_strdup_printf("%s/../core/record/library_%s.so", folder, system.machine);
  if (!g_file_test(loader, G_FILE_TEST_EXISTS)) {
    g_test_skip("musl is not installed");
    return;
  }
  g_auto(TestRun) run = RUN(loader, "--preload", "libc.so", "--list", library);
  assert_contains(run.err, ": enif_monotonic_time: symbol not found");
  g_auto(GStrv) complaints = g_strsplit(g_strchomp(run.err), "\n", -1);
  for (char **complaint = complaints; *complaint; complaint++)
    assert_contains(*complaint, ": enif_");
}

/* A release can refuse an instruction that an older compiler makes, in a module that few recordings use. */
static void test_every_module_loads(gconstpointer release) {
  static const char load_all[] =
      "Files = filelib:wildcard(\"beamline_*.beam\", filename:dirname(code:which(beamline_guard))),"
      "Modules = [list_to_atom(filename:rootname(File)) || File <- Files],"
      "io:write({length(Modules) > 40, element(1, code:prepare_loading(Modules))}), halt().";
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autofree char *folder = g_path_get_dirname(test_beamline());
  g_autofree char *modules = g_strconcat(folder, "/../core/record", NULL);
  g_auto(TestRun) run = RUN(erl, "-noshell", "-pa", modules, "-eval", load_all);
  g_assert_cmpstr(run.out, ==, "{true,ok}");
}

static void test_arm64(void) {
  const char *erl = g_getenv("BEAMLINE_ARM_ERL");
  if (!erl)
    g_test_skip("Erlang for arm64 is for ./dev test --all, on x86-64");
  if (!erl || !test_prepare_vm("system"))
    return;
  /* QEMU does not see code change through a second mapping, and with +JPperf the JIT has only one. */
  g_autoptr(TestNode) node = test_node_start(erl, "+JPperf map -name " A);
  g_autofree char *map = g_strdup_printf("/tmp/perf-%s.map", g_subprocess_get_identifier(node->process));
  remove(map);
  assert_contains(test_node_ask(node, "erlang:system_info(system_architecture)"), "aarch64");
  assert_ends(RECORD("--node", A, "--duration", "2s"), 0, "saved");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM vms WHERE recorder = 'nif'"), ==, 1);
  g_autoptr(JsonNode) latency = REPORT("latency", OUT, "--process", "counter");
  g_assert_cmpint(test_sum(latency, "count"), >, 0);
  await_clean(node);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/platforms/musl", test_musl);
  add_on_releases("/platforms/modules", (const char *[]){"system", "27", "29", NULL},
                  test_every_module_loads);
  g_test_add_func("/platforms/arm64", test_arm64);
  return g_test_run();
}
