/* Real files, cut and damaged, through the whole pipeline. */
#include "core/term/term.h"
#include "tests/support/terms.h"

static GByteArray *read_fixture(const char *name) {
  return g_bytes_unref_to_array(test_read(test_fixture(name)));
}

static BlWorkspace *try_import(const uint8_t *bytes, size_t size, GError **error) {
  const char *const paths[] = {test_write("hurt.trc", bytes, size), NULL};
  return bl_load_import(&(BlLoadRequest){.paths = paths, .budget = {256, 256, 1 << 20, 64}},
                        test_scratch("hurt.beamline"), error);
}

/* The offset of a record in an undamaged file. */
static guint record_at(const GByteArray *file, int index) {
  guint at = 0;
  for (; index > 0; index--)
    at += 5 + bl_read_u32(file->data + at + 1);
  return at;
}

static void test_cut_at_every_byte(void) {
  g_autoptr(GByteArray) file = read_fixture("ip_drop_otp25.trc");
  int64_t whole_records = 0;
  for (guint size = 0, boundary = 0; size <= file->len; size++) {
    bool is_drop = boundary < file->len && file->data[boundary] == 1;
    if (boundary < file->len &&
        size == boundary + 5 + (is_drop ? 0 : bl_read_u32(file->data + boundary + 1))) {
      whole_records += !is_drop;
      boundary = size;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(BlWorkspace) workspace = try_import(file->data, size, &error);
    if (whole_records == 0) {
      g_assert_null(workspace);
      assert_contains(error->message, "hurt.trc");
      continue;
    }
    g_assert_no_error(error);
    const BlRecording *recording = bl_workspace_get_recording(workspace);
    g_assert_cmpint(recording->records, ==, whole_records);
    g_assert_cmpint(test_warning(recording, "truncated") != NULL, ==, size != boundary);
    g_assert_null(test_warning(recording, "damaged"));
  }
  g_assert_cmpint(whole_records, ==, 12);
}

static void test_one_bad_byte_costs_one_record(void) {
  g_autoptr(GByteArray) file = read_fixture("signals_otp25.trc");
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (guint at = record_at(file, 2); at < record_at(file, 5); at++) {
    uint8_t flip = (uint8_t)g_rand_int_range(random, 1, 256);
    file->data[at] ^= flip;
    g_autoptr(BlWorkspace) workspace = try_import(file->data, file->len, NULL);
    file->data[at] ^= flip;
    g_assert_nonnull(workspace);
    const BlRecording *recording = bl_workspace_get_recording(workspace);
    g_assert_cmpint(recording->records, ==, test_warning(recording, "damaged") ? 55 : 56);
    g_assert_null(test_warning(recording, "truncated"));
  }
}

static void test_says_where_the_damage_is(void) {
  g_autoptr(GByteArray) file = read_fixture("signals_otp25.trc");
  guint from = record_at(file, 3);
  guint to = record_at(file, 6);
  memset(file->data + from, 0, to - from);
  g_auto(TestRecording) test = test_recording(try_import(file->data, file->len, NULL));
  g_autofree char *place = g_strdup_printf("%u bytes were skipped in 1 place, at byte %u.", to - from, from);
  g_assert_cmpint(test.recording->records, ==, 53);
  assert_contains(test_warning(test.recording, "damaged"), place);
}

static void test_lost_beginning(void) {
  g_autoptr(GByteArray) file = read_fixture("signals_otp25.trc");
  g_auto(TestRecording) test = test_recording(try_import(file->data + 20, file->len - 20, NULL));
  g_assert_cmpint(test.recording->records, ==, 55);
  assert_contains(test_warning(test.recording, "damaged"), "at byte 0.");
}

static void test_raw_bytes_are_a_record(void) {
  static const uint8_t hello[] = {0, 0, 0, 0, 5, 'h', 'e', 'l', 'l', 'o'};
  g_autoptr(GByteArray) file = read_fixture("signals_otp25.trc");
  g_byte_array_prepend(
      g_byte_array_append(g_byte_array_append(file, hello, sizeof hello), hello, sizeof hello), hello,
      sizeof hello);
  g_auto(TestRecording) test = test_recording(try_import(file->data, file->len, NULL));
  g_assert_cmpint(test.recording->records, ==, 59);
  g_assert_cmpuint(test.recording->warnings->len, ==, 0);
}

static void test_damage_across_blocks(void) {
  enum { RECORDS = 40000, HOLES = 25 };
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < RECORDS; i++)
    g_string_append_printf(text, "{trace_ts,<1>,send,{n,%d},<2>,@%d} ", i, i);
  g_autoptr(GByteArray) file = test_trace(text->str);
  guint size = file->len / RECORDS;
  for (guint hole = 1; hole <= HOLES; hole++)
    memset(file->data + (size_t)hole * 1500 * size + 2, 0xfe, (size_t)700 * size - 4);
  g_auto(TestRecording) test = test_recording(try_import(file->data, file->len, NULL));
  g_assert_cmpint(test.recording->records, ==, RECORDS - HOLES * 700);
  assert_contains(test_warning(test.recording, "damaged"), "in 25 places");
}

/* Each decoy is a binary, which holds the start of a record whose list is the next 40,000 decoys. */
static void test_overlapping_decoys(void) {
  enum { DECOYS = 400000, GAP = 128 * 1024 };
  static const char decoy[] = "m\0\0\0\x10"
                              "\0\0\x10\0\0"
                              "\x83h\2d\0\0l\0\0\x9c\x40";
  g_autoptr(GByteArray) file = test_trace("{trace_ts,<1>,send,first,<2>,@1}");
  g_autoptr(GByteArray) last = test_trace("{trace_ts,<1>,send,last,<2>,@2}");
  for (int i = 0; i < DECOYS; i++)
    g_byte_array_append(file, (const uint8_t *)decoy, sizeof decoy - 1);
  g_byte_array_set_size(file, file->len + GAP);
  memset(file->data + file->len - GAP, 0xfe, GAP);
  g_byte_array_append(file, last->data, last->len);
  g_auto(TestRecording) test = test_recording(try_import(file->data, file->len, NULL));
  g_assert_cmpint(test.recording->records, ==, 2);
  assert_contains(test_warning(test.recording, "damaged"), "in 1 place");
}

static void test_cut_ttb_info(void) {
  g_autoptr(GByteArray) log = read_fixture("ttb_otp25/b@127.0.0.1-ttb");
  g_autoptr(GByteArray) info = read_fixture("ttb_otp25/b@127.0.0.1-ttb.ti");
  test_write("b-ttb.ti", info->data, info->len - 3);
  g_auto(TestRecording) test = test_recording(test_import(test_write("b-ttb", log->data, log->len), NULL));
  g_assert_cmpstr(test_actor(&test, "pong")->pid, ==, "<0.90.0>");
  assert_contains(test_warning(test.recording, "truncated"), "b-ttb.ti");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/damage/cut-at-every-byte", test_cut_at_every_byte);
  g_test_add_func("/damage/one-bad-byte-costs-one-record", test_one_bad_byte_costs_one_record);
  g_test_add_func("/damage/says-where-the-damage-is", test_says_where_the_damage_is);
  g_test_add_func("/damage/lost-beginning", test_lost_beginning);
  g_test_add_func("/damage/raw-bytes-are-a-record", test_raw_bytes_are_a_record);
  g_test_add_func("/damage/across-blocks", test_damage_across_blocks);
  g_test_add_func("/damage/overlapping-decoys", test_overlapping_decoys);
  g_test_add_func("/damage/cut-ttb-info", test_cut_ttb_info);
  return g_test_run();
}
