#include "tests/support/support.h"

#include <archive.h>
#include <archive_entry.h>

/* Packs files under their base names, in the order given. */
static const char *pack(const char *name, int format, int filter, const char *const *paths) {
  struct archive *archive = archive_write_new();
  g_assert_cmpint(archive_write_set_format(archive, format), ==, ARCHIVE_OK);
  g_assert_cmpint(archive_write_add_filter(archive, filter), ==, ARCHIVE_OK);
  archive_write_set_bytes_in_last_block(archive, 1);
  g_assert_cmpint(archive_write_open_filename(archive, test_scratch(name)), ==, ARCHIVE_OK);
  for (; *paths; paths++) {
    g_autoptr(GBytes) bytes = test_read(*paths);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, strrchr(*paths, '/') + 1);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)g_bytes_get_size(bytes));
    g_assert_cmpint(archive_write_header(archive, entry), ==, ARCHIVE_OK);
    archive_write_data(archive, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    archive_entry_free(entry);
  }
  archive_write_free(archive);
  return test_scratch(name);
}

static void test_each_compression(void) {
  const int filters[] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD};
  for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
    const char *packed = pack("no-hint", ARCHIVE_FORMAT_RAW, filters[i],
                              (const char *[]){test_fixture("signals_otp25.trc"), NULL});
    g_auto(TestRecording) test = test_recording(test_import(packed, NULL));
    g_assert_cmpint(test.recording->records, ==, 56);
    g_assert_cmpuint(test.recording->warnings->len, ==, 0);
  }
}

static void test_archives_of_a_wrap_set(void) {
  const char *const members[] = {test_fixture("wrap_otp25/wrap4.trc"),
                                 test_fixture("wrap_otp25/wrap0.trc"),
                                 test_write("notes.txt", "hello", 5),
                                 pack("wrap3.trc.gz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP,
                                      (const char *[]){test_fixture("wrap_otp25/wrap3.trc"), NULL}),
                                 test_fixture("wrap_otp25/wrap1.trc"),
                                 NULL};
  const char *const archives[] = {pack("set.tgz", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, members),
                                  pack("set.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members)};
  for (size_t i = 0; i < G_N_ELEMENTS(archives); i++) {
    g_auto(TestRecording) test = test_recording(test_import(archives[i], NULL));
    g_assert_cmpint(test.recording->records, ==, 665);
    assert_contains(test_warning(test.recording, "wrapped"), "wrap3.trc.gz");
    assert_contains(test_warning(test.recording, "skipped_files"), "notes.txt");
  }
}

static void test_cut_compressed_file(void) {
  g_autoptr(GBytes) whole = test_read(test_fixture("checkout.trc.xz"));
  const char *cut = test_write("cut.xz", g_bytes_get_data(whole, NULL), g_bytes_get_size(whole) / 2);
  g_auto(TestRecording) test = test_recording(test_import(cut, NULL));
  g_assert_cmpint(test.recording->records, >, 5000);
  assert_contains(test_warning(test.recording, "truncated"), "cut.xz");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/input/each-compression", test_each_compression);
  g_test_add_func("/input/archives-of-a-wrap-set", test_archives_of_a_wrap_set);
  g_test_add_func("/input/cut-compressed-file", test_cut_compressed_file);
  return g_test_run();
}
