#include "ui/live/live-actions.h"

#include "core/record/options/aspects.h"

#define PREFIX "live-"

static BlWatchSwitches *switches_of(BlWindow *window) {
  return bl_live_get_switches(bl_window_get_live(window));
}

/* Takes the error, which may be NULL. */
static void conclude(BlWindow *window, GError *error) {
  if (error)
    bl_window_say(window, error->message);
  g_clear_error(&error);
  bl_live_actions_update(window);
}

static void pause_or_resume(GSimpleAction *action, GVariant *pauses, gpointer window) {
  BlWorkbench *workbench = bl_window_get_workbench(window);
  if (!g_variant_get_boolean(pauses) && workbench && !bl_workbench_can_follow(workbench))
    bl_session_set_page(bl_window_get_session(window), "overview");
  bl_live_pause(bl_window_get_live(window), g_variant_get_boolean(pauses));
}

static void save(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_live_save(bl_window_get_live(window));
}

static void add_node(GSimpleAction *action, GVariant *text, gpointer window) {
  GError *error = NULL;
  bl_watch_switches_add_node(switches_of(window), g_variant_get_string(text, NULL), &error);
  conclude(window, error);
}

static void remove_node(GSimpleAction *action, GVariant *name, gpointer window) {
  GError *error = NULL;
  bl_watch_switches_remove_node(switches_of(window), g_variant_get_string(name, NULL), &error);
  conclude(window, error);
}

static void set_interval(GSimpleAction *action, GVariant *text, gpointer window) {
  GError *error = NULL;
  bl_watch_switches_set_interval(switches_of(window), g_variant_get_string(text, NULL), &error);
  conclude(window, error);
}

static void set_switch(GSimpleAction *action, GVariant *is_on, gpointer window) {
  GError *error = NULL;
  bl_watch_switches_set(switches_of(window), g_action_get_name(G_ACTION(action)) + strlen(PREFIX),
                        g_variant_get_boolean(is_on), &error);
  conclude(window, error);
}

static const GActionEntry actions[] = {
    {.name = PREFIX "pause", .state = "false", .change_state = pause_or_resume},
    {.name = PREFIX "save", .activate = save},
    {.name = PREFIX "add-node", .activate = add_node, .parameter_type = "s"},
    {.name = PREFIX "remove-node", .activate = remove_node, .parameter_type = "s"},
    {.name = PREFIX "interval", .parameter_type = "s", .state = "''", .change_state = set_interval},
    /* These are only to be read. */
    {.name = PREFIX "nodes", .state = "@as []"},
    {.name = PREFIX "shown", .state = "''"},
};

static void add_switch(BlWindow *window, const char *name) {
  g_autofree char *action = g_strconcat(PREFIX, name, NULL);
  g_action_map_add_action_entries(
      G_ACTION_MAP(window), &(GActionEntry){.name = action, .state = "false", .change_state = set_switch}, 1,
      window);
}

void bl_live_actions_add(BlWindow *window) {
  g_action_map_add_action_entries(G_ACTION_MAP(window), actions, G_N_ELEMENTS(actions), window);
  add_switch(window, BL_SWITCH_TRACE);
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    add_switch(window, aspect->name);
}

static GSimpleAction *action_named(BlWindow *window, const char *name) {
  g_autofree char *whole = g_strconcat(PREFIX, name, NULL);
  return bl_window_get_action(window, whole);
}

static void update_switch(BlWindow *window, const char *name, bool needs_trace) {
  const BlWatchSwitches *switches = bl_window_get_live(window) ? switches_of(window) : NULL;
  g_simple_action_set_enabled(action_named(window, name),
                              switches &&
                                  (!needs_trace || bl_watch_switches_is_on(switches, BL_SWITCH_TRACE)));
  g_simple_action_set_state(action_named(window, name),
                            g_variant_new_boolean(switches && bl_watch_switches_is_on(switches, name)));
}

static GVariant *list_nodes(BlLive *live) {
  GVariantBuilder texts;
  g_variant_builder_init(&texts, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; live && i < bl_live_get_nodes(live)->len; i++) {
    const BlWatchedNode *node = &g_array_index(bl_live_get_nodes(live), BlWatchedNode, i);
    g_variant_builder_add_value(&texts,
                                g_variant_new_printf("%s %s", node->name, bl_node_state_names[node->state]));
  }
  return g_variant_builder_end(&texts);
}

void bl_live_actions_update(BlWindow *window) {
  BlLive *live = bl_window_get_live(window);
  BlSession *session = live ? bl_window_get_session(window) : NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_simple_action_set_enabled(action_named(window, actions[i].name + strlen(PREFIX)), live != NULL);
  update_switch(window, BL_SWITCH_TRACE, false);
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    update_switch(window, aspect->name, aspect->needs_events);
  g_simple_action_set_state(action_named(window, "pause"),
                            g_variant_new_boolean(live && bl_live_is_paused(live)));
  g_simple_action_set_state(
      action_named(window, "interval"),
      g_variant_new_string(live ? bl_watch_switches_get_interval(switches_of(window)) : ""));
  g_simple_action_set_state(action_named(window, "nodes"), list_nodes(live));
  g_simple_action_set_state(
      action_named(window, "shown"),
      g_variant_new_printf("%s%s",
                           !session                      ? ""
                           : bl_session_is_live(session) ? "newest"
                                                         : "history",
                           session && bl_session_get_recording(session)->contents & BL_HAS_RUNS ? ", traced"
                                                                                                : ""));
}
