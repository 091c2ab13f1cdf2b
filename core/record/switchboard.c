#include "core/record/switchboard.h"

#include "core/base/error.h"
#include "core/record/aspects.h"
#include "core/record/probe-script.h"
#include "core/record/settings.h"
#include "core/record/spool.h"

struct BlSwitchboard {
  BlWatch *watch;
  BlRecordWishes wishes; /* `with` names every aspect that is on */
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
static BlRecordWishes dup_effective(const BlRecordWishes *wishes) {
  BlRecordWishes effective = bl_record_wishes_copy(wishes);
  bool is_traced = g_str_equal(wishes->mode, BL_SWITCH_TRACE);
  g_autoptr(GStrvBuilder) without = g_strv_builder_new();
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    if (!bl_aspects_have(wishes->with, aspect->name) || (aspect->needs_events && !is_traced))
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

static void fill_in_defaults(BlRecordWishes *wishes) {
  g_autofree char *mode = wishes->mode;
  wishes->mode = g_ascii_strdown(mode                                                 ? mode
                                 : wishes->calls || bl_is_probe_tool(wishes->backend) ? BL_SWITCH_TRACE
                                                                                      : "counters",
                                 -1);
  wishes->last = wishes->last ? wishes->last : g_strdup("5min");
  wishes->interval = wishes->interval ? wishes->interval : g_strdup("100ms");
  split(&wishes->nodes);
  split(&wishes->addresses);
  split(&wishes->with);
  wishes->with = with_item(wishes->with, "top", true);
}

BlSwitchboard *bl_switchboard_new(const BlRecordWishes *wishes, const char *folder, GError **error) {
  g_autoptr(BlSwitchboard) board = g_new(BlSwitchboard, 1);
  *board = (BlSwitchboard){.wishes = bl_record_wishes_copy(wishes)};
  BlRecordWishes *own = &board->wishes;
  fill_in_defaults(own);
  g_autoptr(BlRecordPlan) checked = bl_watch_plan(own, error);
  if (!checked || !bl_spool_try_folder(folder, error))
    return NULL;
  g_auto(GStrv) asked = own->with;
  own->with = with_item(bl_aspects_choose(own, NULL), "states", false);
  g_clear_pointer(&own->without, g_strfreev);
  board->untraced_mode = g_strdup(g_str_equal(own->mode, BL_SWITCH_TRACE) ? "counters" : own->mode);
  g_auto(BlRecordWishes) effective = dup_effective(own);
  board->watch = bl_watch_start(&effective, error);
  return board->watch ? g_steal_pointer(&board) : NULL;
}

void bl_switchboard_free(BlSwitchboard *board) {
  g_clear_pointer(&board->watch, bl_watch_free);
  bl_record_wishes_clear(&board->wishes);
  g_free(board->untraced_mode);
  g_free(board);
}

BlWatch *bl_switchboard_get_watch(const BlSwitchboard *board) {
  return board->watch;
}

/* Takes the wishes. */
static bool apply(BlSwitchboard *board, BlRecordWishes wishes, GError **error) {
  g_auto(BlRecordWishes) effective = dup_effective(&wishes);
  bool is_applied = bl_watch_change(board->watch, &effective, error);
  bl_record_wishes_clear(is_applied ? &board->wishes : &wishes);
  if (is_applied)
    board->wishes = wishes;
  return is_applied;
}

bool bl_switchboard_is_on(const BlSwitchboard *board, const char *name) {
  return g_str_equal(name, board->wishes.mode) || bl_aspects_have(board->wishes.with, name);
}

bool bl_switchboard_throw(BlSwitchboard *board, const char *name, bool is_on, GError **error) {
  BlRecordWishes wishes = bl_record_wishes_copy(&board->wishes);
  if (g_str_equal(name, BL_SWITCH_TRACE)) {
    g_free(wishes.mode);
    wishes.mode = g_strdup(is_on ? name : board->untraced_mode);
  } else {
    wishes.with = with_item(wishes.with, name, is_on);
  }
  return apply(board, wishes, error);
}

const char *bl_switchboard_get_interval(const BlSwitchboard *board) {
  return board->wishes.interval;
}

bool bl_switchboard_set_interval(BlSwitchboard *board, const char *interval, GError **error) {
  BlRecordWishes wishes = bl_record_wishes_copy(&board->wishes);
  g_free(wishes.interval);
  wishes.interval = g_strdup(interval);
  return apply(board, wishes, error);
}

bool bl_switchboard_add_node(BlSwitchboard *board, const char *text, GError **error) {
  g_auto(GStrv) words = bl_settings_split((char *[]){(char *)text, NULL});
  bool has_addresses = board->wishes.addresses[0] != NULL;
  if (g_strv_length(words) != 1U + has_addresses)
    return bl_fail(error, BL_ERROR_USAGE,
                   has_addresses ? "Write NAME@HOST HOST:PORT, as for the other nodes."
                                 : "Write one node as NAME@HOST.");
  if (g_strv_contains((const char *const *)board->wishes.nodes, words[0]))
    return bl_fail(error, BL_ERROR_USAGE, "%s is already being watched.", words[0]);
  if (has_addresses && g_strv_contains((const char *const *)board->wishes.addresses, words[1]))
    return bl_fail(error, BL_ERROR_USAGE, "%s is the address of another node.", words[1]);
  BlRecordWishes wishes = bl_record_wishes_copy(&board->wishes);
  wishes.nodes = with_item(wishes.nodes, words[0], true);
  if (has_addresses)
    wishes.addresses = with_item(wishes.addresses, words[1], true);
  return apply(board, wishes, error);
}

bool bl_switchboard_remove_node(BlSwitchboard *board, const char *name, GError **error) {
  BlRecordWishes wishes = bl_record_wishes_copy(&board->wishes);
  for (guint i = 0; board->wishes.addresses[0] && board->wishes.nodes[i]; i++)
    if (g_str_equal(board->wishes.nodes[i], name))
      wishes.addresses = with_item(wishes.addresses, board->wishes.addresses[i], false);
  wishes.nodes = with_item(wishes.nodes, name, false);
  return apply(board, wishes, error);
}
