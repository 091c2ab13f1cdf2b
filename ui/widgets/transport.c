#include "ui/widgets/transport.h"

#include "ui/widgets/look.h"

static const double speeds[] = {0.1, 0.25, 0.5, 1, 2, 4, 10, 0};
static const char *const speed_names[] = {"0.1×", "0.25×", "0.5×",      "1×", "2×",
                                          "4×",   "10×",   "Real time", NULL};

typedef struct {
  BlSession *session;
  GtkButton *play;
  GtkDropDown *speed;
} Transport;

static Transport *transport_of(gpointer box) {
  return g_object_get_data(box, "transport");
}

static void free_transport(gpointer transport) {
  g_object_unref(((Transport *)transport)->session);
  g_free(transport);
}

static void follow_session(GtkWidget *box) {
  const Transport *transport = transport_of(box);
  const BlPlayer *player = bl_session_get_player(transport->session);
  const char *icon =
      bl_player_is_playing(player) ? "media-playback-pause-symbolic" : "media-playback-start-symbolic";
  if (g_strcmp0(icon, gtk_button_get_icon_name(transport->play)) != 0)
    gtk_button_set_icon_name(transport->play, icon);
  for (guint i = 0; i < G_N_ELEMENTS(speeds); i++)
    if (speeds[i] == player->speed)
      gtk_drop_down_set_selected(transport->speed, i);
}

static void choose_speed(GtkWidget *box) {
  BlPlayer *player = bl_session_get_player(transport_of(box)->session);
  double speed = speeds[gtk_drop_down_get_selected(transport_of(box)->speed)];
  if (speed != player->speed)
    bl_player_set_pace(player, speed, player->loops);
}

static void count_shown(GtkWidget *box, gpointer change) {
  bl_player_count_shown(bl_session_get_player(transport_of(box)->session), GPOINTER_TO_INT(change));
}

static GtkButton *add_button(GtkWidget *box, GType type, const char *icon, const char *action,
                             const char *description) {
  GtkWidget *button = g_object_new(type, "icon-name", icon, "action-name", action, "tooltip-text",
                                   description, "focus-on-click", FALSE, NULL);
  bl_look_set_accessible_label(button, description);
  gtk_box_append(GTK_BOX(box), button);
  return GTK_BUTTON(button);
}

GtkWidget *bl_transport_new(BlSession *session) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_widget_add_css_class(box, "linked");
  Transport *transport = g_new(Transport, 1);
  g_object_set_data_full(G_OBJECT(box), "transport", transport, free_transport);
  transport->session = g_object_ref(session);
  add_button(box, GTK_TYPE_BUTTON, "media-playback-stop-symbolic", "win.stop",
             "Stop, and show the whole range");
  add_button(box, GTK_TYPE_BUTTON, "media-skip-backward-symbolic", "win.step-back", "Step back (Left)");
  transport->play = add_button(box, GTK_TYPE_TOGGLE_BUTTON, "media-playback-start-symbolic", "win.play",
                               "Play or pause (Space)");
  add_button(box, GTK_TYPE_BUTTON, "media-skip-forward-symbolic", "win.step-forward", "Step forward (Right)");
  add_button(box, GTK_TYPE_TOGGLE_BUTTON, "media-playlist-repeat-symbolic", "win.loop", "Loop");
  transport->speed = GTK_DROP_DOWN(gtk_drop_down_new_from_strings(speed_names));
  gtk_widget_set_tooltip_text(GTK_WIDGET(transport->speed), "At 1× the range takes 20 seconds");
  bl_look_set_accessible_label(transport->speed, "Speed");
  gtk_box_append(GTK_BOX(box), GTK_WIDGET(transport->speed));
  follow_session(box);
  g_signal_connect_swapped(transport->speed, "notify::selected", G_CALLBACK(choose_speed), box);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), box, G_CONNECT_SWAPPED);
  g_signal_connect(box, "map", G_CALLBACK(count_shown), GINT_TO_POINTER(1));
  g_signal_connect(box, "unmap", G_CALLBACK(count_shown), GINT_TO_POINTER(-1));
  gtk_widget_set_visible(box, bl_recording_is_timed(bl_session_get_recording(session)));
  return box;
}

void bl_transport_add_keys(GtkWidget *widget) {
  static const char *const keys[][2] = {{"space", "win.play"},         {"Left", "win.step-back"},
                                        {"Right", "win.step-forward"}, {"Home", "win.step-to-start"},
                                        {"End", "win.step-to-end"},    {"l", "win.loop"}};
  GtkEventController *controller = gtk_shortcut_controller_new();
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(controller),
        gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys[i][0]), gtk_named_action_new(keys[i][1])));
  gtk_widget_add_controller(widget, controller);
}
