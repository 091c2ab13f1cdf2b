#include "core/record/wishes.h"

#include "core/record/settings.h"

const BlAspect bl_aspects[] = {
    {"schedulers", "Schedulers", "Where each process runs, and its migrations", true, true, false},
    {"messages", "Messages", "Their sizes and labels, and who sent them to whom", true, true, false},
    {"gc", "Garbage collection", "Pauses and heap sizes", true, true, false},
    {"ports", "Ports", "Sockets and other drivers", true, true, false},
    {"groups", "Node groups", "Those of global_group and s_group", true, false, false},
    {"samples", "Counters", "Run queues, memory, mailboxes and CPU time, at an interval", true, false, false},
    {"runnable", "Exact runnable states", "By system_profile, which doubles the cost", false, true, false},
    {"sequences", "Sequence charts", "Those of seq_trace and et:trace_me", false, true, false},
    {"top", "Top processes", "Costs a hundredth of one scheduler at most", false, false, true},
    {"traffic", "Traffic", "Between nodes, from the VM’s own counters. Costs nothing for each message", false,
     false, true},
    {"migrations", "Migrations", "Summed on the node. Costs a busy program up to a fifth more CPU time",
     false, false, true},
    {0},
};

#define LISTS(wishes)                                                                                        \
  {                                                                                                          \
    &(wishes)->command, &(wishes)->nodes, &(wishes)->addresses, &(wishes)->with, &(wishes)->without,         \
        &(wishes)->calls, &(wishes)->processes, &(wishes)->filters, &(wishes)->mailboxes, &(wishes)->logs,   \
        &(wishes)->triggers, NULL                                                                            \
  }
#define TEXTS(wishes)                                                                                        \
  {                                                                                                          \
    &(wishes)->folder, &(wishes)->cookie_file, &(wishes)->vm_args, &(wishes)->mode, &(wishes)->backend,      \
        &(wishes)->one_in, &(wishes)->delay, &(wishes)->around, &(wishes)->interval, &(wishes)->duration,    \
        &(wishes)->max_size, &(wishes)->max_rate, &(wishes)->max_memory, &(wishes)->last, NULL               \
  }

BlRecordWishes bl_record_wishes_copy(const BlRecordWishes *wishes) {
  BlRecordWishes copy = *wishes;
  for (char ****list = (char ***[])LISTS(&copy); *list; list++)
    **list = g_strdupv(**list);
  for (char ***text = (char **[])TEXTS(&copy); *text; text++)
    **text = g_strdup(**text);
  return copy;
}

void bl_record_wishes_clear(BlRecordWishes *wishes) {
  for (char ****list = (char ***[])LISTS(wishes); *list; list++)
    g_strfreev(**list);
  for (char ***text = (char **[])TEXTS(wishes); *text; text++)
    g_free(**text);
}

char *bl_record_wishes_dup_gist(BlRecordWishes *wishes) {
  GString *gist = g_string_new(NULL);
  g_string_append_printf(gist, "%d %d %d\n", wishes->has_exact_sizes, wishes->takes_only_new,
                         wishes->uses_sudo);
  for (char ****list = (char ***[])LISTS(wishes); *list; list++) {
    g_autofree char *items = **list ? g_strjoinv(",", **list) : NULL;
    g_string_append_printf(gist, "%s\n", items ? items : "");
  }
  for (char ***text = (char **[])TEXTS(wishes); *text; text++)
    g_string_append_printf(gist, "%s\n", **text ? **text : "");

  return g_string_free(gist, FALSE);
}

static bool switch_aspects(const char *option, char **wishes, bool is_on, bool *states, GError **error) {
  const char *names[G_N_ELEMENTS(bl_aspects)];
  for (size_t i = 0; i < G_N_ELEMENTS(bl_aspects); i++)
    names[i] = bl_aspects[i].name;
  g_auto(GStrv) items = bl_settings_split(wishes);
  for (char **item = items; *item; item++) {
    const char *name = bl_settings_choose(option, *item, names, error);
    if (!name)
      return false;
    for (size_t i = 0; names[i]; i++)
      states[i] = names[i] == name ? is_on : states[i];
  }
  return true;
}

GStrv bl_aspects_choose(const BlRecordWishes *wishes, GError **error) {
  bool states[G_N_ELEMENTS(bl_aspects)];
  for (size_t i = 0; i < G_N_ELEMENTS(bl_aspects); i++)
    states[i] = bl_aspects[i].is_default;
  if (!switch_aspects("--with", wishes->with, true, states, error) ||
      !switch_aspects("--without", wishes->without, false, states, error))
    return NULL;
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  g_strv_builder_add(names, "states");
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    if (states[aspect - bl_aspects])
      g_strv_builder_add(names, aspect->name);
  return g_strv_builder_end(names);
}

bool bl_aspects_have(GStrv aspects, const char *name) {
  return g_strv_contains((const char *const *)aspects, name);
}
