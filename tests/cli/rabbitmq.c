/* A default recording of a real broker names the queue at fault, and finds nothing in a healthy one. */
#include "tests/support/broker.h"
#include "tests/support/recording.h"

static JsonNode *record_findings(const TestBroker *broker, const char *kind) {
  g_autoptr(GSubprocess) load = kind ? test_broker_load(broker, kind, "6") : NULL;
  assert_ends(RECORD("--node", BROKER, "--duration", "4s"), 0, "saved");
  g_assert_true(!load || g_subprocess_wait_check(load, NULL, NULL));
  return REPORT("findings", OUT);
}

static void assert_names(JsonNode *findings, const char *queue) {
  g_assert_cmpuint(test_count(findings), >, 0);
  g_assert_cmpstr(test_text(test_nth(findings, 0), "severity"), !=, "info");
  g_assert_cmpstr(test_text(test_nth(findings, 0), "subject"), ==, queue);
}

static void test_queues(void) {
  g_autoptr(TestBroker) broker = test_has_two_free_cores() ? test_broker_start() : NULL;
  if (!broker)
    return;
  for (int is_loaded = 0; is_loaded <= 1; is_loaded++) {
    g_autoptr(JsonNode) quiet = record_findings(broker, is_loaded ? "healthy" : NULL);
    g_autofree char *alarms = dup_serious_kinds(quiet);
    g_assert_cmpstr(alarms, ==, "");
  }
  g_autoptr(JsonNode) unread = record_findings(broker, "unread");
  assert_names(unread, "queue forgotten");
  g_assert_cmpstr(test_text(test_nth(unread, 0), "kind"), ==, "memory_growth");
  g_autoptr(JsonNode) hot = record_findings(broker, "hot");
  assert_names(hot, "queue orders");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/rabbitmq/queues", test_queues);
  return g_test_run();
}
