#include "tests/support/service.h"

#define SECRET "hunter2"

/* Each release can load what the system's compiled, but not the other way round. */
TestService *test_service_start(const char *release) {
  g_autofree char *wrk = g_find_program_in_path("wrk");
  if (!wrk) {
    g_test_skip("wrk is not installed");
    return NULL;
  }
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return NULL;
  test_compile(test_prepare_module("system", "service"), "telemetry");
  TestService *service = g_new(TestService, 1);
  service->web = test_node_start(erl, "-name " A);
  service->ledger = test_node_start("erl", "-name " B);
  test_node_ask(service->ledger, "service:start_ledger()");
  g_assert_cmpstr(test_node_ask(service->web, "net_adm:ping('" B "')"), ==, "pong");
  service->port = test_node_ask(service->web, "service:start('" B "')");
  return service;
}

void test_service_stop(TestService *service) {
  test_node_stop(service->web);
  test_node_stop(service->ledger);
  g_free(service);
}

void test_service_load(const TestService *service, const char *route, int connections) {
  g_autofree char *url = g_strdup_printf("http://127.0.0.1:%s/%s/" SECRET, service->port, route);
  g_autofree char *count = g_strdup_printf("-c%d", connections);
  assert_ends(RUN("wrk", "-t1", "-d1", count, url), 0, "");
}

void assert_no_secret(void) {
  g_autoptr(GBytes) workspace = test_read(test_scratch(OUT));
  g_assert_null(
      memmem(g_bytes_get_data(workspace, NULL), g_bytes_get_size(workspace), SECRET, strlen(SECRET)));
}
