/* The Functions page: a table that a worker sorts and groups. */
#include "ui/pages/code-page.h"

#include "core/features/code/function-list.h"
#include "ui/session/discard.h"
#include "ui/session/job.h"
#include "ui/widgets/column-table.h"
#include "ui/widgets/look.h"
#include "ui/widgets/row-count.h"

G_DECLARE_FINAL_TYPE(BlFunctionsPage, bl_functions_page, BL, FUNCTIONS_PAGE, BlPage)

struct _BlFunctionsPage {
  BlPage parent;
  GtkColumnView *view;
  BlRowCount *rows;
  GtkSingleSelection *selection;
  GtkCheckButton *grouping;
  GtkLabel *notes;
  unsigned order;
  bool is_descending;
  BlIdSet *opened_modules;
  BlFunctionList *list; /* NULL at first */
  bool is_filling;
  BlJob *job;
};

G_DEFINE_FINAL_TYPE(BlFunctionsPage, bl_functions_page, BL_TYPE_PAGE)

/* A column of shares sorts as the measure that it is added to. */
enum { AS_SHARE = 16 };

static const BlTableColumn columns[] = {
    {"Function", "––– Shop.Inventory.handle_call/3", BL_BY_FUNCTION_NAME, .expands = true},
    {"Calls", "888,888,888", BL_MEASURE_CALLS, .is_figure = true},
    {"Own", "888,888,888,888", BL_MEASURE_OWN, .is_figure = true},
    {"Share", "100.0%", BL_MEASURE_OWN + AS_SHARE, .is_figure = true},
    {"Total", "888,888,888,888", BL_MEASURE_TOTAL, .is_figure = true},
    {"Share", "100.0%", BL_MEASURE_TOTAL + AS_SHARE, .is_figure = true},
    {"Per call", "888,888,888", BL_BY_MEAN_TOTAL, .is_figure = true},
};

/* Goes to the worker with the question, and comes back with the answer. */
typedef struct {
  BlProfileQuery query;
  BlFunctionListOptions options;
  uint32_t inspected;
  BlFunctionList *list;
  guint inspected_position;
} Listing;

static void clear_listing(gpointer data) {
  Listing *listing = data;
  bl_profile_query_clear(&listing->query);
  g_free((char *)listing->options.search);
  bl_id_set_unref((BlIdSet *)listing->options.opened_modules);
  g_clear_pointer(&listing->list, bl_function_list_free);
}

static void release_listing(gpointer listing) {
  g_atomic_rc_box_release_full(listing, clear_listing);
}

static gpointer make_list(BlReader *reader, gpointer input) {
  Listing *listing = input;
  listing->list = bl_function_list_new(reader, &listing->query, &listing->options);
  for (guint i = 0; i < listing->list->rows->len; i++) {
    const BlFunctionRow *row = &g_array_index(listing->list->rows, BlFunctionRow, i);
    if (row->function == listing->inspected && !row->members)
      listing->inspected_position = i;
  }
  return g_atomic_rc_box_acquire(listing);
}

static void refresh(BlFunctionsPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  if (!bl_code_page_check(BL_PAGE(page), BL_NEEDS_FUNCTIONS, "No Functions"))
    return;
  BlProfileQuery query = bl_session_get_query(session);
  Listing *listing = g_atomic_rc_box_new(Listing);
  *listing = (Listing){.query = bl_profile_query_copy(&query),
                       .options = {.order = page->order,
                                   .is_descending = page->is_descending,
                                   .search = g_strdup(bl_session_get_search(session)),
                                   .groups_by_module = gtk_check_button_get_active(page->grouping),
                                   .opened_modules = bl_id_set_copy(page->opened_modules)},
                       .inspected = bl_session_get_function(session),
                       .inspected_position = GTK_INVALID_LIST_POSITION};
  bl_job_start(page->job, listing);
}

static void show_notes(BlFunctionsPage *page, const BlProfileQuery *query) {
  const BlRecording *recording = bl_session_get_recording(bl_page_get_session(BL_PAGE(page)));
  const BlCallGraph *graph = page->list->graph;
  const char *remark = bl_profile_caveat(recording, graph->profile);
  if (page->list->rows->len == 0)
    remark =
        graph->functions->len > 0 ? "No function matches the search." : bl_profile_explain_nothing(query);
  g_autoptr(GString) text = g_string_new(NULL);
  bl_profile_describe_scope(text, recording, query, graph->total);
  g_string_append_printf(text, " · %s%s%s",
                         bl_format_plural(graph->functions->len, "function", "functions").text,
                         remark ? "\n" : "", remark ? remark : "");
  gtk_label_set_text(page->notes, text->str);
}

static void take_list(gpointer owner, gpointer result) {
  BlFunctionsPage *page = owner;
  Listing *listing = result;
  bool is_first = !page->list;
  BlFunctionList *old = page->list;
  page->list = g_steal_pointer(&listing->list);
  page->is_filling = true;
  bl_row_count_set(page->rows, page->list->rows->len);
  gtk_single_selection_set_selected(page->selection, listing->inspected_position);
  page->is_filling = false;
  bl_column_table_refresh(page->view);
  show_notes(page, &listing->query);
  if (is_first && gtk_widget_get_mapped(owner))
    bl_page_focus_body(owner);
  release_listing(listing);
  BL_DISCARD(&old, bl_function_list_free);
}

static const BlFunctionRow *row_at(const BlFunctionsPage *page, guint position) {
  return page->list && position < page->list->rows->len
             ? &g_array_index(page->list->rows, BlFunctionRow, position)
             : NULL;
}

static GtkWidget *new_cell(gpointer page, guint key) {
  return key == BL_BY_FUNCTION_NAME ? bl_name_cell_new("functions.toggle") : bl_text_cell_new(true);
}

static void show_name(GtkWidget *cell, const BlFunctionList *list, const BlFunctionRow *row, guint position) {
  const BlCodeFunction *function = &list->graph->code->functions[row->function];
  BlText members = bl_format_plural(row->members, "function", "functions");
  const char *object = function->kind == BL_FUNCTION_NATIVE && !list->is_grouped ? function->module : "";
  bl_name_cell_show(cell, &(BlNameCell){row->title, row->members ? members.text : object, position,
                                        list->is_grouped && !row->members, row->members > 0, row->is_open});
}

static void show_cell(gpointer owner, GtkWidget *cell, guint key, guint position) {
  const BlFunctionsPage *page = owner;
  const BlFunctionRow *row = row_at(page, position);
  if (row && key == BL_BY_FUNCTION_NAME)
    show_name(cell, page->list, row, position);
  if (!row || key == BL_BY_FUNCTION_NAME)
    return;
  const BlCallGraph *graph = page->list->graph;
  int64_t weight = key == BL_BY_MEAN_TOTAL ? bl_function_row_mean(row) : row->weights.of[key % AS_SHARE];
  BlText text = key == BL_MEASURE_CALLS ? bl_format_count(weight) : bl_profile_format(graph->profile, weight);
  gtk_inscription_set_text(GTK_INSCRIPTION(cell),
                           key >= AS_SHARE ? bl_format_share(weight, graph->total).text : text.text);
  bl_look_set_tooltip(cell, key == BL_MEASURE_CALLS || weight < 0
                                ? NULL
                                : bl_profile_format_exact(graph->profile, weight).text);
}

static void sort(gpointer owner, guint key, bool is_descending) {
  BlFunctionsPage *page = owner;
  page->order = key % AS_SHARE;
  page->is_descending = is_descending;
  refresh(page);
}

static void toggle_row(BlFunctionsPage *page, guint position) {
  const BlFunctionRow *row = row_at(page, position);
  if (!row || !row->members)
    return;
  bl_id_set_put(page->opened_modules, row->function, !row->is_open);
  refresh(page);
}

static void activate_toggle(GtkWidget *page, const char *action, GVariant *position) {
  toggle_row(BL_FUNCTIONS_PAGE(page), g_variant_get_uint32(position));
}

static void inspect_selected(BlFunctionsPage *page) {
  const BlFunctionRow *row = row_at(page, gtk_single_selection_get_selected(page->selection));
  if (row && !row->members && !page->is_filling)
    bl_session_set_function(bl_page_get_session(BL_PAGE(page)), row->function);
}

static void update(BlPage *base, BlChange changes) {
  BlFunctionsPage *page = BL_FUNCTIONS_PAGE(base);
  const BlFunctionRow *selected = row_at(page, gtk_single_selection_get_selected(page->selection));
  bool is_inspected =
      (selected ? selected->function : 0) == bl_session_get_function(bl_page_get_session(base));
  if (changes & (BL_CHANGE_RANGE | BL_CHANGE_SELECTION | BL_CHANGE_SEARCH | BL_CHANGE_PROFILE) ||
      (changes & BL_CHANGE_FOCUS && !is_inspected))
    refresh(page);
}

static BlPage *create(BlSession *session) {
  static const BlJobKind kind = {make_list, take_list, release_listing, release_listing};
  static const BlTableDelegate delegate = {new_cell, show_cell, sort};
  BlFunctionsPage *page = g_object_new(bl_functions_page_get_type(), NULL);
  const BlProfile *profile = bl_recording_profile(bl_session_get_recording(session), 0);
  page->order = profile && profile->unit == BL_UNIT_CALLS ? BL_MEASURE_CALLS : BL_MEASURE_OWN;
  page->job = bl_job_new(&kind, session, page);
  page->rows = g_object_new(BL_TYPE_ROW_COUNT, NULL);
  page->selection = g_object_new(GTK_TYPE_SINGLE_SELECTION, "autoselect", FALSE, "can-unselect", TRUE,
                                 "model", page->rows, NULL);
  page->view = bl_column_table_new(GTK_SELECTION_MODEL(g_object_ref(page->selection)), &delegate, page);
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
    BlTableColumn column = columns[i];
    column.sorts_first = column.key == page->order;
    bl_column_table_add(page->view, &column);
  }
  bl_column_table_offer_menu(page->view);
  g_signal_connect_swapped(page->view, "activate", G_CALLBACK(toggle_row), page);
  g_signal_connect_object(page->selection, "notify::selected", G_CALLBACK(inspect_selected), page,
                          G_CONNECT_SWAPPED);
  GtkBox *controls = bl_code_controls_new(session);
  page->grouping = bl_code_controls_add(controls, gtk_check_button_new_with_label("Group by module"),
                                        "toggled", "A row for each module, which opens into its functions",
                                        G_CALLBACK(refresh), page);
  page->notes = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(page->notes), "table-notes");
  GtkBox *body = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_box_append(body, GTK_WIDGET(page->notes));
  gtk_box_append(body, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", page->view, "overlay-scrolling", FALSE,
                                    "vexpand", TRUE, NULL));
  gtk_box_append(body, GTK_WIDGET(controls));
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(body), NULL);
  return BL_PAGE(page);
}

static BlExportable export(BlPage *page) {
  const BlIdSet *selection = bl_session_get_selection(bl_page_get_session(page));
  return (BlExportable){.report = bl_report_named("functions"), .actors = bl_id_set_dup_array(selection)};
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_FUNCTIONS_PAGE(object)->job, bl_job_free);
  G_OBJECT_CLASS(bl_functions_page_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
  BlFunctionsPage *page = BL_FUNCTIONS_PAGE(object);
  g_object_unref(page->selection);
  g_object_unref(page->rows);
  bl_id_set_unref(page->opened_modules);
  BL_DISCARD(&page->list, bl_function_list_free);
  G_OBJECT_CLASS(bl_functions_page_parent_class)->finalize(object);
}

static void bl_functions_page_class_init(BlFunctionsPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  G_OBJECT_CLASS(class)->finalize = finalize;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->export = export;
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "functions.toggle", "u", activate_toggle);
}

static void bl_functions_page_init(BlFunctionsPage *page) {
  page->is_descending = true;
  page->opened_modules = bl_id_set_new();
}

const BlPageInfo bl_functions_page_info = {"functions", "Functions",
                                           "Click inspects · Click a heading to sort · Enter opens a module "
                                           "· Processes chosen on any page narrow it",
                                           create};
