/* What busy nodes keep of their throughput, and what a watch of many nodes holds. */
#include "tests/bench/measure.h"
#include "tests/support/broker.h"
#include "tests/support/container.h"

#include <signal.h>

enum { PAIRS = 9, NODES_EACH = 25 };

/* Gives the work that has been done so far. */
typedef double (*CountFunc)(gpointer data);

/* While it is recorded, or else for a while. The recorder's own start and saving fall within that. */
static double measure_rate(const char *node, CountFunc count, gpointer data) {
  double before = count(data);
  double start_ms = now_ms();
  if (node)
    assert_ends(RECORD("--node", node, "--duration", "15s"), 0, "saved");
  else
    g_usleep((gulong)4 * G_USEC_PER_SEC);
  return (count(data) - before) / (now_ms() - start_ms);
}

static void measure_throughput(const char *title, const char *node, CountFunc count, gpointer data) {
  double shares[PAIRS];
  double before = measure_rate(NULL, count, data);
  for (int pair = 0; pair < PAIRS; pair++) {
    double during = measure_rate(node, count, data);
    double after = measure_rate(NULL, count, data);
    shares[pair] = 2 * during / (before + after);
    before = after;
  }
  double share = median(shares, PAIRS);
  printf("%s, attached with defaults, against the moments before and after (%.0f to %.0f%%)\n"
         "  %6.0f%% of its throughput  target 88%% or more  %s\n",
         title, 100 * shares[0], 100 * shares[PAIRS - 1], 100 * share, judge(share >= 0.88));
}

static double count_calls(gpointer node) {
  return g_ascii_strtod(test_node_ask(node, "subject:calls()"), NULL);
}

static void measure_calls(void) {
  g_autoptr(TestNode) node = test_node_start(test_prepare_vm("system"), "-name " A);
  test_node_ask(node, "subject:flood()");
  measure_throughput("A node that only makes calls", A, count_calls, node);
}

/* The broker counts them. What the load has sent moves in steps of megabytes, as the sockets' buffers empty.
 */
static double count_messages(gpointer asker) {
  return g_ascii_strtod(test_node_ask(asker, "lists:sum([map_get(messages_received_total, One) || One <- "
                                             "maps:values(rpc:call(" BROKER
                                             ", rabbit_global_counters, overview, [])), "
                                             "is_map_key(messages_received_total, One)])"),
                        NULL);
}

static void measure_broker(void) {
  g_autoptr(TestBroker) broker = test_broker_start();
  g_assert_nonnull(broker);
  g_autoptr(GSubprocess) load = test_broker_load(broker, "hot", "600");
  g_autoptr(TestNode) asker = test_node_start(test_prepare_vm("system"), "-hidden -sname asker@localhost");
  g_usleep((gulong)3 * G_USEC_PER_SEC);
  measure_throughput("A saturated RabbitMQ", BROKER, count_messages, asker);
  g_subprocess_force_exit(load);
}

static double read_size_later_mb(GSubprocess *process) {
  g_usleep((gulong)45 * G_USEC_PER_SEC);
  g_auto(TestRun) size = RUN("ps", "-o", "rss=", "-p", g_subprocess_get_identifier(process));
  return g_ascii_strtod(size.out, NULL) * 1024 / 1e6;
}

static void measure_gateways(void) {
  g_assert_true(test_has_containers() && test_prepare_vm("system"));
  g_autoptr(GSubprocess) east = test_container_start_cluster("east", NODES_EACH);
  const char *to_east = test_container_get_gateway();
  g_autoptr(GSubprocess) west = test_container_start_cluster("west", NODES_EACH);
  g_autoptr(GSubprocess) watch =
      START("--via", to_east, "--via", test_container_get_gateway(), "--node", "east1@127.0.0.1", "--node",
            "west1@127.0.0.1", "--connected", "--last", "10s");
  double early_mb = read_size_later_mb(watch);
  double late_mb = read_size_later_mb(watch);
  g_subprocess_send_signal(watch, SIGINT);
  g_free(await_success(watch));
  g_assert_cmpfloat(query_number("SELECT count(*) FROM vms"), ==, 2 * NODES_EACH);
  printf("Watching %d nodes behind two gateways: %.0f MB after 45 s, and %.0f MB after 90 s\n"
         "  %6.2f times           target 1.1 or less   %s\n",
         2 * NODES_EACH, early_mb, late_mb, late_mb / early_mb, judge(late_mb <= 1.1 * early_mb));
  g_subprocess_force_exit(east);
  g_subprocess_force_exit(west);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/calls", measure_calls);
  g_test_add_func("/broker", measure_broker);
  g_test_add_func("/gateways", measure_gateways);
  return g_test_run() || !all_met;
}
