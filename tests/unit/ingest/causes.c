/* The cause that is stored with each kind of gap between two runs. */
#include "tests/support/program.h"
#include "tests/support/terms.h"

#define FIRST_RUN "{trace_ts,<1>,in,0,1,@0} {trace_ts,<1>,out,{m,f,0},1,@10} "
#define OTHER_RUN(during) "{trace_ts,<2>,in,0,1,@10} " during " {trace_ts,<2>,out,0,1,@30} "
#define NEXT_RUN(during) "{trace_ts,<1>,in,{m,f,0},1,@30} " during " {trace_ts,<1>,out,0,1,@40} "

typedef struct {
  const char *name;
  const char *records;
  const char *gap; /* the runnable span of <1> that ends at 30 µs: its start, cause, waker and mark */
} Case;

static const Case cases[] = {
    {"preemption", FIRST_RUN OTHER_RUN("") NEXT_RUN(""), "10 preemption - inferred"},
    {"message",
     FIRST_RUN OTHER_RUN("{trace_ts,<2>,send,hi,<1>,1,@17}") NEXT_RUN("{trace_ts,<1>,'receive',hi,1,@31}"),
     "17 message <0.2.0> inferred"},
    {"spawn", OTHER_RUN("{trace_ts,<2>,spawn,<1>,{m,f,[]},1,@12}") NEXT_RUN(""), "12 spawn <0.2.0> exact"},
    {"exit",
     FIRST_RUN
     "{trace_ts,<2>,in,0,1,@10} {trace_ts,<2>,exit,normal,1,@25} {trace_ts,<2>,out_exited,0,1,@30} " NEXT_RUN(
         "{trace_ts,<1>,'receive',{'DOWN',&1,process,<2>,normal},1,@31}"),
     "25 exit <0.2.0> inferred"},
    {"dirty", FIRST_RUN "{trace_ts,<1>,in,0,0,@30} {trace_ts,<1>,out,0,0,@40}", "10 dirty - exact"},
    {"profiled-preemption", "{profile,<1>,active,0,@0} " FIRST_RUN OTHER_RUN("") NEXT_RUN(""),
     "10 preemption - exact"},
    {"profiled-timer",
     FIRST_RUN "{profile,<1>,inactive,0,@10} " OTHER_RUN("{profile,<1>,active,0,@22}")
         NEXT_RUN("{trace_ts,<1>,'receive',timeout,1,@31}"),
     "22 timer - exact"},
    {"profiled-port",
     FIRST_RUN "{profile,<1>,inactive,0,@10} " OTHER_RUN(
         "{trace_ts,#5,send,{tcp,#5,\"x\"},<1>,2,@21} {profile,<1>,active,0,@22}")
         NEXT_RUN("{trace_ts,<1>,'receive',{tcp,#5,\"x\"},1,@31}"),
     "22 port #Port<0.5> exact"},
};

static void test_cause(gconstpointer data) {
  const Case *one = data;
  const char *sql = "SELECT printf('%d %s %s %s', from_ns / 1000, cause, ifnull(waker_pid, '-'), "
                    "iif(inferred, 'inferred', 'exact')) AS gap FROM states "
                    "WHERE pid = '<0.1.0>' AND state = 'runnable' AND to_ns = 30000";
  g_autofree char *records = g_strconcat("{profile_start,@0} ", one->records, NULL);
  g_autoptr(JsonNode) rows = test_json(
      (const char *[]){test_beamline(), "query", test_write_trace("gap.trc", records), sql, "--json", NULL});
  g_assert_cmpuint(test_count(rows), ==, 1);
  g_assert_cmpstr(test_text(test_nth(rows, 0), "gap"), ==, one->gap);
}

static void test_first_wait(void) {
  const char *trace = test_write_trace(
      "first.trc", "{profile_start,@0} " OTHER_RUN(
                       "{trace_ts,<2>,send,hi,<1>,1,@17}") "{trace_ts,<1>,in,{m,loop,0},1,@30} "
                                                           "{trace_ts,<1>,'receive',hi,1,@31} "
                                                           "{trace_ts,<1>,out,{timer,sleep,1},1,@40} "
                                                           "{trace_ts,<1>,in,{timer,sleep,1},1,@90} "
                                                           "{trace_ts,<1>,'receive',timeout,1,@91} "
                                                           "{trace_ts,<1>,out,0,1,@95}");
  const char *sql =
      "SELECT function FROM states WHERE pid = '<0.1.0>' AND state = 'waiting' ORDER BY from_ns";
  g_autoptr(JsonNode) rows =
      test_json((const char *[]){test_beamline(), "query", trace, sql, "--json", NULL});
  g_assert_cmpstr(test_text(test_nth(rows, 0), "function"), ==, "m:loop/0");
  g_assert_cmpstr(test_text(test_nth(rows, 1), "function"), ==, "timer:sleep/1");
}

/* <2> runs out of turn at 50 µs. The three behind it were in the queue by 15 µs, and so was <1> by its turn.
 */
static void test_run_out_of_turn(void) {
  static const struct {
    int process, from_us, to_us;
  } runs[] = {{3, 10, 11}, {4, 11, 12}, {5, 12, 15}, {2, 15, 50},
              {2, 51, 60}, {3, 60, 70}, {4, 70, 80}, {5, 80, 90}};
  g_autoptr(GString) records =
      g_string_new("{profile_start,@0} {trace_ts,<1>,in,0,1,@0} {trace_ts,<1>,out,{timer,sleep,1},1,@10} ");
  for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
    g_string_append_printf(records, "{trace_ts,<%d>,in,0,1,@%d} {trace_ts,<%d>,out,{m,spin,0},1,@%d} ",
                           runs[i].process, runs[i].from_us, runs[i].process, runs[i].to_us);
  g_string_append(
      records, "{trace_ts,<1>,in,0,1,@90} {trace_ts,<1>,'receive',timeout,1,@91} {trace_ts,<1>,out,0,1,@95}");
  const char *sql =
      "SELECT from_ns FROM states WHERE pid = '<0.1.0>' AND state = 'runnable' AND to_ns = 90000";
  g_autoptr(JsonNode) rows = test_json((const char *[]){
      test_beamline(), "query", test_write_trace("turn.trc", records->str), sql, "--json", NULL});
  g_assert_cmpint(test_figure(test_nth(rows, 0), "from_ns"), ==, 15000);
}

/* Each word of `messages` is the sender of a plain message and its receiver. Returns who was blocked. */
static char *dup_blocked(const char *births, const char *messages) {
  g_autoptr(GString) records = g_string_new("{profile_start,@0} ");
  g_string_append(records, births);
  g_auto(GStrv) words = g_strsplit(messages, " ", -1);
  for (int i = 0; words[i]; i++) {
    int at = 10 * (i + 1);
    char sender = words[i][0];
    g_string_append_printf(records, "{trace_ts,<%c>,in,{m,f,0},1,@%d} ", sender, at);
    g_string_append_printf(records, "{trace_ts,<%c>,'receive',hi,1,@%d} ", sender, at + 1);
    g_string_append_printf(records, "{trace_ts,<%c>,send,hi,<%c>,1,@%d} ", sender, words[i][1], at + 2);
    g_string_append_printf(records, "{trace_ts,<%c>,out,{m,f,0},1,@%d} ", sender, at + 3);
  }
  const char *sql = "SELECT ifnull(group_concat(pid), '') AS pids "
                    "FROM (SELECT DISTINCT pid FROM states WHERE blocked ORDER BY pid)";
  g_autoptr(JsonNode) rows = test_json((const char *[]){
      test_beamline(), "query", test_write_trace("turns.trc", records->str), sql, "--json", NULL});
  return g_strdup(test_text(test_nth(rows, 0), "pids"));
}

/* <2> is the server, and the first message that is seen may be its answer. */
static void test_who_is_blocked(void) {
  g_autofree char *from_birth =
      dup_blocked("{trace_ts,<1>,spawn,<2>,{m,f,[]},1,@1} ", "12 21 12 21 12 21 12");
  g_assert_cmpstr(from_birth, ==, "<0.1.0>");
  g_autofree char *pair = dup_blocked("", "21 12 21 12 21 12 21");
  g_assert_cmpstr(pair, ==, "");
  g_autofree char *clients = dup_blocked("", "21 32 23 12 21 32 23 12 21 32 23 12");
  g_assert_cmpstr(clients, ==, "<0.1.0>,<0.3.0>");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/causes/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_cause);
  }
  g_test_add_func("/causes/first-wait-keeps-its-place", test_first_wait);
  g_test_add_func("/causes/run-out-of-turn", test_run_out_of_turn);
  g_test_add_func("/causes/who-is-blocked", test_who_is_blocked);
  return g_test_run();
}
