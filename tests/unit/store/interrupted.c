/* A reader can be cancelled, or fail, at any moment, and gives nothing from then on. Whoever uses it must
 * come to an end all the same, and give no result. This stops it at every place from which it is used. */
#include "core/export/convert.h"
#include "core/export/report.h"
#include "core/views/view.h"
#include "tests/support/looks.h"
#include "tests/support/support.h"

#include <execinfo.h>
#include <sqlite3.h>

enum { DEEPEST_STACK = 12 };

/* A place is a call stack, known by its hash. */
static struct {
  GMutex lock;
  GHashTable *known;
  GArray *places; /* guint: to stop at, for the look under way; NULL between looks */
  guint round;    /* which of them is next; the first round stops nowhere, and finds them */
  bool has_stopped;
} plan;

static bool is_time_to_stop(void) {
  void *frames[DEEPEST_STACK];
  guint place = 0;
  for (int depth = backtrace(frames, DEEPEST_STACK); depth-- > 0;)
    place = place * 31 + g_direct_hash(frames[depth]);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&plan.lock);
  if (!plan.places || plan.has_stopped)
    return false;
  if (plan.round == 0 && g_hash_table_add(plan.known, GUINT_TO_POINTER(place)))
    g_array_append_val(plan.places, place);
  plan.has_stopped = plan.round > 0 && place == g_array_index(plan.places, guint, plan.round - 1);
  return plan.has_stopped;
}

/* The linker sends the core's calls of these two here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
gboolean __real_g_cancellable_set_error_if_cancelled(GCancellable *cancellable, GError **error);
gboolean __wrap_g_cancellable_set_error_if_cancelled(GCancellable *cancellable, GError **error);
int __real_sqlite3_step(sqlite3_stmt *statement);
int __wrap_sqlite3_step(sqlite3_stmt *statement);

gboolean __wrap_g_cancellable_set_error_if_cancelled(GCancellable *cancellable, GError **error) {
  if (cancellable && is_time_to_stop())
    g_cancellable_cancel(cancellable);
  return __real_g_cancellable_set_error_if_cancelled(cancellable, error);
}

int __wrap_sqlite3_step(sqlite3_stmt *statement) {
  return is_time_to_stop() ? SQLITE_IOERR : __real_sqlite3_step(statement);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

/* Many looks begin alike, so it leaves out the places of earlier ones. Gives the number of stops. */
static int stop_everywhere(const char *path, TestLook look, gconstpointer what, const char *name) {
  g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
  int stops = 0;
  for (plan.round = 0; plan.round <= places->len; plan.round++) {
    g_autoptr(BlWorkspace) workspace = bl_workspace_open(path, NULL);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, cancellable);
    plan.has_stopped = false;
    plan.places = places;
    if (look(workspace, reader, what, test_scratch("")) && plan.has_stopped)
      g_test_fail_printf("%s of %s came to a result without all that it asked for", name, path);
    plan.places = NULL;
    stops += plan.has_stopped;
  }
  return stops;
}

static void test_samples(void) {
  static const char *const samples[] = {"hot-function", "leak", "slow-route"};
  g_autoptr(GHashTable) known = plan.known = g_hash_table_new(NULL, NULL);
  int stops = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
    g_autofree char *path = g_strdup_printf("%s/%s.beamline", test_source("data/samples"), samples[i]);
    for (const BlReport *const *report = bl_all_reports(); *report; report++)
      stops += stop_everywhere(path, test_look_at_report, *report, (*report)->name);
    for (const BlFormat *const *format = bl_formats; *format; format++)
      stops += stop_everywhere(path, test_look_at_format, *format, (*format)->name);
    for (const BlView *const *view = bl_all_views(); *view; view++)
      stops += stop_everywhere(path, test_look_at_view, *view, (*view)->name);
    stops += stop_everywhere(path, test_look_at_processes, NULL, "The inspector");
  }
  g_test_message("%d stops", stops);
  g_assert_cmpint(stops, >, 200);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/interrupted/samples", test_samples);
  return g_test_run();
}
