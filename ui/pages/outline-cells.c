#include "ui/pages/outline-cells.h"

#include "core/base/units.h"
#include "core/paint/time-axis.h"
#include "ui/widgets/actor-link.h"
#include "ui/widgets/column-table.h"
#include "ui/widgets/look.h"

#include <math.h>

enum { BAR_HEIGHT = 8 };

typedef struct {
  BlSpan range;
  BlSpan life;
  bool is_port;
  bool is_fold;
} Lifetime;

static void draw_lifetime(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data) {
  const Lifetime *lifetime = data;
  if (bl_span_length(lifetime->range) == 0)
    return;
  BlPainter painter = {.cr = cr, .theme = bl_look_theme()};
  BlTimeAxis axis = {lifetime->range, 0, width};
  double left = CLAMP(floor(bl_time_axis_x(&axis, lifetime->life.from_ns)), 0, width - 2);
  double right = CLAMP(ceil(bl_time_axis_x(&axis, lifetime->life.to_ns)), left + 2, width);
  double top = floor((height - BAR_HEIGHT) / 2.0);
  bl_paint_rect(&painter, (BlRect){0, top, width, BAR_HEIGHT}, BL_COLOR_WAITING);
  if (lifetime->life.to_ns < lifetime->range.from_ns || lifetime->life.from_ns > lifetime->range.to_ns)
    return;
  bl_paint_set_color(&painter, lifetime->is_port ? BL_COLOR_PORTS : BL_COLOR_SCHEDULERS,
                     lifetime->is_fold ? 0.55 : 1);
  cairo_rectangle(cr, left, top, right - left, BAR_HEIGHT);
  cairo_fill(cr);
}

static GtkWidget *new_lifetime_cell(void) {
  GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
  Lifetime *lifetime = g_new0(Lifetime, 1);
  g_object_set_data(G_OBJECT(area), "lifetime", lifetime);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw_lifetime, lifetime, g_free);
  bl_look_follow_theme(area);
  return area;
}

GtkWidget *bl_outline_cell_new(BlSortKey key, BlSession *session) {
  if (key == BL_SORT_NAME)
    return bl_name_cell_new("outline.toggle");
  if (key == BL_SORT_START)
    return new_lifetime_cell();
  if (key == BL_SORT_PARENT) {
    GtkWidget *link = GTK_WIDGET(bl_actor_link_new(session));
    gtk_widget_set_can_focus(link, FALSE); /* or it would take Enter from its row */
    return link;
  }
  return bl_text_cell_new(key != BL_SORT_ENTRY && key != BL_SORT_EXIT_REASON);
}

static void show_name(GtkWidget *cell, const BlRecording *recording, const BlOutlineRow *row,
                      const BlActor *actor, guint position) {
  const char *title = actor->is_port && !actor->name && !actor->label ? actor->pid : bl_actor_title(actor);
  g_autofree char *detail = row->fold ? g_strconcat("× ", bl_format_count(row->fold->count).text, NULL)
                                      : bl_actor_dup_tag(actor, recording, title != actor->pid);
  bl_name_cell_show(cell, &(BlNameCell){title, detail, position, row->depth, row->can_open, row->is_open});
}

static void show_lifetime(GtkWidget *cell, const BlRecording *recording, BlSpan range, const BlActor *actor,
                          bool is_fold) {
  Lifetime *lifetime = g_object_get_data(G_OBJECT(cell), "lifetime");
  *lifetime = (Lifetime){
      bl_span_clip(range, (BlSpan){0, recording->duration_ns}),
      {MAX(actor->start_ns, 0), actor->end_ns == BL_UNKNOWN ? recording->duration_ns : actor->end_ns},
      actor->is_port,
      is_fold};
  g_autofree char *text = bl_recording_is_timed(recording) ? bl_actor_dup_life(actor) : NULL;
  bl_look_set_tooltip(cell, text);
  bl_look_set_accessible_label(cell, text ? text : "No lifetime");
  gtk_widget_queue_draw(cell);
}

static void show_figure(GtkWidget *cell, BlSortKey key, const BlActor *actor, int64_t figure) {
  BlText text = bl_format_count(figure);
  g_autofree char *tooltip = NULL;
  if (key == BL_SORT_SENT_MEAN || key == BL_SORT_RECEIVED_MEAN) {
    text = bl_format_bytes(figure);
  } else if (key >= BL_SORT_LIFETIME && key <= BL_SORT_GC && figure >= 0) {
    bool is_inferred = key == BL_SORT_RUNNABLE && actor->is_runnable_inferred;
    g_snprintf(text.text, sizeof text.text, "%s%s", is_inferred ? "≈ " : "", bl_format_duration(figure).text);
    tooltip = g_strconcat(bl_format_exact(figure).text, is_inferred ? ", inferred from spawns and sends" : "",
                          NULL);
  }
  gtk_inscription_set_text(GTK_INSCRIPTION(cell), text.text);
  bl_look_set_tooltip(cell, tooltip);
}

void bl_outline_cell_show(GtkWidget *cell, BlSortKey key, const BlRecording *recording,
                          const BlOutline *outline, guint position) {
  const BlOutlineRow *row = bl_outline_row(outline, position);
  const BlActorList *actor_list = outline->figures->actor_list;
  const BlActor *actor = row->fold ? &row->fold->actor : &actor_list->actors[row->actor];
  if (key == BL_SORT_NAME) {
    show_name(cell, recording, row, actor, position);
  } else if (key == BL_SORT_START) {
    show_lifetime(cell, recording, outline->figures->range, actor, row->fold != NULL);
  } else if (key == BL_SORT_PARENT) {
    bl_actor_link_set_to_parent(GTK_LABEL(cell), actor_list, actor);
  } else if (key == BL_SORT_ENTRY || key == BL_SORT_EXIT_REASON) {
    const char *text = key == BL_SORT_ENTRY ? actor->readable_entry : actor->exit_reason;
    gtk_inscription_set_text(GTK_INSCRIPTION(cell), text ? text : BL_DASH);
    bl_look_set_tooltip(cell, text);
  } else {
    show_figure(cell, key, actor, bl_outline_rank_row(outline, recording, row, key, 0).number);
  }
}
