/* OpenTelemetry's spans, in and out. The fuzzer's seeds hold the same four spans in each encoding. */
#include "tests/support/service.h"

#define SEED(name) test_source("tests/fuzz/inputs/otlp/seed-" name)

static void test_encodings_agree(void) {
  g_autoptr(JsonNode) routes = REPORT("requests", SEED("lines"));
  JsonObject *carts = test_row(routes, "name", "GET /carts/:id");
  g_assert_cmpuint(test_count(routes), ==, 3);
  g_assert_cmpint(test_figure(carts, "count"), ==, 2);
  g_assert_cmpint(test_figure(carts, "errors"), ==, 1);
  g_assert_cmpint(test_figure(carts, "total_ns"), ==, 40 * BL_MILLISECOND_NS);
  g_assert_cmpstr(test_text(test_row(routes, "name", "SELECT carts"), "kind"), ==, "span");
  g_assert_cmpstr(test_text(test_row(routes, "name", "GET /find"), "kind"), ==, "request");
  assert_ends(BEAMLINE("convert", "otlp", SEED("lines"), "-o", "ours.json"), 0, "");
  for (const char *const *path =
           (const char *[]){SEED("protobuf"), SEED("protobuf-lengths"), "ours.json", NULL};
       *path; path++) {
    assert_ends(BEAMLINE("import", *path, "-f", "-o", OUT), 0, "");
    g_autoptr(JsonNode) same = REPORT("requests", OUT);
    g_assert_true(json_node_equal(routes, same));
    assert_no_secret();
  }
  assert_ends(BEAMLINE("export", "waterfall", OUT, "-o", "waterfall.png"), 0, "");
  assert_ends(BEAMLINE("export", "report", OUT, "-o", "report.html"), 0, "");
}

static void test_damage_is_named(void) {
  g_autoptr(GBytes) lines = test_read(SEED("lines"));
  test_write("half.json", g_bytes_get_data(lines, NULL), g_bytes_get_size(lines) - 50);
  assert_ends(BEAMLINE("report", "requests", "half.json"), 0,
              "Only 2 spans of half.json could be read: the JSON that starts on line 2 is cut short");
  g_autoptr(GBytes) message = test_read(SEED("protobuf"));
  test_write("half.pb", g_bytes_get_data(message, NULL), g_bytes_get_size(message) - 5);
  assert_ends(BEAMLINE("report", "requests", "half.pb"), 1,
              "half.pb cannot be read: its protobuf is cut short");
  g_autofree char *brackets = g_strnfill(1000000, '[');
  g_autofree char *deep = g_strconcat("{\"resourceSpans\":", brackets, NULL);
  test_write("deep.json", deep, strlen(deep));
  assert_ends(BEAMLINE("report", "requests", "deep.json"), 1, "is nested too deeply");
}

static void test_it_lies_on_the_axis_of_a_recording(void) {
  const char *erl = test_prepare_module("system", "spans");
  test_compile(erl, "telemetry");
  g_auto(TestRun) run = record_call(erl, "", "spans main work 50 2");
  assert_ends(BEAMLINE("convert", "otlp", OUT, "-o", "spans.json"), 0, "");
  assert_ends(BEAMLINE("import", OUT, "spans.json", "-o", "both.beamline"), 0, "");
  assert_ends(RUN("mv", "both.beamline", OUT), 0, "");
  g_autoptr(JsonNode) routes = REPORT("requests", OUT);
  g_assert_cmpint(test_figure(test_row(routes, "name", "shop.order"), "count"), ==, 50);
  g_assert_cmpint(test_figure(test_row(routes, "name", "shop.order (OTLP)"), "count"), ==, 50);
  g_assert_cmpfloat(
      query_number("SELECT count(*) FROM (SELECT 1 FROM spans GROUP BY from_ns, to_ns HAVING count(*) = 2)"),
      ==, 50);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/otlp/encodings-agree", test_encodings_agree);
  g_test_add_func("/otlp/damage-is-named", test_damage_is_named);
  g_test_add_func("/otlp/on-the-axis-of-a-recording", test_it_lies_on_the_axis_of_a_recording);
  return g_test_run();
}
