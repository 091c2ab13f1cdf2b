/* Records with a tracer NIF that is built with ASan, in VMs that have its runtime.
 * usage: cli_checked_tracer LIBRARY RUNTIME */
#include "tests/support/recording.h"

#include <sys/utsname.h>

static char *overlay;
static char *preload;

static void test_nothing_is_found(gconstpointer release) {
  static const char *const cases[][2] = {
      {"--with sequences", "recorded main charts"},
      {"--exact-sizes", "recorded main terms"},
      {"", "recorded main reasons"},
      {"--calls recorded --one-in 2", "recorded main workers 50"},
      {"", "recorded main dirty"},
      {"--around recorded:phase/1", "recorded main phases"},
      {"", "hazards main long_events"},
      {"", "hazards main funs"},
      {"--with runnable", "hazards main churn"},
      {"", "hazards main odd_binary"},
  };
  const char *erl = test_prepare_module(release, "hazards");
  for (size_t i = 0; erl && i < G_N_ELEMENTS(cases); i++) {
    g_test_message("%s %s", cases[i][0], cases[i][1]);
    g_autofree char *command =
        g_strdup_printf("exec \"$0\" record -f -o " OUT
                        " %s -- env \"$1\" ASAN_OPTIONS=detect_leaks=0:use_sigaltstack=0:exitcode=99 "
                        "\"$2\" -noshell +S 2:2 -pa . -run %s",
                        cases[i][0], cases[i][1]);
    assert_ends(RUN("env", overlay, "sh", "-c", command, test_beamline(), preload, erl), 0,
                "resource overlay");
    g_assert_cmpfloat(query_number("SELECT count(*) FROM vms WHERE recorder = 'nif'"), ==, 1);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_assert_cmpint(argc, ==, 3);
  g_autofree char *library = g_canonicalize_filename(argv[1], NULL);
  struct utsname system;
  g_assert_cmpint(uname(&system), ==, 0);
  overlay = g_strdup_printf("G_RESOURCE_OVERLAYS=/org/beamline/Beamline/agent/library_%s.so=%s",
                            system.machine, library);
  preload = g_strconcat("LD_PRELOAD=", argv[2], NULL);
  add_on_releases("/checked-tracer", (const char *[]){"system", "29", NULL}, test_nothing_is_found);
  return g_test_run();
}
