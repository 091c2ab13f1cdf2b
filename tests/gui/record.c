/* The Record dialog, on a real node. */
#include "tests/gui/driver.h"
#include "tests/support/container.h"

#include <glib/gstdio.h>

static void name_output(Gui *gui, const char *name) {
  gui_click(gui, "output", NULL);
  gui_do(gui, "sleep 0.2 key ctrl+a type %s", name);
}

static void test_a_local_node_is_found_recorded_and_shown(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) node = test_node_start("erl", "-sname shop@localhost");
  g_autoptr(Gui) gui = gui_start(test_fixture("bottleneck_otp25.trc.xz"));
  if (!gui)
    return;
  gui_go_to(gui, "table");
  gui_do(gui, "key ctrl+r");
  gui_focus(gui, "^Record$");
  name_output(gui, "made.beamline");
  gui_do(gui, "key Return");
  test_node_await(node, "subject:is_traced()", "true");
  test_node_ask(node, "timer:sleep(300)");
  gui_focus(gui, "^Recording$");
  gui_do(gui, "key alt+s");
  gui_focus(gui, "^shop@localhost – Beamline$");
  gui_await_state(gui, "page", "'overview'");
  g_assert_cmpstr(test_node_ask(node, "subject:dirt()"), ==, "[]");
  g_autoptr(JsonNode) processes = REPORT("processes", "made.beamline");
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), >, 0);
}

static void test_a_gateway_is_used_and_remembered(void) {
  if (!test_has_containers() || !test_prepare_vm("system"))
    return;
  g_autoptr(GSubprocess) container = test_container_start_cluster("shop", 1);
  g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s \"$@\"\n", test_container_get_gateway());
  g_assert_cmpint(g_chmod(test_write("enter", script, strlen(script)), 0700), ==, 0);
  g_autoptr(Gui) gui = gui_start(test_fixture("bottleneck_otp25.trc.xz"));
  if (!gui)
    return;
  gui_go_to(gui, "table");
  gui_do(gui, "key ctrl+r");
  gui_focus(gui, "^Record$");
  gui_click(gui, "Via, *", NULL);
  gui_do(gui, "sleep 0.2 type ./enter");
  name_output(gui, OUT);
  gui_do(gui, "key Return");
  g_autoptr(GBytes) spool = gui_await_file(test_scratch(OUT ".1.spool"));
  gui_focus(gui, "^Recording$");
  gui_do(gui, "sleep 1 key alt+s");
  gui_focus(gui, "^shop1@127.0.0.1 – Beamline$");
  gui_do(gui, "key ctrl+r");
  gui_focus(gui, "^Record$");
  gui_locate(gui, "Earlier targets");
  gui_do(gui, "key Escape");
  gui_focus(gui, "– Beamline$");
  g_subprocess_force_exit(container);
}

static void test_quitting_saves_a_command(void) {
  g_autoptr(Gui) gui = test_prepare_vm("system") ? gui_start(test_fixture("bottleneck_otp25.trc.xz")) : NULL;
  if (!gui)
    return;
  static const char script[] = "exec erl -noinput -kernel logger_level error -pa . -s recorded serve -eval "
                               "'timer:sleep(100), file:write_file(up, <<1>>)'";
  test_write("serve.sh", script, strlen(script));
  gui_do(gui, "key ctrl+r");
  gui_focus(gui, "^Record$");
  gui_do(gui, "type sh");
  gui_do(gui, "key space type serve.sh");
  name_output(gui, "command.beamline");
  gui_do(gui, "key Return");
  g_autoptr(GBytes) up = gui_await_file(test_scratch("up"));
  gui_focus(gui, "– Beamline$");
  g_clear_pointer(&gui, gui_stop);
  g_autoptr(JsonNode) processes = REPORT("processes", "command.beamline");
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), >, 0);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/record/local-node", test_a_local_node_is_found_recorded_and_shown);
  g_test_add_func("/record/gateway", test_a_gateway_is_used_and_remembered);
  g_test_add_func("/record/quitting-saves", test_quitting_saves_a_command);
  return g_test_run();
}
