#include "tests/bench/measure.h"

#include <sys/resource.h>
#include <sys/wait.h>

bool all_met = true;

const char *judge(bool is_met) {
  all_met &= is_met;
  return is_met ? "met" : "MISSED";
}

double now_ms(void) {
  return (double)g_get_monotonic_time() / 1000;
}

static int compare_doubles(const void *a, const void *b) {
  return BL_COMPARE(*(const double *)a, *(const double *)b);
}

double median(double *values, size_t count) {
  qsort(values, count, sizeof *values, compare_doubles);
  return values[count / 2];
}

Cost run_once(const char *const *arguments) {
  GPid child = 0;
  int status = -1;
  struct rusage usage = {0};
  double start_ms = now_ms();
  if (g_spawn_async(NULL, (char **)arguments, NULL,
                    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                    &child, NULL))
    wait4(child, &status, 0, &usage);
  if (status != 0)
    g_error("%s failed", g_strjoinv(" ", (char **)arguments));
  return (Cost){now_ms() - start_ms, (double)usage.ru_maxrss * 1024 / 1e6};
}

Cost import_once(const char *program, const char *name) {
  g_autofree char *trace = g_strconcat(name, ".trc", NULL);
  g_autofree char *workspace = g_strconcat(name, ".beamline", NULL);
  return run_once((const char *[]){program, "import", trace, "-o", workspace, "--force", NULL});
}

BlWorkspace *open_workspace(const char *path) {
  g_autoptr(GError) error = NULL;
  BlWorkspace *workspace = bl_load_open(&(BlLoadRequest){.paths = (const char *[]){path, NULL}}, &error);
  g_assert_no_error(error);
  return workspace;
}

void draw(BlWorkspace *workspace, const BlView *view, const BlViewRequest *request, cairo_t *cr) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlScene) scene = view->build(reader, request);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, &bl_light_theme, NULL, 1, false);
  scene->class->paint(scene, painter, &request->viewport);
  g_assert_true(bl_reader_is_ok(reader));
}

BlViewRequest request_for(BlSpan range) {
  return (BlViewRequest){.viewport = {.width = WIDTH, .height = HEIGHT, .range = range},
                         .columns_per_unit = 1,
                         .is_quick = true};
}

char *dup_output(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *command = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  char *output = NULL;
  g_autofree char *remarks = NULL;
  int status = -1;
  if (!g_spawn_command_line_sync(command, &output, &remarks, &status, NULL) || status != 0)
    g_error("%s failed: %s%s", command, output, remarks);
  return output;
}
