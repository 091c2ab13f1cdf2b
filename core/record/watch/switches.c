#include "core/record/watch/switches.h"

#include "core/base/error.h"
#include "core/record/options/aspects.h"
#include "core/record/options/probe-script.h"
#include "core/record/options/settings.h"
#include "core/record/session/spool.h"

struct BlWatchSwitches {
  BlWatch *watch;
  BlRecordOptions options; /* `with` names every aspect that is on */
  char *untraced_mode;
};

/* Takes the list. */
static GStrv with_item(GStrv list, const char *item, bool is_there) {
  g_auto(GStrv) before = list;
  g_autoptr(GStrvBuilder) items = g_strv_builder_new();
  for (char **other = before; *other; other++)
    if (!g_str_equal(*other, item))
      g_strv_builder_add(items, *other);
  if (is_there)
    g_strv_builder_add(items, item);
  return g_strv_builder_end(items);
}

/* What is only for tracing is remembered while that is off, and left out here. */
static BlRecordOptions dup_effective(const BlRecordOptions *options) {
  BlRecordOptions effective = bl_record_options_copy(options);
  bool is_traced = g_str_equal(options->mode, BL_SWITCH_TRACE);
  g_autoptr(GStrvBuilder) without = g_strv_builder_new();
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    if (!bl_aspects_have(options->with, aspect->name) || (aspect->needs_events && !is_traced))
      g_strv_builder_add(without, aspect->name);
  effective.without = g_strv_builder_end(without);
  if (is_traced)
    return effective;
  g_clear_pointer(&effective.calls, g_strfreev);
  g_clear_pointer(&effective.one_in, g_free);
  g_clear_pointer(&effective.filters, g_strfreev);
  effective.uses_sudo = FALSE;
  if (bl_is_probe_tool(effective.backend))
    g_clear_pointer(&effective.backend, g_free);
  return effective;
}

static void split(char ***list) {
  g_auto(GStrv) before = *list;
  *list = bl_settings_split(before);
}

static void fill_in_defaults(BlRecordOptions *options) {
  g_autofree char *mode = options->mode;
  options->mode = g_ascii_strdown(mode                                                   ? mode
                                  : options->calls || bl_is_probe_tool(options->backend) ? BL_SWITCH_TRACE
                                                                                         : "sample",
                                  -1);
  options->last = options->last ? options->last : g_strdup("5min");
  options->interval = options->interval ? options->interval : g_strdup("100ms");
  split(&options->nodes);
  split(&options->addresses);
  split(&options->with);
  options->with = with_item(options->with, "top", true);
}

BlWatchSwitches *bl_watch_switches_new(const BlRecordOptions *options, const char *folder, GError **error) {
  g_autoptr(BlWatchSwitches) switches = g_new(BlWatchSwitches, 1);
  *switches = (BlWatchSwitches){.options = bl_record_options_copy(options)};
  BlRecordOptions *own = &switches->options;
  fill_in_defaults(own);
  g_autoptr(BlRecordPlan) checked = bl_watch_plan(own, error);
  if (!checked || (folder && !bl_spool_try_folder(folder, error)))
    return NULL;
  g_auto(GStrv) asked = own->with;
  own->with = with_item(bl_aspects_choose(own, NULL), "states", false);
  g_clear_pointer(&own->without, g_strfreev);
  switches->untraced_mode = g_strdup(g_str_equal(own->mode, BL_SWITCH_TRACE) ? "sample" : own->mode);
  g_auto(BlRecordOptions) effective = dup_effective(own);
  switches->watch = bl_watch_start(&effective, error);
  return switches->watch ? g_steal_pointer(&switches) : NULL;
}

void bl_watch_switches_free(BlWatchSwitches *switches) {
  g_clear_pointer(&switches->watch, bl_watch_free);
  bl_record_options_clear(&switches->options);
  g_free(switches->untraced_mode);
  g_free(switches);
}

BlWatch *bl_watch_switches_get_watch(const BlWatchSwitches *switches) {
  return switches->watch;
}

/* Takes the options. */
static bool apply(BlWatchSwitches *switches, BlRecordOptions options, GError **error) {
  g_auto(BlRecordOptions) effective = dup_effective(&options);
  bool is_applied = options.followed ? bl_fail(error, BL_ERROR_USAGE,
                                               "A recording that is followed takes what its own options say.")
                                     : bl_watch_change(switches->watch, &effective, error);
  bl_record_options_clear(is_applied ? &switches->options : &options);
  if (is_applied)
    switches->options = options;
  return is_applied;
}

bool bl_watch_switches_is_on(const BlWatchSwitches *switches, const char *name) {
  return g_str_equal(name, switches->options.mode) || bl_aspects_have(switches->options.with, name);
}

bool bl_watch_switches_set(BlWatchSwitches *switches, const char *name, bool is_on, GError **error) {
  BlRecordOptions options = bl_record_options_copy(&switches->options);
  if (g_str_equal(name, BL_SWITCH_TRACE)) {
    g_free(options.mode);
    options.mode = g_strdup(is_on ? name : switches->untraced_mode);
  } else {
    options.with = with_item(options.with, name, is_on);
  }
  return apply(switches, options, error);
}

const char *bl_watch_switches_get_interval(const BlWatchSwitches *switches) {
  return switches->options.interval;
}

bool bl_watch_switches_set_interval(BlWatchSwitches *switches, const char *interval, GError **error) {
  BlRecordOptions options = bl_record_options_copy(&switches->options);
  g_free(options.interval);
  options.interval = g_strdup(interval);
  return apply(switches, options, error);
}

bool bl_watch_switches_add_node(BlWatchSwitches *switches, const char *text, GError **error) {
  g_auto(GStrv) words = bl_settings_split((char *[]){(char *)text, NULL});
  bool has_addresses = switches->options.addresses[0] != NULL;
  if (g_strv_length(words) != 1U + has_addresses)
    return bl_fail(error, BL_ERROR_USAGE,
                   has_addresses ? "Write NAME@HOST HOST:PORT, as for the other nodes."
                                 : "Write one node as NAME@HOST.");
  if (g_strv_contains((const char *const *)switches->options.nodes, words[0]))
    return bl_fail(error, BL_ERROR_USAGE, "%s is already being watched.", words[0]);
  if (has_addresses && g_strv_contains((const char *const *)switches->options.addresses, words[1]))
    return bl_fail(error, BL_ERROR_USAGE, "%s is the address of another node.", words[1]);
  BlRecordOptions options = bl_record_options_copy(&switches->options);
  options.nodes = with_item(options.nodes, words[0], true);
  if (has_addresses)
    options.addresses = with_item(options.addresses, words[1], true);
  return apply(switches, options, error);
}

bool bl_watch_switches_remove_node(BlWatchSwitches *switches, const char *name, GError **error) {
  BlRecordOptions options = bl_record_options_copy(&switches->options);
  for (guint i = 0; switches->options.addresses[0] && switches->options.nodes[i]; i++)
    if (g_str_equal(switches->options.nodes[i], name))
      options.addresses = with_item(options.addresses, switches->options.addresses[i], false);
  options.nodes = with_item(options.nodes, name, false);
  if (options.gateways)
    options.gateways = with_item(options.gateways, name, false);
  return apply(switches, options, error);
}
