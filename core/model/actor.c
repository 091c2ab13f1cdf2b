#include "core/model/actor.h"

#include "core/base/units.h"
#include "core/model/definitions.h"

#include <string.h>

const char *bl_state_name(BlState state) {
  static const char *const names[BL_N_STATES] = {"absent",   "alive",  "waiting",
                                                 "runnable", "active", "running"};
  return names[state];
}

const char *bl_cause_name(BlCause cause) {
  static const char *const names[BL_N_CAUSES] = {NULL,   "preemption", "message", "timer", "port",
                                                 "exit", "signal",     "spawn",   "dirty", "suspension"};
  return names[cause];
}

BlFigures bl_figures_unknown(void) {
  BlFigures figures;
  for (int i = 0; i < BL_N_FIGURES; i++)
    figures.of[i] = BL_UNKNOWN;
  return figures;
}

void bl_figures_add(BlFigures *sum, const BlFigures *part) {
  for (int i = 0; i < BL_N_FIGURES; i++)
    if (part->of[i] >= 0)
      sum->of[i] = MIN(MAX(sum->of[i], 0) + part->of[i], BL_TIME_MAX);
}

int64_t bl_figures_busy_ns(const BlFigures *figures) {
  int64_t running_ns = figures->of[BL_FIGURE_RUNNING_NS];
  return running_ns >= 0 ? running_ns : figures->of[BL_FIGURE_ACTIVE_NS];
}

int64_t bl_mean(int64_t total, int64_t count) {
  return total < 0 || count <= 0 ? BL_UNKNOWN : (total + count / 2) / count;
}

const char *bl_actor_exact_title(const BlActor *actor) {
  if (actor->name)
    return bl_atom_as_shown(actor->name);
  if (actor->label)
    return actor->label;
  return actor->entry ? actor->entry : actor->pid;
}

const char *bl_actor_title(const BlActor *actor) {
  const char *title = bl_actor_exact_title(actor);
  return title == actor->entry && actor->readable_entry ? actor->readable_entry : title;
}

char *bl_actor_dup_full_title(const BlActor *actor) {
  const char *title = bl_actor_title(actor);
  return title == actor->pid ? g_strdup(title) : g_strconcat(title, " ", actor->pid, NULL);
}

char *bl_actor_dup_tag(const BlActor *actor, const BlRecording *recording, bool with_pid) {
  const char *node = recording->nodes->len > 1 ? bl_recording_node(recording, actor->node)->name : "";
  return g_strstrip(g_strdup_printf("%.*s %s", (int)strcspn(node, "@"), node, with_pid ? actor->pid : ""));
}

char *bl_actor_dup_life(const BlActor *actor) {
  return g_strdup_printf(
      "From %s to %s",
      actor->start_ns == BL_UNKNOWN ? "before the recording" : bl_format_exact(actor->start_ns).text,
      actor->end_ns == BL_UNKNOWN ? "beyond the recording" : bl_format_exact(actor->end_ns).text);
}

/* Not init:do_boot/3, which runs the code of -eval and -run. */
bool bl_actor_is_of_the_vm(const BlActor *actor) {
  static GRegex *regex;
  if (g_once_init_enter(&regex))
    g_once_init_leave(
        &regex,
        g_regex_new(
            "^(init$|(erl_init|erts_\\w+|erl_prim_loader|erl_signal_\\w+|erl_epmd|prim_\\w+|socket_registry|"
            "application_(controller|master)|code_server|file_server(_2)?|kernel\\w*|logger\\w*|"
            "standard_error\\w*|user(_sup|_drv\\w*)?|group|inet_db|rex|rpc|net_kernel|net_sup|auth|"
            "inet_gethost_native\\w*|inet6?_(tcp|tls)_dist|dist_util|"
            "global(_group(_check)?|_name_server)?|timer_server|elixir_(sup|config|code_server))(:|$))",
            G_REGEX_RAW, 0, NULL));
  const char *name = actor->name ? actor->name : actor->entry;
  return !actor->is_port &&
         (name ? g_regex_match(regex, name, 0, NULL) : bl_actor_get_application(actor) != NULL);
}

const char *bl_actor_get_application(const BlActor *actor) {
  static const char prefix[] = "application ";
  bool is_master = !actor->name && (!actor->entry || g_str_has_prefix(actor->entry, "application_master:"));
  return is_master && actor->label && g_str_has_prefix(actor->label, prefix) ? actor->label + strlen(prefix)
                                                                             : NULL;
}

bool bl_actor_lives_in(const BlActor *actor, BlSpan span) {
  return actor->start_ns < span.to_ns && (actor->end_ns == BL_UNKNOWN || actor->end_ns >= span.from_ns);
}
