#include "core/base/warnings.h"

static void free_warning(gpointer data) {
  BlWarning *warning = data;
  g_free(warning->code);
  g_free(warning->message);
  g_free(warning);
}

GPtrArray *bl_warnings_new(void) {
  return g_ptr_array_new_with_free_func(free_warning);
}

void bl_warn(GPtrArray *warnings, const char *code, int64_t count, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  BlWarning *warning = g_new(BlWarning, 1);
  *warning = (BlWarning){g_utf8_make_valid(code, -1), count, g_utf8_make_valid(message, -1)};
  g_ptr_array_add(warnings, warning);
}

void bl_warnings_add_all(GPtrArray *warnings, const GPtrArray *more) {
  for (guint i = 0; i < more->len; i++) {
    const BlWarning *warning = more->pdata[i];
    bl_warn(warnings, warning->code, warning->count, "%s", warning->message);
  }
}
