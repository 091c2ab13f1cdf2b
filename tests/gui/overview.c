/* From the first page to the function at fault, by pointer and by keyboard, and the rest of the frame. */
#include "tests/gui/driver.h"

#include <glib/gstdio.h>

/* The window finds the shop's source in its own folder, and its editor notes what it is asked to open. */
static Gui *open_sample(const char *name) {
  static const char editor[] = "#!/bin/sh\necho \"$@\" >edited.part && mv edited.part edited\n";
  g_autoptr(GBytes) source = test_read(test_source("tests/erlang/storefront.erl"));
  test_write("storefront.erl", g_bytes_get_data(source, NULL), g_bytes_get_size(source));
  const char *program = test_write("an editor", editor, strlen(editor));
  g_assert_cmpint(g_chmod(program, 0700), ==, 0);
  g_autofree char *command = g_shell_quote(program);
  g_setenv("VISUAL", command, TRUE);
  g_autofree char *path = g_strdup_printf("data/samples/%s.beamline", name);
  Gui *gui = gui_start(test_source(path));
  if (gui) {
    gui_await_state(gui, "page", "'overview'");
    gui_locate(gui, "finding 0");
  }
  return gui;
}

static void assert_editor_is_at(const char *head) {
  g_autoptr(GBytes) edited = gui_await_file(test_scratch("edited"));
  g_autofree char *words = g_strndup(g_bytes_get_data(edited, NULL), g_bytes_get_size(edited));
  g_autofree char *pattern = g_strconcat("^", head, NULL);
  g_auto(TestRun) found = RUN("grep", "-n", "-m1", pattern, "storefront.erl");
  g_autofree char *expected =
      g_strdup_printf("+%.*s %s\n", (int)strcspn(found.out, ":"), found.out, test_scratch("storefront.erl"));
  g_assert_cmpstr(words, ==, expected);
}

static void test_hot_function(gconstpointer by_keyboard) {
  g_autoptr(Gui) gui = open_sample("hot-function");
  if (!gui)
    return;
  if (by_keyboard)
    gui_do(gui, "key Return");
  else
    gui_click(gui, "finding 0", NULL);
  gui_await_state(gui, "page", "'flame'");
  gui_await_state(gui, "inspected", "'storefront:find_product/1'");
  if (by_keyboard)
    gui_do(gui, "key ctrl+shift+e");
  else
    gui_click(gui, "Open in Editor", NULL);
  assert_editor_is_at("find_product(");
}

static void test_leak(gconstpointer by_keyboard) {
  g_autoptr(Gui) gui = open_sample("leak");
  if (!gui)
    return;
  if (by_keyboard)
    gui_do(gui, "key Return");
  else
    gui_click(gui, "finding 0", NULL);
  gui_await_state(gui, "page", "'memory'");
  gui_locate(gui, "audit_log");
  if (by_keyboard) {
    gui_do(gui, "key ctrl+shift+e");
  } else {
    gui_click(gui, "Open in Editor", NULL);
  }
  assert_editor_is_at("init(");
}

static void test_slow_route(gconstpointer by_keyboard) {
  g_autoptr(Gui) gui = open_sample("slow-route");
  if (!gui)
    return;
  if (by_keyboard)
    gui_do(gui, "key Return");
  else
    gui_click(gui, "finding 0", NULL);
  gui_await_state(gui, "page", "'requests'");
  GuiRect slowest = gui_locate(gui, "request 0");
  if (by_keyboard)
    gui_do(gui, "key Return");
  else
    gui_click_at(gui, slowest, NULL);
  gui_await_state(gui, "page", "'waterfall'");
  GuiRect sentence = gui_locate(gui, "function storefront:refresh_prices/0");
  if (by_keyboard)
    gui_do(gui, "key Return");
  else
    gui_click_at(gui, sentence, NULL);
  gui_await_state(gui, "inspected", "'storefront:refresh_prices/0'");
}

static void test_rows_lead_on_and_graphs_zoom(void) {
  g_autoptr(Gui) gui = open_sample("slow-route");
  if (!gui)
    return;
  gui_click(gui, "link *", NULL);
  gui_await_state(gui, "page", "'timeline'");
  gui_locate(gui, "price_cache");
  gui_do_until(gui, "key ctrl+1", "page", "'overview'");
  BlSpan whole = gui_await_other_range(gui, (BlSpan){0});
  GuiRect axis = gui_locate(gui, "axis overview");
  gui_drag(gui, 1, gui_point_in(axis, 0.25, 130), gui_point_in(axis, 0.75, 130));
  BlSpan range = gui_await_other_range(gui, whole);
  g_assert_cmpfloat_with_epsilon((double)range.from_ns / (double)whole.to_ns, 0.25, 0.02);
  g_assert_cmpfloat_with_epsilon((double)range.to_ns / (double)whole.to_ns, 0.75, 0.02);
  gui_click(gui, "function *", NULL);
  gui_await_state(gui, "page", "'flame'");
}

static void go_to(Gui *gui, const char *text, const char *page) {
  gui_do(gui, "key ctrl+k");
  gui_focus(gui, "^Go To$");
  gui_do(gui, "type '%s'", text);
  gui_do(gui, "key Return");
  gui_await_state(gui, "page", page);
  gui_focus(gui, "Beamline$");
}

static void test_anything_is_found(void) {
  g_autoptr(Gui) gui = open_sample("slow-route");
  if (!gui)
    return;
  go_to(gui, "refresh_pr", "'flame'");
  gui_await_state(gui, "inspected", "'storefront:refresh_prices/0'");
  go_to(gui, "audit_log", "'timeline'");
  gui_locate(gui, "audit_log");
  go_to(gui, "post /orders", "'requests'");
  go_to(gui, "sql", "'sql'");
  go_to(gui, "sessions", "'memory'");
  BlSpan whole = gui_await_other_range(gui, (BlSpan){0});
  go_to(gui, "zoom in", "'memory'");
  g_assert_cmpint(gui_await_other_range(gui, whole).from_ns, >, 0);
}

static void test_menu_of_a_process(void) {
  g_autoptr(Gui) gui = open_sample("slow-route");
  if (!gui)
    return;
  GuiRect row = gui_locate(gui, "link *");
  gui_do(gui, "mousemove %d %d sleep 0.1 click 3", row.x + 20, row.y + 5);
  gui_locate(gui, "Show Its Messages");
  gui_do(gui, "key m");
  gui_await_state(gui, "page", "'sequence'");
  gui_await_state(gui, "selection", "['<0.*>']");
}

/* No page makes the window wider or higher, either. */
static void test_every_page_of_a_sample_has_data(void) {
  g_autoptr(Gui) gui = open_sample("slow-route");
  if (!gui)
    return;
  GuiRect button = gui_locate(gui, "Export");
  GuiRect hint = gui_locate(gui, "hint");
  for (const char *const *page = gui_pages; *page; page++) {
    gui_activate(gui, "page", g_variant_new_string(*page));
    gui_await_state(gui, "busy", "false");
    g_assert_cmpint(gui_locate(gui, "Export").x, ==, button.x);
    g_assert_cmpint(gui_locate(gui, "hint").y, ==, hint.y);
    /* The samples are of a stock VM, which counts no locks. */
    if (g_str_equal(*page, "locks")) {
      gui_locate(gui, "Locks: No Data");
      continue;
    }
    gui_activate(gui, "locate", g_variant_new_string("*No Data"));
    gui_await_state(gui, "locate", "[]");
  }
}

static void test_a_page_without_data_offers_to_record_it(void) {
  g_autoptr(Gui) gui = gui_start_on(test_fixture("ring_monotonic_otp25.trc.xz"), "activities");
  if (!gui)
    return;
  gui_locate(gui, "Activities: No Data");
  gui_click(gui, "Record It…", NULL);
  gui_focus(gui, "^Record$");
  gui_locate(gui, "*app:shop*");
  gui_do(gui, "key Escape");
  gui_focus(gui, "Beamline$");
}

static void test_an_unknown_page_is_refused(void) {
  assert_ends(BEAMLINE("--page", "timelines"), 2, "The pages are overview, findings, timeline");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_data_func("/overview/hot-function/pointer", NULL, test_hot_function);
  g_test_add_data_func("/overview/hot-function/keyboard", "", test_hot_function);
  g_test_add_data_func("/overview/leak/pointer", NULL, test_leak);
  g_test_add_data_func("/overview/leak/keyboard", "", test_leak);
  g_test_add_data_func("/overview/slow-route/pointer", NULL, test_slow_route);
  g_test_add_data_func("/overview/slow-route/keyboard", "", test_slow_route);
  g_test_add_func("/overview/rows-lead-on-and-graphs-zoom", test_rows_lead_on_and_graphs_zoom);
  g_test_add_func("/overview/anything-is-found", test_anything_is_found);
  g_test_add_func("/overview/menu-of-a-process", test_menu_of_a_process);
  g_test_add_func("/overview/every-page-of-a-sample-has-data", test_every_page_of_a_sample_has_data);
  g_test_add_func("/overview/a-page-without-data", test_a_page_without_data_offers_to_record_it);
  g_test_add_func("/overview/an-unknown-page", test_an_unknown_page_is_refused);
  return g_test_run();
}
