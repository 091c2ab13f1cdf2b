#include "core/record/session/follow.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/import/spool/format.h"

enum { PATIENCE_SECONDS = 120, MOST_READ = 1 << 20 };

/* A byte at a time, so that it takes nothing after `last`. Gives whether that came. */
static bool read_until(GSocket *socket, const char *last, GString *text) {
  g_socket_set_timeout(socket, PATIENCE_SECONDS);
  for (char byte = 0; text->len < MOST_READ && g_socket_receive(socket, &byte, 1, NULL, NULL) == 1;) {
    g_string_append_c(text, byte ? byte : ' ');
    if (byte == '\n' && last && g_str_has_suffix(text->str, last))
      return true;
  }
  return false;
}

/* Gives what it printed up to `last`. */
static char *call(BlHelper *helper, const BlRecordPlan *plan, const char *function, const char *path,
                  const char *last, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (!bl_launch_script(helper, plan->gateways[0], "follow.sh", (const char *[]){function, path, NULL},
                        error))
    return NULL;
  if (read_until(helper->output, last, text))
    return g_strdup(text->str);
  read_until(helper->errors, NULL, text);
  g_autofree char *complaint =
      bl_helper_dup_complaint(plan->gateways[0] ? plan->gateways[0] : "env", text->str);
  bl_fail(error, BL_ERROR_INPUT, "%s", complaint);
  return NULL;
}

GArray *bl_follow_start(const BlRecordPlan *plan, GError **error) {
  static const char mark[] = "spool: ";
  g_auto(BlHelper) lister = {0};
  g_autofree char *list = call(&lister, plan, "list", plan->followed, "listed\n", error);
  if (!list)
    return NULL;
  g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
  g_autoptr(GArray) helpers = g_array_new(FALSE, TRUE, sizeof(BlHelper));
  g_array_set_clear_func(helpers, (GDestroyNotify)bl_helper_clear);
  for (char **line = lines; *line && helpers->len < BL_MAX_NODES; line++) {
    if (!g_str_has_prefix(*line, mark))
      continue;
    g_array_set_size(helpers, helpers->len + 1);
    g_autofree char *head = call(&g_array_index(helpers, BlHelper, helpers->len - 1), plan, "follow",
                                 *line + strlen(mark), BL_SPOOL_SIGNATURE, error);
    if (!head)
      return NULL;
  }
  g_autofree char *name = g_filename_display_name(plan->followed);
  if (helpers->len == 0)
    bl_fail(error, BL_ERROR_INPUT,
            "%s is not being recorded. A flight recorder keeps no file, so watch its node instead.", name);
  return helpers->len > 0 ? g_steal_pointer(&helpers) : NULL;
}
