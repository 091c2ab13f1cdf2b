#include "core/features/code/views/views.h"

#include "core/analysis/search.h"
#include "core/base/error.h"
#include "core/features/requests/views/views.h"

static void release(gpointer options) {
  g_clear_pointer(&((BlCodeOptions *)options)->comparison, bl_comparison_unref);
}

GBytes *bl_code_options_pack(BlCodeOptions options) {
  if (options.comparison)
    bl_comparison_ref(options.comparison);
  return bl_view_options_new(&options, sizeof options, release);
}

bool bl_code_options_read(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error) {
  const char *name = bl_flags_get(flags, "function");
  const char *percent = bl_flags_get(flags, "threshold");
  g_autoptr(BlCode) code = name ? bl_code_get(reader) : NULL;
  BlCodeOptions options = {.function = code ? bl_code_find_function(code, name) : 0,
                           .threshold = percent ? g_strtod(percent, NULL) / 100 : BL_USUAL_THRESHOLD,
                           .shape = {.keeps_recursion = bl_flags_has(flags, "keep-recursion"),
                                     .is_inverted = bl_flags_has(flags, "invert")}};
  if (!bl_request_options_read(flags, reader, request, error))
    return false;
  options.takes_tail = bl_flags_has(flags, "tail");
  options.route = BL_VIEW_OPTIONS(BlRequestOptions, request)->route;
  g_bytes_unref(request->options);
  request->search = g_strdup(bl_flags_get(flags, "search"));
  request->options = bl_code_options_pack(options);
  return !name || options.function ||
         (bl_reader_check(reader, error) &&
          bl_fail(error, BL_ERROR_INPUT, "%s has no function “%s”; spell one as module:function/arity.",
                  bl_reader_get_recording(reader)->title, name));
}
