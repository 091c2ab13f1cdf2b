/* The Table and Ports pages: a GtkColumnView over an outline that a worker sorts and folds. */
#include "ui/pages/page.h"

#include "core/base/units.h"
#include "ui/pages/outline-cells.h"
#include "ui/pages/top-page.h"
#include "ui/session/job.h"
#include "ui/widgets/column-table.h"

G_DECLARE_FINAL_TYPE(BlOutlinePage, bl_outline_page, BL, OUTLINE_PAGE, BlPage)

struct _BlOutlinePage {
  BlPage parent;
  bool lists_ports;
  GtkToggleButton *tree_button; /* NULL for ports */
  GtkToggleButton *node_button; /* NULL for ports, or with one node */
  GtkColumnView *view;
  BlOutlineModel *model;
  BlSort sort;
  BlIdSet *closed_branches;
  BlIdSet *opened_folds;
  BlJob *job;
};

G_DEFINE_FINAL_TYPE(BlOutlinePage, bl_outline_page, BL_TYPE_PAGE)

typedef struct {
  const char *title;
  BlSortKey key;
  const char *typical; /* a value that the column is made wide enough for */
} Column;

#define TIME "≈ 88.8 ms"
#define COUNT "888,888"
#define SIZE "88.8 kB"

static const Column process_columns[] = {
    {"Process", BL_SORT_NAME, "––––––––––––– Shop.Inventory.Worker.init/1 <0.8888.0>"},
    {"Lifetime", BL_SORT_START, "––––––––––"},
    {"Running", BL_SORT_BUSY, TIME},
    {"Runnable", BL_SORT_RUNNABLE, TIME},
    {"Active", BL_SORT_ACTIVE, TIME},
    {"GC", BL_SORT_GC, "888.8 ms"},
    {"Migrations", BL_SORT_MIGRATIONS, COUNT},
    {"Sent", BL_SORT_SENT, COUNT},
    {"Mean", BL_SORT_SENT_MEAN, SIZE},
    {"Received", BL_SORT_RECEIVED, COUNT},
    {"Mean", BL_SORT_RECEIVED_MEAN, SIZE},
    {"Entry point", BL_SORT_ENTRY, "Shop.Inventory.init/1"},
    {"Parent", BL_SORT_PARENT, "shop_sup <0.888.0>"},
    {0},
};

static const Column port_columns[] = {
    {"Port", BL_SORT_NAME, "––– from 127.0.0.1:58888 to :8888 #Port<0.888>"},
    {"Driver", BL_SORT_ENTRY, "/bin/sh -s unix:cmd"},
    {"Owner", BL_SORT_PARENT, "shop_server <0.8888.0>"},
    {"Lifetime", BL_SORT_START, "––––––––––––––––"},
    {"Open for", BL_SORT_LIFETIME, TIME},
    {"Active", BL_SORT_ACTIVE, TIME},
    {"Running", BL_SORT_BUSY, TIME},
    {"Sent", BL_SORT_SENT, COUNT},
    {"Received", BL_SORT_RECEIVED, COUNT},
    {"Closed with", BL_SORT_EXIT_REASON, "{shutdown,closed}"},
    {0},
};

typedef struct {
  BlRangeFigures *figures;
  BlOutlineOptions options;
} Question;

static gpointer make_outline(BlReader *reader, gpointer input) {
  Question *question = input;
  return bl_outline_new(bl_reader_get_recording(reader), question->figures, &question->options);
}

static void free_question(gpointer input) {
  Question *question = input;
  bl_range_figures_unref(question->figures);
  g_free((char *)question->options.search);
  bl_id_set_unref((BlIdSet *)question->options.closed_branches);
  bl_id_set_unref((BlIdSet *)question->options.opened_folds);
  g_free(question);
}

static void refresh(BlOutlinePage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  if (!bl_session_get_figures(session))
    return;
  Question *question = g_new(Question, 1);
  *question =
      (Question){bl_range_figures_ref(bl_session_get_figures(session)),
                 {.lists_ports = page->lists_ports,
                  .groups_by_node = !page->node_button || gtk_toggle_button_get_active(page->node_button),
                  .is_tree = page->tree_button && gtk_toggle_button_get_active(page->tree_button),
                  .sort = page->sort,
                  .search = g_strdup(bl_session_get_search(session)),
                  .closed_branches = bl_id_set_copy(page->closed_branches),
                  .opened_folds = bl_id_set_copy(page->opened_folds)}};
  bl_job_start(page->job, question);
}

static void show_cell(gpointer page, GtkWidget *cell, guint key, guint position) {
  const BlOutline *outline = bl_outline_model_get(BL_OUTLINE_PAGE(page)->model);
  if (position < outline->rows->len)
    bl_outline_cell_show(cell, key, bl_session_get_recording(bl_page_get_session(page)), outline, position);
}

static void take_outline(gpointer owner, gpointer outline) {
  BlOutlinePage *page = owner;
  bool is_first = !bl_outline_model_get(page->model);
  bl_outline_model_take(page->model, outline);
  bl_column_table_refresh(page->view);
  const char *title = page->lists_ports ? "No Ports" : "No Processes";
  bl_page_explain(owner, ((const BlOutline *)outline)->rows->len > 0 ? NULL : title,
                  "None is in this range and matches the search.");
  if (is_first && gtk_widget_get_mapped(owner))
    bl_page_focus_body(owner);
}

static void toggle_row(BlOutlinePage *page, guint position) {
  const BlOutline *outline = bl_outline_model_get(page->model);
  const BlOutlineRow *row =
      outline && position < outline->rows->len ? bl_outline_row(outline, position) : NULL;
  if (!row || !row->can_open)
    return;
  bl_id_set_put(row->fold ? page->opened_folds : page->closed_branches, row->actor,
                row->fold ? !row->is_open : row->is_open);
  refresh(page);
}

static void activate_toggle(GtkWidget *page, const char *action, GVariant *position) {
  toggle_row(BL_OUTLINE_PAGE(page), g_variant_get_uint32(position));
}

static GtkWidget *new_cell(gpointer page, guint key) {
  return bl_outline_cell_new(key, bl_page_get_session(page));
}

static void sort(gpointer page, guint key, bool is_descending) {
  BL_OUTLINE_PAGE(page)->sort = (BlSort){key, is_descending};
  refresh(page);
}

static void add_column(BlOutlinePage *page, const Column *column, const BlRecording *recording) {
  /* No count exceeds that of the records. */
  BlText most = bl_format_count(MAX(recording->records, 888888));
  const char *typical = g_str_equal(column->typical, COUNT) ? most.text : column->typical;
  bl_column_table_add(page->view,
                      &(BlTableColumn){column->title, typical, column->key, column->key > BL_SORT_START,
                                       column->key == BL_SORT_NAME, column->key == page->sort.key});
}

static GtkWidget *new_tools(BlOutlinePage *page, const BlRecording *recording) {
  page->tree_button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", "Tree", "active", TRUE, NULL);
  GtkWidget *tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_widget_add_css_class(tools, "linked");
  gtk_box_append(GTK_BOX(tools), GTK_WIDGET(page->tree_button));
  gtk_box_append(GTK_BOX(tools),
                 g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", "Flat", "group", page->tree_button, NULL));
  g_signal_connect_object(page->tree_button, "toggled", G_CALLBACK(refresh), page, G_CONNECT_SWAPPED);
  if (recording->nodes->len < 2)
    return tools;
  page->node_button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", "By Node", "active", TRUE, NULL);
  g_signal_connect_object(page->node_button, "toggled", G_CALLBACK(refresh), page, G_CONNECT_SWAPPED);
  GtkWidget *both = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
  gtk_box_append(GTK_BOX(both), GTK_WIDGET(page->node_button));
  gtk_box_append(GTK_BOX(both), tools);
  return both;
}

static BlPage *create(BlSession *session, bool lists_ports) {
  static const BlJobKind kind = {make_outline, take_outline, free_question, (GDestroyNotify)bl_outline_unref};
  BlOutlinePage *page = g_object_new(bl_outline_page_get_type(), NULL);
  bool has_runs = bl_session_get_recording(session)->contents & BL_HAS_RUNS;
  page->lists_ports = lists_ports;
  page->sort = (BlSort){has_runs && !lists_ports ? BL_SORT_BUSY : BL_SORT_ACTIVE, true};
  page->job = bl_job_new(&kind, session, page);
  page->model = bl_outline_model_new(session);
  static const BlTableDelegate delegate = {new_cell, show_cell, sort};
  page->view = bl_column_table_new(GTK_SELECTION_MODEL(g_object_ref(page->model)), &delegate, page);
  /* Active time is shown for processes only where it is all that there is. */
  for (const Column *column = lists_ports ? port_columns : process_columns; column->title; column++)
    if (column->key != BL_SORT_ACTIVE || page->sort.key == BL_SORT_ACTIVE)
      add_column(page, column, bl_session_get_recording(session));
  bl_column_table_offer_menu(page->view);
  g_signal_connect_swapped(page->view, "activate", G_CALLBACK(toggle_row), page);
  bl_page_set_up(
      BL_PAGE(page), session,
      g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", page->view, "overlay-scrolling", FALSE, NULL),
      lists_ports ? NULL : new_tools(page, bl_session_get_recording(session)));
  return BL_PAGE(page);
}

static void update(BlPage *page, BlChange changes) {
  if (changes & (BL_CHANGE_FIGURES | BL_CHANGE_SEARCH))
    refresh(BL_OUTLINE_PAGE(page));
}

static void select_all(BlPage *page) {
  gtk_selection_model_select_all(GTK_SELECTION_MODEL(BL_OUTLINE_PAGE(page)->model));
}

static BlExportable export(BlPage *base) {
  BlOutlinePage *page = BL_OUTLINE_PAGE(base);
  const BlOutline *outline = bl_outline_model_get(page->model);
  return (BlExportable){.report = bl_report_named(page->lists_ports ? "ports" : "processes"),
                        .actors = outline ? g_array_ref(outline->listed) : NULL};
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_OUTLINE_PAGE(object)->job, bl_job_free);
  G_OBJECT_CLASS(bl_outline_page_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
  BlOutlinePage *page = BL_OUTLINE_PAGE(object);
  g_object_unref(page->model);
  bl_id_set_unref(page->closed_branches);
  bl_id_set_unref(page->opened_folds);
  G_OBJECT_CLASS(bl_outline_page_parent_class)->finalize(object);
}

static void bl_outline_page_class_init(BlOutlinePageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  G_OBJECT_CLASS(class)->finalize = finalize;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->select_all = select_all;
  BL_PAGE_CLASS(class)->export = export;
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "outline.toggle", "u", activate_toggle);
}

static void bl_outline_page_init(BlOutlinePage *page) {
  page->closed_branches = bl_id_set_new();
  page->opened_folds = bl_id_set_new();
}

static BlPage *create_table(BlSession *session) {
  return bl_top_page_is_wanted(session) ? bl_top_page_new(session) : create(session, false);
}

static BlPage *create_ports(BlSession *session) {
  return create(session, true);
}

const BlPageInfo bl_table_page_info = {"table", "Table",
                                       "Click, Ctrl+click and Shift+click choose · Enter opens a row · Click "
                                       "a heading to sort · ≈ marks inferred time",
                                       create_table};
const BlPageInfo bl_ports_page_info = {"ports", "Ports",
                                       "Click a port to inspect it · Click a heading to sort", create_ports};
