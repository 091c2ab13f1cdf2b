#include "core/export/table.h"
#include "tests/support/support.h"

static void assert_table(BlTableFormat format, const char *const *names, const char *expected) {
  static const BlColumn columns[] = {
      {"name", "Name", BL_CELL_TEXT}, {"time_ns", "Time", BL_CELL_DURATION}, {0}};
  g_autofree char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  g_autoptr(BlTable) table = bl_table_new(stream, format, columns, false);
  for (int64_t i = 0; names[i]; i++)
    bl_table_add_row(table, (const BlCell[]){{.text = names[i]}, {.number = i ? 1500 : BL_UNKNOWN}});
  bl_table_finish(table);
  fclose(stream);
  g_assert_cmpstr(text, ==, expected);
}

static void test_csv_keeps_text_text(void) {
  assert_table(
      BL_TABLE_CSV, (const char *[]){"=1+1", "+a", "-a", "@a", " =a", "a,\"b\"\nc", "a-b", NULL},
      "name,time_ns\n'=1+1,\n'+a,1500\n'-a,1500\n'@a,1500\n' =a,1500\n\"a,\"\"b\"\"\nc\",1500\na-b,1500\n");
}

static void test_json_escapes(void) {
  assert_table(BL_TABLE_JSON, (const char *[]){"\"\\\n\x1f倉", NULL},
               "[\n{\"name\": \"\\\"\\\\\\n\\u001f倉\", \"time_ns\": null}\n]\n");
}

static void test_text_aligns_and_cannot_drive_a_terminal(void) {
  assert_table(BL_TABLE_TEXT, (const char *[]){"倉庫", "\033[2J", NULL},
               "Name        Time\n倉庫           –\n\\x1b[2J  1.50 µs\n");
}

static void test_no_rows(void) {
  assert_table(BL_TABLE_JSON, (const char *[]){NULL}, "[]\n");
  assert_table(BL_TABLE_CSV, (const char *[]){NULL}, "name,time_ns\n");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/table/csv-keeps-text-text", test_csv_keeps_text_text);
  g_test_add_func("/table/json-escapes", test_json_escapes);
  g_test_add_func("/table/text-aligns", test_text_aligns_and_cannot_drive_a_terminal);
  g_test_add_func("/table/no-rows", test_no_rows);
  return g_test_run();
}
