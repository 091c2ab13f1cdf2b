#include "ui/live/live-bar.h"

#include "core/record/options/aspects.h"
#include "ui/widgets/look.h"

enum { COST_CHARACTERS = 42 };

#define BL_TYPE_LIVE_BAR (bl_live_bar_get_type())
G_DECLARE_FINAL_TYPE(BlLiveBar, bl_live_bar, BL, LIVE_BAR, GtkBox)

struct _BlLiveBar {
  GtkBox parent;
  GtkLabel *state;
  GtkButton *pause;
  GtkBox *nodes;
  GtkPopover *adder;
  GtkEditable *interval;
  GtkBox *light;
  GtkBox *heavy;
  GtkLabel *remark;
};

G_DEFINE_FINAL_TYPE(BlLiveBar, bl_live_bar, GTK_TYPE_BOX)

static GtkWidget *new_chip(const BlWatchedNode *node, bool can_be_removed) {
  GtkWidget *chip = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);
  g_autofree char *text = g_strconcat(node->name, node->state == BL_NODE_UP ? NULL : " · ",
                                      bl_node_state_names[node->state], NULL);
  gtk_widget_set_css_classes(
      chip, (const char *[]){"node-chip", "horizontal", bl_node_state_names[node->state], NULL});
  gtk_widget_set_tooltip_text(chip, node->remark);
  gtk_box_append(GTK_BOX(chip), gtk_label_new(text));
  g_autofree char *description = g_strconcat("Stop watching ", node->name, NULL);
  GtkWidget *button =
      g_object_new(GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic", "has-frame", FALSE, "visible",
                   can_be_removed, "tooltip-text", description, "action-target",
                   g_variant_new_string(node->name), "action-name", "win.live-remove-node", NULL);
  bl_look_set_accessible_label(button, description);
  gtk_box_append(GTK_BOX(chip), button);
  return chip;
}

static void follow_live(BlLiveBar *bar, BlLive *live) {
  const GArray *nodes = bl_live_get_nodes(live);
  bool is_paused = bl_live_is_paused(live);
  g_object_set(bar->state, "label",
               !is_paused                          ? "Live"
               : bl_live_shows_whole_history(live) ? "Paused"
                                                   : "Loading",
               "css-classes", (const char *[]){"badge", is_paused ? NULL : "critical", NULL}, NULL);
  gtk_button_set_label(bar->pause, is_paused ? "Resume" : "Pause");
  bl_look_empty(bar->nodes);
  g_autoptr(GString) remarks = g_string_new(NULL);
  for (guint i = 0; i < nodes->len; i++) {
    const BlWatchedNode *node = &g_array_index(nodes, BlWatchedNode, i);
    gtk_box_append(bar->nodes, new_chip(node, nodes->len > 1));
    if (node->remark)
      g_string_append_printf(remarks, "%s%s", remarks->len > 0 ? " " : "", node->remark);
  }
  g_object_set(bar->remark, "label", remarks->str, "visible", remarks->len > 0, NULL);
}

static void add_node(BlLiveBar *bar, GtkEditable *entry) {
  gtk_widget_activate_action(GTK_WIDGET(bar), "win.live-add-node", "s", gtk_editable_get_text(entry));
  gtk_editable_select_region(entry, 0, -1);
  gtk_popover_popdown(bar->adder);
}

static void set_interval(BlLiveBar *bar) {
  gtk_widget_activate_action(GTK_WIDGET(bar), "win.live-interval", "s", gtk_editable_get_text(bar->interval));
}

static void show_interval(BlLiveBar *bar) {
  g_autoptr(GVariant) interval =
      g_action_group_get_action_state(G_ACTION_GROUP(gtk_widget_get_root(GTK_WIDGET(bar))), "live-interval");
  gtk_editable_set_text(bar->interval, g_variant_get_string(interval, NULL));
}

static void add_switch(GtkBox *column, const char *name, const char *title, const char *cost) {
  g_autofree char *action = g_strconcat("win.live-", name, NULL);
  GtkWidget *texts =
      g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "hexpand", TRUE, NULL);
  gtk_box_append(GTK_BOX(texts), g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0, NULL));
  GtkWidget *remark = bl_look_new_paragraph(cost, "evidence");
  g_object_set(remark, "width-chars", COST_CHARACTERS, "max-width-chars", COST_CHARACTERS, NULL);
  gtk_box_append(GTK_BOX(texts), remark);
  GtkWidget *input = g_object_new(GTK_TYPE_SWITCH, "action-name", action, "valign", GTK_ALIGN_CENTER, NULL);
  bl_look_set_accessible_label(input, title);
  GtkBox *row = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10));
  gtk_box_append(row, texts);
  gtk_box_append(row, input);
  gtk_box_append(column, GTK_WIDGET(row));
}

GtkWidget *bl_live_bar_new(BlLive *live) {
  BlLiveBar *bar = g_object_new(BL_TYPE_LIVE_BAR, NULL);
  add_switch(bar->heavy, BL_SWITCH_TRACE, "Full tracing",
             "Costs about 1 µs for each event. On a busy node it comes in bursts, to keep to the budget");
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    if (!g_str_equal(aspect->name, "samples"))
      add_switch(aspect->needs_events ? bar->heavy : bar->light, aspect->name, aspect->title,
                 aspect->description);
  g_signal_connect_object(live, "changed", G_CALLBACK(follow_live), bar, G_CONNECT_SWAPPED);
  follow_live(bar, live);
  return GTK_WIDGET(bar);
}

static void bl_live_bar_class_init(BlLiveBarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget_class, "/org/beamline/Beamline/ui/live-bar.ui");
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, state);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, pause);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, nodes);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, adder);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, interval);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, light);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, heavy);
  gtk_widget_class_bind_template_child(widget_class, BlLiveBar, remark);
  gtk_widget_class_bind_template_callback(widget_class, add_node);
  gtk_widget_class_bind_template_callback(widget_class, set_interval);
  gtk_widget_class_bind_template_callback(widget_class, show_interval);
}

static void bl_live_bar_init(BlLiveBar *bar) {
  gtk_widget_init_template(GTK_WIDGET(bar));
}
