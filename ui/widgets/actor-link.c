#include "ui/widgets/actor-link.h"

#include "core/base/units.h"

#include "ui/widgets/look.h"

/* "12" is an actor, and "f12" a function. */
static gboolean follow_link(BlSession *session, const char *id) {
  if (*id == 'f')
    bl_session_set_function(session, (uint32_t)g_ascii_strtoull(id + 1, NULL, 10));
  else
    bl_session_set_focus(session, (uint32_t)g_ascii_strtoull(id, NULL, 10));
  return TRUE;
}

GtkLabel *bl_actor_link_new(BlSession *session) {
  GtkLabel *link = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                                "single-line-mode", TRUE, NULL);
  g_signal_connect_object(link, "activate-link", G_CALLBACK(follow_link), session, G_CONNECT_SWAPPED);
  return link;
}

void bl_actor_link_set(GtkLabel *link, const BlActor *actor) {
  const char *title = bl_actor_title(actor);
  g_autofree char *markup =
      g_markup_printf_escaped("<a href=\"%u\">%s</a> <span alpha=\"55%%\" size=\"small\">%s</span>",
                              actor->id, title, title == actor->pid ? "" : actor->pid);
  gtk_label_set_markup(link, markup);
}

GtkLabel *bl_function_link_new(BlSession *session, uint32_t function, const char *name) {
  GtkLabel *link = bl_actor_link_new(session);
  g_autofree char *markup = g_markup_printf_escaped("<a href=\"f%u\">%s</a>", function, name);
  gtk_label_set_markup(link, markup);
  bl_look_set_tooltip(GTK_WIDGET(link), name);
  return link;
}

void bl_actor_link_set_to_parent(GtkLabel *link, const BlActorList *actor_list, const BlActor *actor) {
  if (actor->parent)
    bl_actor_link_set(link, &actor_list->actors[actor->parent]);
  else
    gtk_label_set_text(link, actor->parent_pid ? actor->parent_pid : BL_DASH);
}
