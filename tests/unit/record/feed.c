/* What Beamline makes of an agent's frames. */
#include "core/record/session/feed.h"
#include "tests/support/support.h"

#include <sys/socket.h>
#include <unistd.h>

typedef struct {
  BlRecordPlan plan;
  BlSpoolNames spools;
  BlFeed *feed;
  int agent;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer unused) {
  int ends[2];
  g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  fixture->agent = ends[0];
  fixture->plan.max_size = 1000;
  fixture->spools = bl_spool_names_new(test_scratch("out.beamline"));
  fixture->feed =
      bl_feed_new(&fixture->plan, g_socket_new_from_fd(ends[1], NULL), "a@h", NULL, &fixture->spools, NULL);
}

static void tear_down(Fixture *fixture, gconstpointer unused) {
  bl_feed_free(fixture->feed);
  bl_spool_names_clear(&fixture->spools);
  close(fixture->agent);
}

static void send_bytes(Fixture *fixture, const void *bytes, size_t size) {
  g_assert_cmpint(write(fixture->agent, bytes, size), ==, (ssize_t)size);
  bl_feed_read(fixture->feed);
}

/* In two parts, as a socket may deliver it. */
static void send_frame(Fixture *fixture, const char *frame) {
  send_bytes(fixture, &(uint32_t){GUINT32_TO_BE((uint32_t)strlen(frame))}, sizeof(uint32_t));
  send_bytes(fixture, frame, strlen(frame));
}

static bool is_spooled(Fixture *fixture, const char *text) {
  g_autofree char *path = bl_spool_dup_path(&fixture->feed->spool);
  g_autoptr(GBytes) bytes = test_read(path);
  return memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), text, strlen(text)) != NULL;
}

static void test_probes_exit_reasons(Fixture *fixture, gconstpointer unused) {
  send_frame(fixture, "X12345678"
                      "10 7/1_scheduler exit <0.85.0> {badmatch,{error,\"SECRET\"}}\n"
                      "11 7 out <0.85.0>\n");
  g_assert_true(
      is_spooled(fixture, "X1234567810 7/1_scheduler exit <0.85.0> {badmatch,{error,_}}\n11 7 out"));
  g_assert_false(is_spooled(fixture, "SECRET"));
}

static void test_a_whole_recording(Fixture *fixture, gconstpointer unused) {
  send_frame(fixture, "Rnif\nshop@host");
  g_assert_cmpstr(fixture->feed->backend, ==, "nif");
  g_assert_cmpstr(fixture->feed->name, ==, "shop@host");
  send_frame(fixture, "Lsize");
  g_assert_true(is_spooled(fixture, "Wlimit\nwas recorded only until it had sent"));
  send_frame(fixture, "E");
  bl_feed_close(fixture->feed, "was lost.");
  g_assert_false(is_spooled(fixture, "node_lost"));
}

static void test_a_frame_that_is_too_long(Fixture *fixture, gconstpointer unused) {
  send_bytes(fixture, "\xff\xff\xff\xffT", 5);
  g_assert_null(fixture->feed->socket);
  g_assert_true(is_spooled(fixture, "Wnode_lost\n"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add("/feed/probes-exit-reasons", Fixture, NULL, set_up, test_probes_exit_reasons, tear_down);
  g_test_add("/feed/whole-recording", Fixture, NULL, set_up, test_a_whole_recording, tear_down);
  g_test_add("/feed/frame-too-long", Fixture, NULL, set_up, test_a_frame_that_is_too_long, tear_down);
  return g_test_run();
}
