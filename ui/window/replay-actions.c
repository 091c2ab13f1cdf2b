#include "ui/window/replay-actions.h"

static BlPlayer *player_of(gpointer window) {
  return bl_session_get_player(bl_window_get_session(window));
}

static void play(GSimpleAction *action, GVariant *value, gpointer window) {
  bl_player_play(player_of(window), g_variant_get_boolean(value));
}

static void loop(GSimpleAction *action, GVariant *value, gpointer window) {
  bl_player_set_pace(player_of(window), player_of(window)->speed, g_variant_get_boolean(value));
}

static void seek(GSimpleAction *action, GVariant *value, gpointer window) {
  bl_player_seek(player_of(window), value ? g_variant_get_int64(value) : BL_UNKNOWN);
}

static void step(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_player_step(player_of(window), g_str_has_suffix(g_action_get_name(G_ACTION(action)), "back") ? -1 : 1);
}

static void skip(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSpan range = bl_session_get_range(bl_window_get_session(window));
  bl_player_seek(player_of(window),
                 g_str_has_suffix(g_action_get_name(G_ACTION(action)), "end") ? range.to_ns : range.from_ns);
}

static const GActionEntry actions[] = {
    {.name = "play", .state = "false", .change_state = play},
    {.name = "loop", .state = "false", .change_state = loop},
    {.name = "playhead", .parameter_type = "x", .state = "int64 -1", .change_state = seek},
    {.name = "stop", .activate = seek},
    {.name = "step-back", .activate = step},
    {.name = "step-forward", .activate = step},
    {.name = "step-to-start", .activate = skip},
    {.name = "step-to-end", .activate = skip},
};

void bl_replay_actions_add(BlWindow *window) {
  g_action_map_add_action_entries(G_ACTION_MAP(window), actions, G_N_ELEMENTS(actions), window);
}

void bl_replay_actions_update(BlWindow *window) {
  const BlPlayer *player =
      bl_window_get_session(window) ? player_of(window) : &(BlPlayer){.playhead_ns = BL_UNKNOWN};
  GVariant *const states[] = {g_variant_new_boolean(bl_player_is_playing(player)),
                              g_variant_new_boolean(player->loops), g_variant_new_int64(player->playhead_ns)};
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_simple_action_set_enabled(bl_window_get_action(window, actions[i].name), player->shown > 0);
  for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
    g_simple_action_set_state(bl_window_get_action(window, actions[i].name), states[i]);
}
