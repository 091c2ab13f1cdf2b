#include "ui/window/finding-actions.h"

#include "ui/dialogs/bookmark-dialog.h"

static void add_bookmark(GSimpleAction *action, GVariant *parameter, gpointer window) {
  if (!bl_window_defer(window, action))
    bl_bookmark_dialog_show(window, bl_window_get_session(window), NULL);
}

/* The states are only to be read. */
static const GActionEntry actions[] = {
    {.name = "add-bookmark", .activate = add_bookmark},
    {.name = "findings", .state = "@as []"},
    {.name = "bookmarks", .state = "0"},
};

void bl_finding_actions_add(BlWindow *window) {
  g_action_map_add_action_entries(G_ACTION_MAP(window), actions, G_N_ELEMENTS(actions), window);
}

void bl_finding_actions_update(BlWindow *window) {
  BlSession *session = bl_window_get_session(window);
  BlAnnotations notes = session ? *bl_session_get_annotations(session) : (BlAnnotations){0};
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_simple_action_set_enabled(bl_window_get_action(window, actions[i].name), session != NULL);
  GVariantBuilder kinds;
  g_variant_builder_init(&kinds, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; notes.findings && i < notes.findings->serious; i++)
    g_variant_builder_add(&kinds, "s", bl_findings_get(notes.findings, i)->detector->kind);
  g_simple_action_set_state(bl_window_get_action(window, "findings"), g_variant_builder_end(&kinds));
  g_simple_action_set_state(bl_window_get_action(window, "bookmarks"),
                            g_variant_new_int32(notes.bookmarks ? (int)notes.bookmarks->len : 0));
}
