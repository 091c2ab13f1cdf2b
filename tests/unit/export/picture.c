#include "core/export/picture.h"
#include "core/features/processes/views/views.h"
#include "tests/support/terms.h"

/* Forty lanes in which every column differs from the last. */
static TestRecording import_noise(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int process = 1; process <= 40; process++) {
    for (int start = 0; start < 200000; start += 100) {
      int in = start + g_rand_int_range(random, 1, 40);
      int out = in + g_rand_int_range(random, 1, 50);
      g_string_append_printf(text, "{profile,<%d>,active,0,@%d} {trace_ts,<%d>,in,0,@%d} ", process, start,
                             process, in);
      g_string_append_printf(text, "{trace_ts,<%d>,out,0,@%d} {profile,<%d>,inactive,0,@%d} ", process, out,
                             process, out);
    }
  }
  return test_import_text(text->str);
}

static void test_dense_pages_stay_small_and_vector(void) {
  g_auto(TestRecording) test = import_noise();
  BlViewRequest request = {
      .viewport = {.width = 3000, .height = 1300, .range = bl_recording_axis(test.recording)},
      .columns_per_unit = 1};
  for (BlPictureFormat format = BL_PICTURE_SVG; format <= BL_PICTURE_PDF; format++) {
    BlPicture picture = {&bl_timeline_view, &request, &bl_light_theme, format, false};
    g_assert_true(bl_picture_write(test.reader, &picture, test_scratch("page"), NULL));
    g_autoptr(GBytes) page = test_read(test_scratch("page"));
    size_t size = 0;
    const char *bytes = g_bytes_get_data(page, &size);
    const char *bitmap = format == BL_PICTURE_SVG ? "<image" : "/Subtype /Image";
    g_assert_cmpuint(size, >, 100000);
    g_assert_cmpuint(size, <, 5000000);
    g_assert_null(memmem(bytes, size, bitmap, strlen(bitmap)));
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/picture/dense-pages-stay-small-and-vector", test_dense_pages_stay_small_and_vector);
  return g_test_run();
}
