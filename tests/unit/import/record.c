#include "core/import/trace-port/record.h"
#include "tests/support/terms.h"

static BlRecordKind decode(BlDefinitions *definitions, const char *text, BlEvent *event) {
  g_autoptr(BlInterner) interner = bl_interner_new(definitions, 0);
  g_autoptr(GByteArray) trace = test_trace(text);
  return bl_record_decode(interner, trace->data + 5, trace->len - 5, event);
}

static void test_optional_elements(void) {
  const struct {
    const char *text;
    BlEventKind kind;
    uint16_t scheduler;
    BlClock clock;
  } cases[] = {
      {"{trace,<1>,in,{m,f,0}}", BL_EVENT_IN, BL_NO_SCHEDULER, BL_CLOCK_NONE},
      {"{trace_ts,<1>,in,{m,f,0},3,@1}", BL_EVENT_IN, 3, BL_CLOCK_WALL},
      {"{trace_ts,<1>,in,3,{m,f,0},@1}", BL_EVENT_IN, 3, BL_CLOCK_WALL},
      {"{trace_ts,<1>,out_exited,0,3,-5}", BL_EVENT_OUT_EXITING, 3, BL_CLOCK_MONOTONIC},
      {"{trace_ts,<1>,out_exited,3,0,{-5,-9}}", BL_EVENT_OUT_EXITING, 3, BL_CLOCK_MONOTONIC},
      {"{trace_ts,<1>,in,0,0,{0,0,5}}", BL_EVENT_IN, 0, BL_CLOCK_CPU},
      {"{trace_ts,#1,in,command,2,@1}", BL_EVENT_IN, 2, BL_CLOCK_WALL},
      {"{trace_ts,<1>,send,m,<2>,900,@1}", BL_EVENT_SEND, BL_NO_SCHEDULER, BL_CLOCK_WALL},
      {"{trace_ts,<1>,'receive',m,900,2,@1}", BL_EVENT_RECEIVE, 2, BL_CLOCK_WALL},
      {"{trace_ts,<1>,tag_of_the_future,x,@1}", BL_EVENT_TRACED, BL_NO_SCHEDULER, BL_CLOCK_WALL},
      {"{profile,scheduler,4,inactive,3,@1}", BL_EVENT_INACTIVE, 4, BL_CLOCK_WALL},
      {"{anything,else,at,all}", BL_EVENT_MARKER, BL_NO_SCHEDULER, BL_CLOCK_NONE},
  };
  g_autoptr(BlDefinitions) definitions = bl_definitions_new();
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    BlEvent event;
    g_test_message("%s", cases[i].text);
    g_assert_cmpint(decode(definitions, cases[i].text, &event), ==, BL_RECORD_EVENT);
    g_assert_cmpint(event.kind, ==, cases[i].kind);
    g_assert_cmpint(event.scheduler, ==, cases[i].scheduler);
    g_assert_cmpint(event.clock, ==, cases[i].clock);
  }
}

static void test_malformed_records_are_damage(void) {
  const char *const texts[] = {"{trace_ts,<1>,send,m,@1}",          "{trace_ts,nobody,in,0,@1}",
                               "{trace_ts,<1>,in,0,{1,2,1000000}}", "{trace_ts,<1>,in,0,9000000000000000000}",
                               "{profile,<1>,asleep,0,@1}",         "{trace_ts,<1>,@1}"};
  g_autoptr(BlDefinitions) definitions = bl_definitions_new();
  BlEvent event;
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_assert_cmpint(decode(definitions, texts[i], &event), ==, BL_RECORD_DAMAGED);
  g_assert_cmpint(decode(definitions, "{drop,90}", &event), ==, BL_RECORD_DROP_NOTICE);
  g_assert_cmpuint(event.count, ==, 90);
}

static void test_entry_points(void) {
  const char *const cases[][2] = {
      {"{m,f,[1,2]}", "m:f/2"},
      {"{erlang,apply,[m,f,[1]]}", "m:f/1"},
      {"{proc_lib,init_p,[<1>,[],'Elixir.Shop',run,[]]}", "Shop.run/0"},
      {"{proc_lib,init_p,[<1>,[],gen,init_it,[gen_statem,<1>,<1>,door,x,[]]]}", "door:init/1"},
      {"{proc_lib,init_p,[<1>,[],gen,init_it,[gen_server,<1>,<1>,{local,s},supervisor,{s,top,[]},[]]]}",
       "top:init/1"},
      {"{proc_lib,init_p,[<1>,[],gen,init_it,[gen_server,<1>,<1>,supervisor_bridge,[user_sup,[],self],[]]]}",
       "user_sup:init/1"},
      {"{proc_lib,init_p,[<1>,[],gen,init_it,[gen_event,<1>,<1>,'no callback module',[],[]]]}",
       "gen_event:init_it/6"},
      {"{erts_internal,spawn_init,[{m,f,[a]}]}", "m:f/1"},
      {"{erts_internal,dist_spawn_init,[{m,f,3}]}", "m:f/3"},
      {"{net_kernel,spawn_func,[link,x,m,f,[],y]}", "m:f/0"},
      {"{erlang,apply,[not_a_fun,[]]}", "erlang:apply/2"},
  };
  g_autoptr(BlDefinitions) definitions = bl_definitions_new();
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = g_strdup_printf("{trace_ts,<1>,spawn,<2>,%s,@1}", cases[i][0]);
    BlEvent event;
    g_assert_cmpint(decode(definitions, text, &event), ==, BL_RECORD_EVENT);
    g_autofree char *name = bl_definitions_dup_function_name(definitions, event.function);
    g_assert_cmpstr(name, ==, cases[i][1]);
  }
}

static void test_elixir_closures_and_tasks(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("elixir_otp25.trc.xz"), NULL));
  g_assert_cmpstr(test_actor(&test, "<0.128.0>")->entry, ==, "Task.Supervised.fun-4/0");
  g_assert_true(g_str_has_prefix(test_actor(&test, "Elixir.Shop.Total")->entry, "Shop.fun-"));
  g_assert_cmpstr(bl_actor_title(test_actor(&test, "Elixir.Shop.Total")), ==, "Shop.Total");
  g_assert_cmpstr(test_actor(&test, "<0.125.0>")->behaviour, ==, "supervisor");
  guint sums = 0;
  for (uint32_t id = 1; id < test.actor_list->limit; id++) {
    g_assert_cmpstr(test.actor_list->actors[id].entry, !=, "Task.Supervised.reply/2");
    sums += g_strcmp0(test.actor_list->actors[id].entry, "Enum.sum/1") == 0;
  }
  g_assert_cmpuint(sums, ==, 1);
}

/* The records repeat, with times of several sizes, and some have a byte changed. */
static void test_recall_gives_what_decoding_does(void) {
  static const char *const heads[] = {"trace_ts,<1>,in,{m,f,0},3", "trace_ts,<2>,in,{m,f,0},3",
                                      "trace_ts,<1>,call,{m,g,1}", "profile,<1>,active,{m,f,0}",
                                      "trace_ts,<1>,send,m,<2>",   "trace,<1>,in,{m,f,0}"};
  static const char *const times[] = {"@1", "@900", "@901", "7", "-70000", "{-5,-9}", "{0,0,5}", "never"};
  g_autoptr(BlDefinitions) definitions = bl_definitions_new();
  g_autoptr(BlInterner) interner = bl_interner_new(definitions, 0);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree BlRecordMemos *memos = g_new0(BlRecordMemos, 1);
  for (int i = 0; i < 20000; i++) {
    g_autofree char *text = g_strdup_printf("{%s,%s}", heads[g_rand_int(random) % G_N_ELEMENTS(heads)],
                                            times[(i / 50 + g_rand_int(random) % 2) % G_N_ELEMENTS(times)]);
    g_autoptr(GByteArray) trace = test_trace(text);
    if (i % 5 == 0)
      trace->data[trace->len - 1 - g_rand_int(random) % 14] = (uint8_t)g_rand_int(random);
    BlEvent decoded, recalled;
    BlRecordKind kind = bl_record_decode(interner, trace->data + 5, trace->len - 5, &decoded);
    g_assert_cmpint(bl_record_recall(memos, interner, trace->data + 5, trace->len - 5, &recalled), ==, kind);
    if (kind == BL_RECORD_EVENT)
      g_assert_cmpmem(&recalled, sizeof recalled, &decoded, sizeof decoded);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/record/optional-elements", test_optional_elements);
  g_test_add_func("/record/malformed-records-are-damage", test_malformed_records_are_damage);
  g_test_add_func("/record/entry-points", test_entry_points);
  g_test_add_func("/record/elixir-closures-and-tasks", test_elixir_closures_and_tasks);
  g_test_add_func("/record/recall", test_recall_gives_what_decoding_does);
  return g_test_run();
}
