/* The Critical path page: where the path starts, its parts, and its processes. */
#include "ui/pages/page.h"

#include "core/views/lanes/bands.h"
#include "ui/session/discard.h"
#include "ui/widgets/look.h"
#include "ui/widgets/text-table.h"

enum { BAR_HEIGHT = 46, LAST_CALL = 10000 };

G_DECLARE_FINAL_TYPE(BlPathPage, bl_path_page, BL, PATH_PAGE, BlPage)

struct _BlPathPage {
  BlPage parent;
  GtkLabel *summary;
  GtkWidget *bar;
  BlTextTable *table;
  GtkWidget *of_process; /* the controls that need an inspected process */
  GtkSpinButton *call;
  GtkWidget *show_button;
  GtkWidget *hide_button;
  BlJob *job;
  BlPath *path;
  BlPathQuery query;
};

G_DEFINE_FINAL_TYPE(BlPathPage, bl_path_page, BL_TYPE_PAGE)

typedef struct {
  BlActorList *actor_list;
  BlPathQuery query;
} Question;

static void free_question(gpointer question) {
  bl_actor_list_unref(((Question *)question)->actor_list);
  g_free(question);
}

static gpointer find_path(BlReader *reader, gpointer input) {
  return bl_path_find(reader, ((Question *)input)->actor_list, ((Question *)input)->query);
}

static void take_path(gpointer owner, gpointer path) {
  BlPathPage *page = owner;
  BL_DISCARD(&page->path, bl_path_unref);
  page->path = path;
  g_autofree char *summary = path ? bl_path_describe(path) : g_strdup("Walking back…");
  gtk_label_set_text(page->summary, summary);
  bl_text_table_set_rows(page->table, path ? page->path->shares->len : 0);
  gtk_widget_set_sensitive(page->show_button, path && !page->path->obstacle);
  gtk_widget_queue_draw(page->bar);
}

static void start_from(BlPathPage *page, uint32_t process, uint32_t call) {
  const BlRangeFigures *figures = bl_session_get_figures(bl_page_get_session(BL_PAGE(page)));
  page->query = (BlPathQuery){figures ? figures->range : BL_SPAN_ALL, process, call};
  take_path(page, NULL);
  if (figures)
    bl_job_start(page->job, g_memdup2(&(Question){bl_actor_list_ref(figures->actor_list), page->query},
                                      sizeof(Question)));
}

static void update(BlPage *base, BlChange changes) {
  BlPathPage *page = BL_PATH_PAGE(base);
  BlSession *session = bl_page_get_session(base);
  gtk_widget_set_sensitive(page->of_process, bl_session_get_focus(session) != 0);
  gtk_widget_set_visible(page->hide_button, bl_session_get_annotations(session)->path != NULL);
  if (changes & BL_CHANGE_FIGURES)
    start_from(page, page->query.process, page->query.call);
}

/* The target is the inspected process's Nth slowest call, or 0 for its last run. */
static void aim(BlPage *page, GVariant *call) {
  start_from(BL_PATH_PAGE(page), bl_session_get_focus(bl_page_get_session(page)), g_variant_get_uint32(call));
}

static void draw_parts(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer owner) {
  const BlPath *path = BL_PATH_PAGE(owner)->path;
  g_autoptr(BlPainter) painter = bl_look_new_painter(GTK_WIDGET(area), cr);
  double left = 0;
  double key = 0;
  for (int part = 0; path && path->whole.total_ns > 0 && part < BL_N_CRITICAL_PARTS; part++) {
    double share = (double)path->whole.of[part] / (double)path->whole.total_ns;
    g_autofree char *text = g_strdup_printf("%s %s", bl_path_part_titles[part], bl_format_ratio(share).text);
    bl_paint_rect(painter, (BlRect){left, 0, share * width, 20}, bl_path_colors[part]);
    bl_paint_rect(painter, (BlRect){key, 30, 10, 10}, bl_path_colors[part]);
    left += share * width;
    key += 32 + bl_paint_text(painter, (BlRect){key + 14, 24, width - key - 14, 22},
                              (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, text);
  }
}

static char *dup_cell(gpointer owner, guint row, guint column) {
  const BlPath *path = BL_PATH_PAGE(owner)->path;
  const BlPathShare *share = &g_array_index(path->shares, BlPathShare, row);
  const BlActor *process = &path->actor_list->actors[share->process];
  g_autofree char *tag =
      bl_actor_dup_tag(process, bl_session_get_recording(bl_page_get_session(owner)), true);
  if (column == 0)
    return bl_actor_title(process) == process->pid ? g_strdup(tag)
                                                   : g_strjoin(" ", bl_actor_title(process), tag, NULL);
  if (column == 1)
    return g_strdup(bl_format_share(share->total_ns, path->whole.total_ns).text);
  return g_strdup(bl_format_duration(column == 2 ? share->total_ns : share->of[column - 3]).text);
}

static void inspect(gpointer page, guint row) {
  bl_session_set_focus(bl_page_get_session(page),
                       g_array_index(BL_PATH_PAGE(page)->path->shares, BlPathShare, row).process);
}

static void start_from_end(BlPathPage *page) {
  start_from(page, 0, 0);
}

static void start_from_process(BlPathPage *page) {
  start_from(page, bl_session_get_focus(bl_page_get_session(BL_PAGE(page))), 0);
}

static void start_from_call(BlPathPage *page) {
  start_from(page, bl_session_get_focus(bl_page_get_session(BL_PAGE(page))),
             (uint32_t)gtk_spin_button_get_value_as_int(page->call));
}

static void show_on_timeline(BlPathPage *page) {
  g_autoptr(BlPath) path = bl_path_ref(page->path);
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  bl_session_mark_path(bl_page_get_session(BL_PAGE(page)), path);
  bl_session_reveal(session,
                    path->query.call ? bl_span_with_margins(path->span) : bl_session_get_range(session),
                    bl_session_get_focus(session));
}

static void hide_from_timeline(BlPathPage *page) {
  bl_session_mark_path(bl_page_get_session(BL_PAGE(page)), NULL);
}

static GtkWidget *new_controls(BlPathPage *page) {
  GtkBox *controls = bl_look_new_controls();
  gtk_box_append(controls, gtk_label_new("Walk back from"));
  bl_look_add_button(controls, "The _End", "The end of the range", G_CALLBACK(start_from_end), page);
  GtkBox *of_process = GTK_BOX(page->of_process = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
  bl_look_add_button(of_process, "The _Process", "The last run of the inspected process",
                     G_CALLBACK(start_from_process), page);
  bl_look_add_button(of_process, "Its _Call", "The reply to a call to the inspected process",
                     G_CALLBACK(start_from_call), page);
  page->call = GTK_SPIN_BUTTON(gtk_spin_button_new_with_range(1, LAST_CALL, 1));
  g_object_set(page->call, "tooltip-text", "Which call: 1 is the slowest", "width-chars", 3, NULL);
  bl_look_set_accessible_label(page->call, "Which call, the slowest first");
  g_signal_connect_swapped(page->call, "value-changed", G_CALLBACK(start_from_call), page);
  gtk_box_append(of_process, GTK_WIDGET(page->call));
  gtk_box_append(controls, page->of_process);
  gtk_widget_set_hexpand(page->of_process, TRUE);
  page->hide_button =
      bl_look_add_button(controls, "Hi_de", "Take it off the timeline", G_CALLBACK(hide_from_timeline), page);
  page->show_button =
      bl_look_add_button(controls, "Show on _Timeline", NULL, G_CALLBACK(show_on_timeline), page);
  gtk_widget_add_css_class(page->show_button, "suggested-action");
  return GTK_WIDGET(controls);
}

static BlPage *create(BlSession *session) {
  BlPathPage *page = g_object_new(bl_path_page_get_type(), NULL);
  page->job = bl_job_new(&(BlJobKind){find_path, take_path, free_question, (GDestroyNotify)bl_path_unref},
                         session, page);
  page->summary = GTK_LABEL(bl_look_new_paragraph("", "body"));
  page->bar = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", BAR_HEIGHT, NULL);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(page->bar), draw_parts, page, NULL);
  bl_look_follow_theme(page->bar);
  page->table =
      bl_text_table_new("Processes on the path", (BlTextSource){dup_cell, .activate = inspect}, page);
  GtkBox *head = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 8));
  gtk_widget_add_css_class(GTK_WIDGET(head), "prose");
  gtk_box_append(head, GTK_WIDGET(page->summary));
  gtk_box_append(head, page->bar);
  GtkBox *body = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_box_append(body, GTK_WIDGET(head));
  gtk_box_append(body, GTK_WIDGET(page->table));
  gtk_box_append(body, new_controls(page));
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(body), NULL);
  BlTableColumn columns[3 + BL_N_CRITICAL_PARTS] = {{"Process", "a_process_name <0.1000.0>", .expands = true},
                                                    {"Share", "100%", .is_figure = true},
                                                    {"In all", "99.9 ms", .is_figure = true}};
  for (int part = 0; part < BL_N_CRITICAL_PARTS; part++)
    columns[3 + part] = (BlTableColumn){bl_path_part_titles[part], "99.9 ms", .is_figure = true};
  bl_text_table_set_columns(page->table, columns, G_N_ELEMENTS(columns));
  return BL_PAGE(page);
}

static BlExportable export(BlPage *base) {
  BlPathPage *page = BL_PATH_PAGE(base);
  return (BlExportable){.report = bl_report_named("critical-path"),
                        .path = page->path ? bl_path_ref(page->path) : NULL};
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_PATH_PAGE(object)->job, bl_job_free);
  G_OBJECT_CLASS(bl_path_page_parent_class)->dispose(object);
  BL_DISCARD(&BL_PATH_PAGE(object)->path, bl_path_unref);
}

static void bl_path_page_class_init(BlPathPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->aim = aim;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_path_page_init(BlPathPage *page) {
}

const BlPageInfo bl_path_page_info = {
    "critical-path", "Critical path",
    "What the end had to wait for · Double-click or Enter inspects a process", create};
