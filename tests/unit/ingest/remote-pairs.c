/* Clock offsets, and pairing across nodes. */
#include "tests/support/cluster.h"

#include "core/features/cluster/streams.h"
#include "core/features/messages/streams.h"
#include "core/store/tracks/tracks.h"
#include "tests/support/support.h"

#define US(count) ((int64_t)(count)*1000)

static TestCluster *new_cluster(uint32_t nodes, const int64_t *skews_ns) {
  return test_cluster_new(test_scratch("cluster.beamline"), nodes, skews_ns);
}

static GArray *dup_messages(const TestRecording *test, uint32_t node) {
  return bl_track_dup_rows(test->reader,
                           bl_actor_track(&test->actor_list->actors[node + 1], &bl_messages_stream),
                           BL_SPAN_ALL, G_MAXUINT);
}

static void check_none_arrives_early(const TestRecording *test, uint32_t node) {
  g_autoptr(GArray) rows =
      bl_track_dup_rows(test->reader, bl_node_track(&bl_traffic_stream, node), BL_SPAN_ALL, G_MAXUINT);
  for (guint i = 0; i < rows->len; i++) {
    const BlRow *row = &g_array_index(rows, BlRow, i);
    int64_t shift_ns = bl_recording_node(test->recording, (uint32_t)row->values[BL_TRANSFER_TO])->shift_ns;
    g_assert_cmpint((int64_t)row->values[BL_TRANSFER_RECEIVED] - 1 + shift_ns, >=, row->span.to_ns);
  }
}

/* Each node talks with one earlier node only, so most are known through a chain. */
static void test_random_clocks_are_aligned_within_their_errors(void) {
  enum { NODES = 7, CALLS = 20 };
  for (guint32 seed = 1; seed <= 20; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int64_t skews_ns[NODES];
    for (int node = 0; node < NODES; node++)
      skews_ns[node] = g_rand_boolean(random) ? 0 : (int64_t)g_rand_double_range(random, -1e15, 1e15);
    TestCluster *cluster = new_cluster(NODES, skews_ns);
    for (uint32_t node = 1; node < NODES; node++) {
      uint32_t peer = (uint32_t)g_rand_int_range(random, 0, (int)node);
      for (int i = 0; i < 2 * CALLS; i++)
        test_cluster_send(cluster, i % 2 ? node : peer, i % 2 ? peer : node,
                          (BlSpan){US(1000 * i), US(1000 * i + g_rand_int_range(random, 20, 100))},
                          node * 1000 + (uint32_t)i);
    }
    g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
    g_assert_cmpint(test.recording->paired_messages, ==, (int64_t)(NODES - 1) * 2 * CALLS);
    g_assert_cmpint(test.recording->unpaired_sends + test.recording->unpaired_receives, ==, 0);
    uint32_t reference = 0;
    while (bl_recording_node(test.recording, reference)->fit != BL_FIT_REFERENCE)
      g_assert_cmpuint(++reference, <, NODES);
    for (uint32_t id = 0; id < NODES; id++) {
      const BlNode *node = bl_recording_node(test.recording, id);
      g_assert_cmpint(ABS(node->clock_offset_ns + skews_ns[id] - skews_ns[reference]), <=, node->error_ns);
      g_assert_cmpint(node->error_ns, <=, US(200 * NODES));
      check_none_arrives_early(&test, id);
    }
  }
}

static void test_the_one_wrong_clock_moves(void) {
  TestCluster *cluster = new_cluster(5, (const int64_t[]){3 * BL_SECOND_NS, 0, 0, 0, -BL_SECOND_NS});
  for (uint32_t node = 0; node < 2; node++) {
    test_cluster_send(cluster, node, node + 1, (BlSpan){US(10), US(30)}, node);
    test_cluster_send(cluster, node + 1, node, (BlSpan){US(40), US(60)}, node + 10);
  }
  test_cluster_send(cluster, 1, 4, (BlSpan){US(70), US(90)}, 20);
  g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
  const int64_t offsets_ns[] = {-3 * BL_SECOND_NS, 0, 0, 0, BL_SECOND_NS - US(20)};
  const BlFit fits[] = {BL_FIT_BOTH_WAYS, BL_FIT_REFERENCE, BL_FIT_BOTH_WAYS, BL_FIT_NONE, BL_FIT_ONE_WAY};
  for (uint32_t id = 0; id < 5; id++) {
    g_assert_cmpint(bl_recording_node(test.recording, id)->clock_offset_ns, ==, offsets_ns[id]);
    g_assert_cmpint(bl_recording_node(test.recording, id)->fit, ==, fits[id]);
  }
}

/* Alike messages from two nodes, and one whose send was missed, say nothing of the clocks and still pair. */
static void test_alike_messages_pair_by_aligned_time(void) {
  TestCluster *cluster = new_cluster(3, (const int64_t[]){0, 0, -5 * BL_SECOND_NS});
  for (uint32_t node = 1; node < 3; node++) {
    test_cluster_send(cluster, node, 0, (BlSpan){US(10 * node), US(10 * node + 5)}, node);
    test_cluster_send(cluster, 0, node, (BlSpan){US(40), US(45)}, node + 10);
  }
  test_cluster_send(cluster, 1, 0, (BlSpan){BL_UNKNOWN, US(100)}, 99);
  test_cluster_send(cluster, 1, 0, (BlSpan){US(200), US(207)}, 99);
  test_cluster_send(cluster, 2, 0, (BlSpan){US(300), US(309)}, 99);
  g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
  g_autoptr(GArray) rows = dup_messages(&test, 0);
  const uint64_t expected[][2] = {{0, 0}, {2, US(7) + 1}, {3, US(9) + 1}};
  for (guint i = 0; i < 3; i++) {
    g_assert_cmpuint(g_array_index(rows, BlRow, rows->len - 3 + i).values[BL_MESSAGES_PEER], ==,
                     expected[i][0]);
    g_assert_cmpuint(g_array_index(rows, BlRow, rows->len - 3 + i).values[BL_MESSAGES_DELAY], ==,
                     expected[i][1]);
  }
  g_assert_cmpint(test.recording->unpaired_receives, ==, 1);
}

/* The receiver is traced from later on, so the first heartbeats arrive unseen. */
static void test_sends_before_the_receivers_trace(void) {
  TestCluster *cluster = new_cluster(2, (const int64_t[]){0, US(10500)});
  for (int64_t beat = 1; beat <= 20; beat++)
    test_cluster_send(cluster, 0, 1,
                      (BlSpan){US(1000 * beat), beat > 10 ? US(1000 * beat + 30 - 10500) : BL_UNKNOWN}, 7);
  g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
  g_autoptr(GArray) rows = dup_messages(&test, 1);
  g_assert_cmpuint(rows->len, ==, 10);
  for (guint i = 0; i < rows->len; i++)
    g_assert_cmpuint(g_array_index(rows, BlRow, i).values[BL_MESSAGES_DELAY], ==, US(30) + 1);
}

static void test_drift_is_reported(void) {
  TestCluster *cluster = new_cluster(2, NULL);
  test_cluster_send(cluster, 0, 1, (BlSpan){US(1000), US(500)}, 1);
  test_cluster_send(cluster, 1, 0, (BlSpan){US(9000), US(9100)}, 2);
  g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
  assert_contains(test_warning(test.recording, "clock_drift"), "256 µs");
  g_assert_cmpint(test.recording->paired_messages, ==, 2);
}

/* The second clock gains 300 µs a second, and the third, which talks only with the second, loses 100. */
static void test_drift_is_corrected(void) {
  const double gains[] = {0, 3e-4, -1e-4};
  TestCluster *cluster = new_cluster(3, (const int64_t[]){0, BL_SECOND_NS, 0});
  for (uint32_t i = 0; i < 4000; i++) {
    uint32_t from = i / 2 % 2 + i % 2;
    uint32_t to = i / 2 % 2 + !(i % 2);
    double sent_ns = 1e6 + 5e6 * i;
    test_cluster_send(
        cluster, from, to,
        (BlSpan){(int64_t)(sent_ns * (1 + gains[from])), (int64_t)((sent_ns + 5e4) * (1 + gains[to]))},
        i % 4);
  }
  g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
  assert_contains(test_warning(test.recording, "clock_drift"), "n1@host runs fast by 300 µs a second");
  g_assert_cmpint(test.recording->paired_messages, ==, 4000);
  for (uint32_t node = 0; node < 3; node++) {
    g_autoptr(GArray) rows = dup_messages(&test, node);
    for (const BlRow *row = (BlRow *)rows->data; row < (BlRow *)rows->data + rows->len; row++)
      if (row->values[BL_MESSAGES_IS_RECEIVE])
        g_assert_cmpint(ABS((int64_t)row->values[BL_MESSAGES_DELAY] - US(50)), <=, US(2));
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/remote-pairs/random-clocks", test_random_clocks_are_aligned_within_their_errors);
  g_test_add_func("/remote-pairs/the-one-wrong-clock-moves", test_the_one_wrong_clock_moves);
  g_test_add_func("/remote-pairs/alike-messages", test_alike_messages_pair_by_aligned_time);
  g_test_add_func("/remote-pairs/sends-before-the-trace", test_sends_before_the_receivers_trace);
  g_test_add_func("/remote-pairs/drift-is-reported", test_drift_is_reported);
  g_test_add_func("/remote-pairs/drift-is-corrected", test_drift_is_corrected);
  return g_test_run();
}
