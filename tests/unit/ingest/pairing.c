#include "core/features/messages/calls.h"
#include "core/features/messages/tracking/pending.h"
#include "core/features/scheduling/cause.h"
#include "tests/support/terms.h"

static void assert_cause(const TestRecording *test, const char *who, int64_t time_ns, const char *expected) {
  BlStoredCause cause;
  g_assert_true(bl_cause_find(test->reader, test_actor(test, who), (BlSpan){time_ns, time_ns + 1}, &cause));
  g_autofree char *text = bl_cause_describe(test->reader, &cause);
  g_assert_cmpstr(text, ==, expected);
}

static void test_each_kind_of_wait_has_its_cause(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<1>,register,a,@0} {trace_ts,<1>,in,0,@0} {trace_ts,<1>,out,0,@1} "
      "{trace_ts,<2>,register,b,@1} "
      "{trace_ts,<2>,send,by_name,a,@10} {trace_ts,<1>,in,0,@11} {trace_ts,<1>,'receive',by_name,@11} "
      "{trace_ts,<1>,out,0,@12} "
      "{trace_ts,<2>,send,by_alias,&4,@20} {trace_ts,<1>,in,0,@21} {trace_ts,<1>,'receive',by_alias,@21} "
      "{trace_ts,<1>,out,0,@22} "
      "{trace_ts,<1>,in,0,@31} {trace_ts,<1>,'receive',timeout,@31} {trace_ts,<1>,out,0,@32} "
      "{trace_ts,<2>,exit,normal,@40} {trace_ts,<1>,in,0,@41} "
      "{trace_ts,<1>,'receive',{'DOWN',&5,process,<2>,normal},@41} {trace_ts,<1>,out,0,@42}");
  assert_cause(&test, "a", US(5), "by_name from b <0.2.0>");
  assert_cause(&test, "a", US(15), "by_alias from b <0.2.0>");
  assert_cause(&test, "a", US(25), "a timer");
  assert_cause(&test, "a", US(35), "'DOWN' from the exit of b <0.2.0>");
  BlStoredCause cause;
  g_assert_false(bl_cause_find(test.reader, test_actor(&test, "a"), (BlSpan){US(11), US(12)}, &cause));
}

static void test_port_and_table_owner_are_causes(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<1>,register,a,@0} {trace_ts,#5,open,<1>,tcp_inet,@0} {trace_ts,<2>,register,b,@0} "
      "{trace_ts,<1>,in,0,@0} {trace_ts,<1>,out,0,@1} "
      "{trace_ts,<1>,in,0,@11} {trace_ts,<1>,'receive',{tcp,#5,1},@11} {trace_ts,<1>,out,0,@12} "
      "{trace_ts,<1>,in,0,@21} {trace_ts,<1>,'receive',{'ETS-TRANSFER',t,<2>,1},@21} "
      "{trace_ts,<1>,out,0,@22}");
  BlStoredCause cause;
  g_assert_true(bl_cause_find(test.reader, test_actor(&test, "a"), (BlSpan){US(5), US(6)}, &cause));
  g_assert_cmpuint(cause.waker, ==, test_actor(&test, "#Port<0.5>")->id);
  g_assert_true(bl_cause_find(test.reader, test_actor(&test, "a"), (BlSpan){US(15), US(16)}, &cause));
  g_assert_cmpuint(cause.waker, ==, test_actor(&test, "b")->id);
  g_assert_cmpint(cause.cause, ==, BL_CAUSE_MESSAGE);
}

static void test_latency_of_calls_answered_out_of_order(void) {
  g_auto(TestRecording) test =
      test_import_text("{trace_ts,<1>,register,server,@0} "
                       "{trace_ts,<2>,send,{'$gen_call',{<2>,[alias|&1]},get},<1>,@10} "
                       "{trace_ts,<3>,send,{'$gen_call',{<3>,&2},get},<1>,@20} "
                       "{trace_ts,<1>,send,{&2,ok},<3>,@25} {trace_ts,<1>,send,{[alias|&1],ok},&1,@50} "
                       "{trace_ts,<2>,send,{<2>,&3,size},<1>,@60} {trace_ts,<1>,send,{&3,7},<2>,@67}");
  g_autoptr(BlCalls) calls = bl_calls_find(test.reader, test_actor(&test, "server"), (BlSpan){0, US(100)});
  g_assert_cmpuint(calls->by_label->len, ==, 2);
  const BlLatency *get = &g_array_index(calls->by_label, BlLatency, 0);
  g_assert_cmpstr(bl_reader_get_label(test.reader, get->label), ==, "call get");
  g_assert_cmpint(get->count, ==, 2);
  g_assert_cmpint(get->p50_ns, ==, US(5));
  g_assert_cmpint(get->p90_ns, ==, US(40));
  g_assert_cmpint(g_array_index(calls->by_label, BlLatency, 1).max_ns, ==, US(7));
  g_assert_cmpuint(calls->most_outstanding, ==, 2);
  g_assert_cmpuint(calls->callers->len, ==, 2);
}

static void test_only_the_latest_sends_are_held(void) {
  enum { CAPACITY = 64, SENDS = 1000000, KEYS = 5 };
  g_autoptr(BlPending) pending = bl_pending_new(CAPACITY);
  for (uint64_t i = 0; i < SENDS; i++)
    bl_pending_add(pending, i % KEYS, (BlPendingSend){.sequence = i});
  BlPendingSend send;
  for (uint64_t i = SENDS - CAPACITY; i < SENDS; i++) {
    g_assert_true(bl_pending_take(pending, i % KEYS, &send));
    g_assert_cmpuint(send.sequence, ==, i);
  }
  g_assert_false(bl_pending_take_oldest(pending, &send));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/pairing/each-kind-of-wait-has-its-cause", test_each_kind_of_wait_has_its_cause);
  g_test_add_func("/pairing/latency-of-calls-answered-out-of-order",
                  test_latency_of_calls_answered_out_of_order);
  g_test_add_func("/pairing/port-and-table-owner-are-causes", test_port_and_table_owner_are_causes);
  g_test_add_func("/pairing/only-the-latest-sends-are-held", test_only_the_latest_sends_are_held);
  return g_test_run();
}
