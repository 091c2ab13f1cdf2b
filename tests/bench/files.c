/* A large crash dump against crashdump_viewer, and a migration of OTP against compiling what it changed. */
#include "tests/bench/measure.h"

#include <glib/gstdio.h>

void measure_crash_dump(const char *program) {
  const char *hoard =
      "Hold = fun(N) -> proc_lib:spawn(fun() -> put(list, lists:seq(1, N)), timer:sleep(infinity) end) end,"
      "[Hold(N) || N <- lists:duplicate(20000, 200) ++ lists:duplicate(26, 5000000)],"
      "timer:sleep(30000), erlang:halt(\"full\").";
  g_spawn_sync(NULL, (char *[]){"erl", "-noshell", "-eval", (char *)hoard, NULL}, NULL,
               G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL, NULL);
  GStatBuf status = {0};
  g_stat("erl_crash.dump", &status);
  g_assert_cmpfloat((double)status.st_size, >, 4.5e9);
  g_free(dup_output("sync erl_crash.dump"));
  Cost ours =
      run_once((const char *[]){program, "import", "--force", "erl_crash.dump", "-o", "dump.beamline", NULL});
  const char *view =
      "crashdump_viewer:start_link(), ok = crashdump_viewer:read_file(\"erl_crash.dump\"),"
      "{ok, _, _} = crashdump_viewer:general_info(), {ok, _, _} = crashdump_viewer:processes(), halt().";
  Cost viewer = run_once(
      (const char *[]){"erl", "-noshell", "-pa", g_getenv("BEAMLINE_OBSERVER"), "-eval", view, NULL});
  printf("A crash dump of %.1f GB: %.1f s and %.0f MB; crashdump_viewer %.1f s and %.0f MB\n"
         "  %6.2f times          target under 1      %s\n",
         (double)status.st_size / 1e9, ours.wall_ms / 1000, ours.peak_mb, viewer.wall_ms / 1000,
         viewer.peak_mb, ours.wall_ms / viewer.wall_ms, judge(ours.wall_ms < viewer.wall_ms));
  g_unlink("erl_crash.dump");
}

void measure_migration(const char *program) {
  g_free(dup_output("cp -rL /usr/lib/erlang/lib otp"));
  Cost migration =
      run_once((const char *[]){program, "migrate", "--adapter", "dict_to_maps", "--write", "otp", NULL});
  Cost compiling = run_once((const char *[]){"erl", "-noshell", "-run", "migration", "compare",
                                             "/usr/lib/erlang/lib", "otp", NULL});
  printf("Migrating OTP's sources from dict to maps: %.1f s; compiling the files that changed %.1f s\n"
         "  %6.2f times          target under 1      %s\n",
         migration.wall_ms / 1000, compiling.wall_ms / 1000, migration.wall_ms / compiling.wall_ms,
         judge(migration.wall_ms < compiling.wall_ms));
}
