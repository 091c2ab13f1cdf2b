#include "ui/widgets/range-bar.h"

#include "core/base/times.h"
#include "core/base/units.h"
#include "core/features/processes/views/views.h"
#include "ui/widgets/time-gestures.h"

#include <adwaita.h>

enum { STRIP_HEIGHT = 38 };

struct _BlRangeBar {
  GtkBox parent;
  BlSession *session;
  GtkWidget *time_controls;
  GtkEditable *from;
  GtkEditable *to;
  GtkLabel *length;
  AdwBin *tools;
};

G_DEFINE_FINAL_TYPE(BlRangeBar, bl_range_bar, GTK_TYPE_BOX)

static void show_range(BlRangeBar *bar) {
  BlSpan range = bl_session_get_range(bar->session);
  gtk_editable_set_text(bar->from, bl_format_instant(range.from_ns, bl_span_length(range)).text);
  gtk_editable_set_text(bar->to, bl_format_instant(range.to_ns, bl_span_length(range)).text);
  gtk_label_set_text(bar->length, bl_format_duration(bl_span_length(range)).text);
  gtk_widget_remove_css_class(GTK_WIDGET(bar->from), "error");
  gtk_widget_remove_css_class(GTK_WIDGET(bar->to), "error");
}

static void refuse(BlRangeBar *bar, GtkEditable *entry, const char *message) {
  gtk_widget_add_css_class(GTK_WIDGET(entry), "error");
  bl_session_report_failure(bar->session, message);
}

/* An entry shows its time rounded, so one that has not been changed keeps the exact time. */
static bool read_entry(BlRangeBar *bar, GtkEditable *entry, int64_t *time_ns) {
  g_autoptr(GError) error = NULL;
  BlText shown = bl_format_instant(*time_ns, bl_span_length(bl_session_get_range(bar->session)));
  if (!g_str_equal(shown.text, gtk_editable_get_text(entry)) &&
      !bl_parse_time(gtk_editable_get_text(entry), time_ns, &error))
    refuse(bar, entry, error->message);
  return !error;
}

static void apply_range(BlRangeBar *bar, GtkEditable *entry) {
  BlSpan range = bl_session_get_range(bar->session);
  if (!read_entry(bar, bar->from, &range.from_ns) || !read_entry(bar, bar->to, &range.to_ns))
    return;
  range = bl_span_clip(range, bl_recording_axis(bl_session_get_recording(bar->session)));
  if (bl_span_length(range) == 0) {
    refuse(bar, entry, "From must be earlier than To, and within the recording.");
    return;
  }
  bl_session_set_range(bar->session, range, BL_MOVE_JUMP);
  show_range(bar);
}

static void follow_session(BlRangeBar *bar, BlChange change) {
  /* A watch leaves alone what is being typed. */
  if (change & BL_CHANGE_RANGE && !(bl_session_is_live(bar->session) && change & BL_CHANGE_WORKSPACE &&
                                    (gtk_widget_get_focus_child(GTK_WIDGET(bar->from)) ||
                                     gtk_widget_get_focus_child(GTK_WIDGET(bar->to)))))
    show_range(bar);
}

BlRangeBar *bl_range_bar_new(BlSession *session) {
  BlRangeBar *bar = g_object_new(BL_TYPE_RANGE_BAR, NULL);
  bar->session = g_object_ref(session);
  if (!bl_recording_is_timed(bl_session_get_recording(session))) {
    gtk_widget_set_visible(bar->time_controls, FALSE);
    return bar;
  }
  BlCanvas *strip = bl_canvas_new(session, &bl_range_bar_view, 0);
  gtk_widget_set_size_request(GTK_WIDGET(strip), -1, STRIP_HEIGHT);
  bl_time_gestures_attach_to_strip(strip);
  gtk_box_prepend(GTK_BOX(bar), GTK_WIDGET(strip));
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), bar, G_CONNECT_SWAPPED);
  show_range(bar);
  return bar;
}

void bl_range_bar_set_tools(BlRangeBar *bar, GtkWidget *tools) {
  adw_bin_set_child(bar->tools, tools);
}

static void finalize(GObject *object) {
  g_object_unref(BL_RANGE_BAR(object)->session);
  G_OBJECT_CLASS(bl_range_bar_parent_class)->finalize(object);
}

static void bl_range_bar_class_init(BlRangeBarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class, "/org/beamline/Beamline/ui/range-bar.ui");
  gtk_widget_class_bind_template_child(widget_class, BlRangeBar, time_controls);
  gtk_widget_class_bind_template_child(widget_class, BlRangeBar, from);
  gtk_widget_class_bind_template_child(widget_class, BlRangeBar, to);
  gtk_widget_class_bind_template_child(widget_class, BlRangeBar, length);
  gtk_widget_class_bind_template_child(widget_class, BlRangeBar, tools);
  gtk_widget_class_bind_template_callback(widget_class, apply_range);
}

static void bl_range_bar_init(BlRangeBar *bar) {
  gtk_widget_init_template(GTK_WIDGET(bar));
}
