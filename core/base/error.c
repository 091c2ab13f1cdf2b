#include "core/base/error.h"

G_DEFINE_QUARK(bl_error, bl_error)

bool bl_fail(GError **error, BlErrorCode code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  /* File names need not be UTF-8, and labels must be. */
  g_autofree char *valid = g_utf8_make_valid(message, -1);
  g_set_error_literal(error, BL_ERROR, (int)code, valid);
  return false;
}

bool bl_fail_to_write(GError **error, const char *path, const char *cause) {
  return bl_fail(error, BL_ERROR_OUTPUT, "%s cannot be written: %s.", path, cause);
}
