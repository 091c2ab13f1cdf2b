/* usage: manual -p /samples|/screenshots. Makes the files of data/samples and docs/images anew. */
#include "tests/gui/driver.h"
#include "tests/support/storefront.h"

#include <cairo.h>

enum { WIDTH = 1280, HEIGHT = 720 };

static const char *sample(const char *name) {
  g_autofree char *path = g_strdup_printf("data/samples/%s.beamline", name);
  return test_source(path);
}

/* Two nodes and some calls are recorded, so that every page has data. */
static void record(const char *fault, const char *path) {
  g_autoptr(TestStorefront) storefront = test_storefront_open(fault);
  assert_ends(BEAMLINE("record", "-f", "-o", path, "--node", SHOP, "--node", LEDGER, "--duration", "4s",
                       "--calls", "storefront:route/2"),
              0, "saved");
}

static void record_samples(void) {
  record("slow_route", sample("slow-route"));
  record("hot_function", sample("hot-function"));
  record("leak", sample("leak"));
}

/* Xvfb keeps its screen in a file, in the format of xwd. */
static void take(Gui *gui, const char *name) {
  enum { HEADER_SIZE = 0, BYTES_PER_LINE = 12, COLORS = 19, COLOR_SIZE = 12 };
  gui_do(gui, "mousemove 1390 890 sleep 1");
  gui_await_state(gui, "busy", "false");
  gui_do(gui, "sleep 0.5");
  g_autoptr(GBytes) screen = test_read(test_scratch("Xvfb_screen0"));
  const guint32 *header = g_bytes_get_data(screen, NULL);
  guchar *pixels = (guchar *)header + GUINT32_FROM_BE(header[HEADER_SIZE]) +
                   (size_t)GUINT32_FROM_BE(header[COLORS]) * COLOR_SIZE;
  cairo_surface_t *picture = cairo_image_surface_create_for_data(
      pixels, CAIRO_FORMAT_RGB24, WIDTH, HEIGHT, (int)GUINT32_FROM_BE(header[BYTES_PER_LINE]));
  g_autofree char *path = g_strdup_printf("docs/images/%s.png", name);
  g_assert_cmpint(cairo_surface_write_to_png(picture, test_source(path)), ==, CAIRO_STATUS_SUCCESS);
  cairo_surface_destroy(picture);
}

static void take_page(Gui *gui, const char *page) {
  gui_activate(gui, "page", g_variant_new_string(page));
  take(gui, page);
}

static void take_slow_route(void) {
  g_autoptr(Gui) gui = gui_start(sample("slow-route"));
  take(gui, "overview");
  take_page(gui, "findings");
  gui_click_until(gui, "Slow tail", "page", "'requests'");
  take(gui, "requests");
  gui_click_until(gui, "request 0", "page", "'waterfall'");
  take(gui, "waterfall");
  for (const char *const *page = (const char *[]){"table", "tree", "graph", "schedulers", "nodes", NULL};
       *page; page++)
    take_page(gui, *page);
  gui_do(gui, "key ctrl+r");
  gui_focus(gui, "^Record$");
  take(gui, "record");
}

static void take_hot_function(void) {
  g_autoptr(GBytes) source = test_read(test_source("tests/erlang/storefront.erl"));
  test_write("storefront.erl", g_bytes_get_data(source, NULL), g_bytes_get_size(source));
  g_autoptr(Gui) gui = gui_start(sample("hot-function"));
  gui_click_until(gui, "finding 0", "page", "'flame'");
  take(gui, "flame");
  take_page(gui, "callgraph");
}

static void take_leak(void) {
  g_autoptr(Gui) gui = gui_start(sample("leak"));
  gui_click_until(gui, "finding 0", "page", "'memory'");
  take(gui, "memory");
}

static void take_bottleneck(void) {
  record("bottleneck", "before.beamline");
  record("none", "after.beamline");
  g_autoptr(Gui) gui = gui_start("before.beamline");
  gui_click_until(gui, "finding 0", "page", "'timeline'");
  gui_activate(gui, "select-none", NULL);
  gui_activate(gui, "range",
               g_variant_new("(xx)", 2 * BL_SECOND_NS, 2 * BL_SECOND_NS + 150 * BL_MILLISECOND_NS));
  gui_click(gui, "section 1", NULL);
  take(gui, "timeline");
  gui_activate(gui, "fit", NULL);
  take_page(gui, "what-if");
  gui_activate(gui, "open-paths",
               g_variant_new_bytestring_array((const char *[]){test_scratch("after.beamline")}, 1));
  gui_await_state(gui, "page", "'overview'");
  gui_activate(gui, "compare-with", NULL);
  gui_choose_file(gui, "Compare With", test_scratch("before.beamline"));
  take(gui, "changes");
}

static void take_locks(void) {
  g_autoptr(Gui) gui = gui_start(test_fixture("locks/ets.lcnt.xz"));
  take(gui, "locks");
}

static void take_watch(void) {
  g_autoptr(TestStorefront) storefront = test_storefront_open("slow_route");
  g_autoptr(Gui) gui = gui_start_with((const char *[]){"live", "--node", SHOP, "--node", LEDGER, NULL});
  gui_await_state(gui, "live-shown", "'newest'");
  gui_activate(gui, "page", g_variant_new_string("overview"));
  gui_do(gui, "sleep 6");
  take(gui, "live");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/samples", record_samples);
  g_test_add_func("/screenshots/slow-route", take_slow_route);
  g_test_add_func("/screenshots/hot-function", take_hot_function);
  g_test_add_func("/screenshots/leak", take_leak);
  g_test_add_func("/screenshots/bottleneck", take_bottleneck);
  g_test_add_func("/screenshots/locks", take_locks);
  g_test_add_func("/screenshots/watch", take_watch);
  return g_test_run();
}
