/* The tables, traces and profiles of other tools, with the figures that those tools give. */
#include "tests/support/recording.h"

#define US INT64_C(1000)

static const struct {
  const char *file;
  guint functions;
  int64_t calls, own; /* of all; nanoseconds or words */
  const char *name;
  int64_t its_calls, its_own;
} tables[] = {
    {"eprof-19-total", 17, 7415, 4138 * US, "shop:fib/1", 2150, 1171 * US},
    {"eprof-19-procs", 17, 7415, 3213 * US, "shop:fib/1", 2150, 1002 * US},
    {"eprof-25-total", 18, 7415, 2166 * US, "shop:odd name/0", 1, 0},
    {"eprof-25-procs", 18, 7415, 1944 * US, "shop:fib/1", 2150, 494 * US},
    {"eprof-29-total", 18, 7415, 1566 * US, "shop:price/1", 1000, 397 * US},
    {"tprof-29-time", 15, 7411, 1801 * US, "shop:fib/1", 2150, 1063 * US},
    {"tprof-27-time-total", 15, 7411, 1485 * US, "shop:fib/1", 2150, 395 * US},
    {"tprof-29-memory", 8, 3256, 9014, "shop:price/1", 1000, 3000},
    {"tprof-29-count", 15, 7411, BL_UNKNOWN, "shop:fib/1", 2150, BL_UNKNOWN},
    {"cprof-25", 14, 7233, BL_UNKNOWN, "shop:fib/1", 1973, BL_UNKNOWN},
    {"mix-1.14-eprof", 17, 8987, 2466 * US, "anonymous fn/1 in Shop.Cart.total/1", 2000, 702 * US},
    {"mix-1.14-eprof-procs", 1, 40, 9 * US, "Shop.Cart.fib/1", 40, 9 * US},
    {"mix-1.14-cprof", 20, 8994, BL_UNKNOWN, "Shop.Cart.fib/1", 1973, BL_UNKNOWN},
    {"mix-1.14-fprof", 19, 9007, 17984 * US, "Shop.Cart.fib/1", 1973, 4396 * US},
    {"mix-fprof-callers", 16, 7500, 16174 * US, "Shop.Cart.fib/1", 1973, 3950 * US},
    {"mix-tprof-time", 13, 7483, 1640 * US, "Shop.Cart.fib/1", 1973, 394 * US},
    {"mix-tprof-memory", 6, 2505, 7011, "Shop.Cart.price/1", 1000, 3000},
    {"mix-tprof-calls", 13, 7483, BL_UNKNOWN, "lists:sum/2", 1001, BL_UNKNOWN},
    {"dbg-25", 2, 6, BL_UNKNOWN, "shop:fib/1", 5, BL_UNKNOWN},
    {"dbg-29-timestamps", 2, 6, 12 * US, "shop:fib/1", 5, 11 * US},
};

static const char *table(const char *name) {
  g_autofree char *path = g_strdup_printf("tables/%s.txt", name);
  return test_fixture(path);
}

static char *dup_text(const char *path) {
  g_autoptr(GBytes) bytes = test_read(path);
  return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static const char *write_text(const char *text) {
  return test_write("in.txt", text, strlen(text));
}

/* After a mark on each line, with Windows' line endings, and between prompts. */
static const char *paste(const char *path, const char *mark) {
  g_autofree char *text = dup_text(path);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_autofree char *line_break = g_strconcat("\r\n", mark, NULL);
  g_autofree char *joined = g_strjoinv(line_break, lines);
  g_autofree char *pasted = g_strconcat("Eshell V13.1.5\r\n1> run().\r\n<0.99.0>\r\n2> analyze().",
                                        line_break, joined, "\r\nok\r\n3> 1 + 2.\r\n3\r\n", NULL);
  return write_text(pasted);
}

static void test_tables(void) {
  const char *marks[] = {NULL, "    ", "> ", "%% ", "# "};
  for (size_t i = 0; i < G_N_ELEMENTS(marks) * G_N_ELEMENTS(tables); i++) {
    size_t place = i / G_N_ELEMENTS(marks);
    const char *mark = marks[i % G_N_ELEMENTS(marks)];
    const char *path = mark ? paste(table(tables[place].file), mark) : table(tables[place].file);
    g_test_message("%s", tables[place].file);
    g_auto(TestRun) run = BEAMLINE("report", "functions", path);
    g_assert_null(strstr(run.err, "could not be read"));
    g_autoptr(JsonNode) rows = REPORT("functions", path);
    JsonObject *row = test_row(rows, "name", tables[place].name);
    g_assert_cmpuint(test_count(rows), ==, tables[place].functions);
    g_assert_cmpint(test_sum(rows, "calls"), ==, tables[place].calls);
    g_assert_cmpint(test_figure(row, "calls"), ==, tables[place].its_calls);
    g_assert_cmpint(test_figure(row, "own"), ==, tables[place].its_own);
    if (tables[place].own != BL_UNKNOWN)
      g_assert_cmpint(test_sum(rows, "own"), ==, tables[place].own);
  }
}

static void test_parts_of_tables(void) {
  g_autoptr(JsonNode) one = REPORT("functions", table("eprof-25-procs"), "--process", "<0.81.0>");
  g_assert_cmpint(test_sum(one, "own_ns"), ==, 43 * US);
  g_assert_cmpint(test_figure(test_row(one, "name", "shop:fib/1"), "total_ns"), ==, BL_UNKNOWN);
  g_autoptr(JsonNode) calls = REPORT("calls", table("mix-fprof-callers"));
  g_assert_cmpstr(test_text(test_row(calls, "callee", "Shop.Cart.total/1"), "caller"), ==, "Shop.Cart.run/0");
  g_autoptr(JsonNode) states = REPORT("counters", table("msacc-25"));
  g_assert_cmpuint(test_count(states), ==, 17 * 7 + 7);
  g_assert_cmpfloat(json_object_get_double_member(test_row(states, "name", "scheduler 1: gc"), "max"), ==,
                    36.33);
  g_autoptr(JsonNode) process = REPORT("processes", table("dbg-29-timestamps"), "--process", "<0.83.0>");
  g_assert_cmpint(test_sum(process, "sent") + test_sum(process, "received"), ==, 2);
  g_assert_cmpstr(test_text(test_nth(process, 0), "exit_reason"), ==, "normal");
}

static void test_a_total_beside_its_parts_is_not_added(void) {
  g_autofree char *parts = dup_text(table("eprof-25-procs"));
  g_autofree char *total = dup_text(table("eprof-25-total"));
  g_autofree char *both = g_strconcat(parts, total, NULL);
  g_autoptr(JsonNode) first = REPORT("functions", write_text(both));
  g_autoptr(JsonNode) second = REPORT("functions", "in.txt", "--profile", "call times 2");
  g_assert_cmpint(test_sum(first, "own_ns"), ==, 1944 * US);
  g_assert_cmpint(test_sum(second, "own_ns"), ==, 2166 * US);
}

static void test_old_eprof_has_no_times(void) {
  g_autoptr(JsonNode) rows =
      REPORT("functions", write_text("FUNCTION      CALLS      TIME\nm:f/1         500        61 %\n"
                                     "m:g/0         2          0 %\n\nTotal time: 0.12\n"));
  g_assert_cmpint(test_figure(test_row(rows, "name", "m:f/1"), "own"), ==, 61);
  g_assert_cmpint(test_figure(test_row(rows, "name", "m:f/1"), "own_ns"), ==, BL_UNKNOWN);
}

static void test_dbg_keeps_no_value(gconstpointer release) {
  const char *erl = test_prepare_module(release, "orders");
  if (!erl)
    return;
  const char *trace = "dbg:tracer(), dbg:tpl(orders, x), dbg:p(new, [c, m, p, r, timestamp]),"
                      "{_, R} = spawn_monitor(orders, run, []),"
                      "receive {'DOWN', R, _, _, _} -> timer:sleep(1500) end, halt().";
  g_auto(TestRun) run = RUN(erl, "-noshell", "-eval", trace);
  assert_contains(run.out, "secret-sku");
  g_auto(TestRun) import = BEAMLINE("import", write_text(run.out), "-o", OUT);
  g_assert_null(strstr(import.err, "warning"));
  g_autoptr(JsonNode) rows = REPORT("functions", OUT);
  g_assert_cmpint(test_figure(test_row(rows, "name", "orders:add/2"), "calls"), ==, 120);
  g_assert_cmpfloat(
      query_number(
          "SELECT count(*) FROM messages WHERE label = '{order,_,_}' AND direction = 'receive' AND peer"),
      ==, 50);
  g_autoptr(GBytes) saved = test_read(test_scratch(OUT));
  g_assert_null(
      memmem(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved), "secret-sku", strlen("secret-sku")));
}

static void test_looking_glass(void) {
  const char *one = test_fixture("looking-glass/traces.lz4.1"),
             *two = test_fixture("looking-glass/traces.lz4.2");
  g_autoptr(JsonNode) summary = REPORT("summary", one, two);
  JsonObject *facts = json_node_get_object(summary);
  g_assert_cmpint(test_figure(facts, "records"), ==, 8967 + 360);
  g_assert_cmpint(test_figure(facts, "nodes"), ==, 1);
  g_assert_cmpint(test_figure(facts, "duration_ns"), ==, 20047 * US);
  g_assert_cmpuint(json_array_get_length(json_object_get_array_member(facts, "warnings")), ==, 0);
  g_autoptr(JsonNode) rows = REPORT("functions", one, two);
  g_autoptr(JsonNode) short_lengths = REPORT("functions", test_fixture("looking-glass/socket-16bit.lz4"));
  g_assert_cmpint(test_sum(rows, "calls") - test_figure(test_row(rows, "name", "suspend"), "calls"), ==,
                  5156);
  g_assert_cmpint(test_figure(test_row(short_lengths, "name", "shop:fib/1"), "calls"), ==, 177);
}

static void test_what_we_write(void) {
  for (const char *const *name = (const char *[]){"profiles/fib.speedscope.json", "profiles/fib.chrome.json",
                                                  "profiles/fib.pprof", NULL};
       *name; name++) {
    g_autoptr(JsonNode) rows = REPORT("functions", test_fixture(*name));
    g_assert_cmpuint(test_count(rows), ==, 3);
    g_assert_cmpint(test_figure(test_row(rows, "name", "shop:fib/1"), "calls"), ==, 67);
    g_assert_cmpint(test_figure(test_row(rows, "name", "shop:fib/1"), "own_ns"), ==, 265 * US);
    g_assert_cmpint(test_figure(test_row(rows, "name", "fprof:apply_start_stop/4"), "own_ns"), ==, 3 * US);
  }
  const char *sample = test_source("data/samples/hot-function.beamline");
  g_autoptr(JsonNode) before = REPORT("functions", sample, "--profile", "cpu");
  for (const char *const *format = (const char *[]){"speedscope", "pprof", NULL}; *format; format++) {
    assert_ends(BEAMLINE("convert", *format, sample, "--profile", "cpu", "-o", *format), 0, "");
    g_autoptr(JsonNode) after = REPORT("functions", *format);
    g_assert_cmpstr(test_text(test_nth(after, 0), "name"), ==, test_text(test_nth(before, 0), "name"));
    g_assert_cmpint(test_sum(after, "own_ns"), ==, test_sum(before, "own_ns"));
  }
}

static void test_chrome_marks(void) {
  g_autoptr(JsonNode) rows = REPORT("functions", test_source("tests/fuzz/inputs/chrome/seed-marks"));
  g_assert_cmpint(test_figure(test_row(rows, "name", "m:f/1"), "own_ns"), ==, 5 * US);
  g_assert_cmpint(test_figure(test_row(rows, "name", "m:f/1"), "total_ns"), ==, 8 * US);
}

static void test_other_files_are_named(void) {
  assert_ends(BEAMLINE("report", "summary", test_source("docs/images/tree.png")), 1, "PNG");
  assert_ends(BEAMLINE("report", "summary", test_write("m.beam", "FOR1\0\0\0\4BEAM", 12)), 1,
              "a compiled BEAM module");
  assert_ends(BEAMLINE("report", "summary", test_write("noise", "\2\xfe\0\x91\x17\0\3\xc8", 8)), 1,
              "its bytes are in no format");
  assert_ends(BEAMLINE("report", "summary", write_text("shop:fib/1 2150 18.45 289\nshop:run/0 1 0.0 0\n")), 1,
              "with no header");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/foreign/tables", test_tables);
  g_test_add_func("/foreign/parts-of-tables", test_parts_of_tables);
  g_test_add_func("/foreign/total-beside-parts", test_a_total_beside_its_parts_is_not_added);
  g_test_add_func("/foreign/old-eprof", test_old_eprof_has_no_times);
  add_on_releases("/foreign/dbg", (const char *[]){"system", "29", NULL}, test_dbg_keeps_no_value);
  g_test_add_func("/foreign/looking-glass", test_looking_glass);
  g_test_add_func("/foreign/what-we-write", test_what_we_write);
  g_test_add_func("/foreign/chrome-marks", test_chrome_marks);
  g_test_add_func("/foreign/other-files", test_other_files_are_named);
  return g_test_run();
}
