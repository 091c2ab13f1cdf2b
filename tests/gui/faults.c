/* The window is closed, or its file is damaged, in the middle of its work. */
#include "tests/gui/driver.h"
#include "tests/support/vm.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static bool record_workspace(void) {
  if (!test_prepare_vm("system"))
    return false;
  assert_ends(BEAMLINE("record", "-o", "big.beamline", "--calls", "recorded", "--", "erl", "-noshell", "-pa",
                       ".", "-run", "recorded", "main", "calls", "200", "200"),
              0, "saved");
  return true;
}

static void test_closing_on_every_page(void) {
  g_autoptr(Gui) gui = record_workspace() ? gui_start("big.beamline") : NULL;
  for (const char *const *page = gui_pages; gui && *page; page++) {
    gui_activate(gui, "select-all", NULL);
    gui_activate(gui, "page", g_variant_new_string(*page));
    gui_activate(gui, "zoom-in", NULL);
    gui_activate(gui, "close", NULL);
    gui_await_state(gui, "page", "''");
    gui_activate(gui, "open-paths",
                 g_variant_new_bytestring_array((const char *[]){test_scratch("big.beamline")}, 1));
    gui_await_state(gui, "page", "'overview'");
  }
}

static void test_quitting_keeps_a_bookmark_and_leaves_no_import(void) {
  Gui *gui = record_workspace() ? gui_start("big.beamline") : NULL;
  if (!gui)
    return;
  gui_do(gui, "key ctrl+b");
  gui_focus(gui, "Add Bookmark");
  gui_do(gui, "type Last");
  /* A pipe that stays silent is an import that never ends. */
  g_assert_cmpint(mkfifo(test_scratch("pipe"), 0600), ==, 0);
  int writer = g_open(test_scratch("pipe"), O_RDWR | O_CLOEXEC, 0);
  gui_activate(gui, "open-paths", g_variant_new_bytestring_array((const char *[]){test_scratch("pipe")}, 1));
  gui_do(gui, "key Return");
  gui_focus(gui, "Beamline$");
  gui_stop(gui);
  close(writer);
  g_autoptr(JsonNode) kept = REPORT("bookmarks", "big.beamline");
  g_assert_cmpstr(test_text(test_nth(kept, 0), "note"), ==, "Last");
  g_auto(TestRun) left = RUN("find", test_home(""), "-name", "*.partial");
  g_assert_cmpstr(left.out, ==, "");
}

static void test_its_file_is_cut_short(void) {
  g_autoptr(Gui) gui = record_workspace() ? gui_start("big.beamline") : NULL;
  if (!gui)
    return;
  g_assert_cmpint(truncate(test_scratch("big.beamline"), 50000), ==, 0);
  for (const char *const *page = gui_pages; *page; page++) {
    gui_activate(gui, "page", g_variant_new_string(*page));
    gui_activate(gui, "zoom-in", NULL);
    gui_await_state(gui, "busy", "false");
  }
  gui_activate(gui, "open-sample", g_variant_new_string("leak.beamline"));
  gui_focus(gui, "^shop@localhost");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/faults/closing", test_closing_on_every_page);
  g_test_add_func("/faults/quitting", test_quitting_keeps_a_bookmark_and_leaves_no_import);
  g_test_add_func("/faults/cut-short", test_its_file_is_cut_short);
  return g_test_run();
}
