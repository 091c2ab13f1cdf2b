#include "core/record/options/aspects.h"

#include "core/record/options/settings.h"

const BlAspect bl_aspects[] = {
    {"schedulers", "Schedulers", "Where each process runs, and its migrations", true, true},
    {"messages", "Messages", "Their sizes and labels, and who sent them to whom", true, true},
    {"gc", "Garbage collection", "Pauses and heap sizes", true, true},
    {"ports", "Ports", "Sockets and other drivers", true, true},
    {"groups", "Node groups", "Those of global_group and s_group", true, false},
    {"samples", "Counters", "Run queues, memory, mailboxes and CPU time, at an interval", true, false},
    {"stacks", "Stacks", "Samples of where processes compute and where they are blocked", true, false},
    {"memory", "Memory", "Who holds it: processes, binaries and tables", true, false},
    {"labels", "Labels", "What processes call themselves, and their supervisors’ ids for them", true, false},
    {"requests", "Requests", "The spans of :telemetry, named by their routes", true, false},
    {"runnable", "Exact runnable states", "By system_profile, which doubles the cost", false, true},
    {"sequences", "Sequence charts", "Those of seq_trace and et:trace_me", false, true},
    {"top", "Top processes", "Costs a hundredth of one scheduler at most", false, false},
    {"traffic", "Traffic", "Between nodes, from the VM’s own counters. Costs nothing for each message", false,
     false},
    {"migrations", "Migrations", "Summed on the node. Costs a busy program up to a fifth more CPU time",
     false, false},
    {"locks", "Locks", "Their counters, on a VM that is built to count them", false, false},
    {0},
};

static bool switch_aspects(const char *option, char **options, bool is_on, bool *states, GError **error) {
  const char *names[G_N_ELEMENTS(bl_aspects)];
  for (size_t i = 0; i < G_N_ELEMENTS(bl_aspects); i++)
    names[i] = bl_aspects[i].name;
  g_auto(GStrv) items = bl_settings_split(options);
  for (char **item = items; *item; item++) {
    const char *name = bl_settings_choose(option, *item, names, error);
    if (!name)
      return false;
    for (size_t i = 0; names[i]; i++)
      states[i] = names[i] == name ? is_on : states[i];
  }
  return true;
}

GStrv bl_aspects_choose(const BlRecordOptions *options, GError **error) {
  bool states[G_N_ELEMENTS(bl_aspects)];
  for (size_t i = 0; i < G_N_ELEMENTS(bl_aspects); i++)
    states[i] = bl_aspects[i].is_default;
  /* Without the NIF, stacks are asked for, which disturbs what is traced beside them. */
  bool has_nif = !options->backend || g_ascii_strcasecmp(options->backend, "nif") == 0;
  bool is_sample = options->mode && g_ascii_strcasecmp(options->mode, "sample") == 0;
  if (!switch_aspects("", (char *[]){"stacks", NULL}, has_nif || is_sample, states, error) ||
      !switch_aspects("--with", options->with, true, states, error) ||
      !switch_aspects("--without", options->without, false, states, error))
    return NULL;
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  g_strv_builder_add(names, "states");
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    if (states[aspect - bl_aspects])
      g_strv_builder_add(names, aspect->name);
  return g_strv_builder_end(names);
}

bool bl_aspect_suits(const BlAspect *aspect, const char *mode) {
  bool is_sample = g_str_equal(mode, "sample");
  if (g_str_equal(aspect->name, "migrations"))
    return is_sample || g_str_equal(mode, "counters");
  if (g_strv_contains((const char *[]){"stacks", "memory", "labels", "requests", NULL}, aspect->name))
    return is_sample || g_str_equal(mode, "trace");
  return !aspect->needs_events || g_str_equal(mode, "trace");
}

bool bl_aspects_have(GStrv aspects, const char *name) {
  return g_strv_contains((const char *const *)aspects, name);
}
