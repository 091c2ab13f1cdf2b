/* From a slow route to one request, and on to the timeline. */
#include "tests/gui/driver.h"
#include "tests/support/service.h"

#include <signal.h>

static void test_finding_leads_to_a_request(void) {
  g_autoptr(TestService) service = test_service_start("system");
  if (!service || !test_has_two_free_cores())
    return;
  g_autoptr(GSubprocess) recorder = START("--node", A, "--budget", "off");
  await_tracing(service->web);
  test_service_load(service, "cache", 8);
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
  g_autoptr(Gui) gui = gui_start(test_scratch(OUT));
  if (!gui)
    return;
  gui_go_to(gui, "findings");
  gui_click_until(gui, "Slow tail", "page", "'requests'");
  GuiRect axis = gui_locate(gui, "axis requests");
  GuiRect slowest = gui_locate(gui, "request 0");
  gui_drag(gui, 1, (GuiRect){axis.x + axis.width / 3, slowest.y, 0, 0},
           (GuiRect){axis.x + axis.width - 9, slowest.y + 40, 0, 0});
  gui_locate(gui, "Choose the*Slowest 1%");
  gui_click_until(gui, "request 0", "page", "'waterfall'");
  gui_click_until(gui, "Show on*Timeline", "page", "'timeline'");
  gui_activate(gui, "page", g_variant_new_string("requests"));
  gui_click_until(gui, "Where this route’s requests spent their time", "page", "'flame'");
}

static void test_a_watch_shows_requests(void) {
  g_autoptr(TestService) service = test_service_start("system");
  g_autoptr(Gui) gui = service ? gui_start_with((const char *[]){"live", "--node", A, NULL}) : NULL;
  if (!gui)
    return;
  gui_await_state(gui, "live-shown", "'newest'");
  gui_activate(gui, "page", g_variant_new_string("requests"));
  test_service_load(service, "pool", 2);
  gui_locate(gui, "request 0");
  gui_await_state(gui, "live-shown", "'newest'");
}

static void test_a_change_is_tried(void) {
  g_autoptr(Gui) gui = gui_start_on(test_source("data/samples/slow-route.beamline"), "what-if");
  if (!gui)
    return;
  gui_click(gui, "route 0", NULL);
  gui_click(gui, "How many each node would have*", NULL);
  gui_do(gui, "type 12");
  gui_do(gui, "key Return");
  gui_await_state(gui, "busy", "false");
  gui_click(gui, "A factor for the rate*", NULL);
  gui_do(gui, "type lots");
  gui_do(gui, "key Return");
  gui_locate(gui, "--load takes*");
  gui_click(gui, "Reset", NULL);
  gui_locate(gui, "A factor for the rate*");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/requests/finding-leads-to-a-request", test_finding_leads_to_a_request);
  g_test_add_func("/requests/watch", test_a_watch_shows_requests);
  g_test_add_func("/requests/what-if", test_a_change_is_tried);
  return g_test_run();
}
