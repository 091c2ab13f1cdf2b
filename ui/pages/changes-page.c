/* The Before and after page: the figures that changed, and a differential flame graph. */
#include "ui/pages/changes-page.h"

#include "core/features/code/views/views.h"
#include "ui/pages/code-page.h"
#include "ui/session/discard.h"
#include "ui/widgets/camera-gestures.h"
#include "ui/widgets/look.h"
#include "ui/widgets/text-table.h"

enum { SHOWN_OF_EACH = 5 };

G_DECLARE_FINAL_TYPE(BlChangesPage, bl_changes_page, BL, CHANGES_PAGE, BlPage)

struct _BlChangesPage {
  BlPage parent;
  GtkLabel *verdict;
  GtkLabel *summary;
  GtkStack *stack;
  BlTextTable *table;
  GtkDropDown *measure; /* first the overview, and then each BlCompared */
  AdwBin *flame_place;
  BlCanvas *canvas; /* NULL without flame trees */
  BlJob *job;
  BlWorkspace *other; /* NULL until the user opens one */
  bool is_swapped;
  BlComparison *comparison;
  guint firsts[BL_N_COMPARED + 1]; /* where each measure's differences start */
  GArray *rows;                    /* guint: those of the overview */
};

G_DEFINE_FINAL_TYPE(BlChangesPage, bl_changes_page, BL_TYPE_PAGE)

typedef struct {
  BlWorkspace *sides[BL_SIDES];
  const char *profile; /* NULL for each one's first */
  BlProfileOptions options;
  BlComparison *comparison;
  char *failure;
  guint firsts[BL_N_COMPARED + 1];
} Question;

static void clear_question(gpointer data) {
  Question *question = data;
  bl_workspace_unref(question->sides[BL_BEFORE]);
  bl_workspace_unref(question->sides[BL_AFTER]);
  g_clear_pointer(&question->comparison, bl_comparison_unref);
  g_free(question->failure);
}

static void release_question(gpointer question) {
  g_atomic_rc_box_release_full(question, clear_question);
}

static gpointer compare(BlReader *reader, gpointer input) {
  Question *question = g_atomic_rc_box_acquire(input);
  g_autoptr(GError) error = NULL;
  question->comparison =
      bl_comparison_new(question->sides[BL_BEFORE], question->sides[BL_AFTER], question->profile,
                        question->options, bl_reader_get_cancellable(reader), &error);
  question->failure = error ? g_strdup(error->message) : NULL;
  for (guint i = 0; question->comparison && i < question->comparison->differences->len; i++)
    for (int later = (int)g_array_index(question->comparison->differences, BlDifference, i).measure + 1;
         later <= BL_N_COMPARED; later++)
      question->firsts[later]++;
  return question;
}

static guint find_difference(const BlChangesPage *page, guint row) {
  guint chosen = gtk_drop_down_get_selected(page->measure);
  return chosen ? page->firsts[chosen - 1] + row : g_array_index(page->rows, guint, row);
}

static const char *get_css_class(gpointer owner, guint row, guint column) {
  const BlChangesPage *page = owner;
  const BlDifference *one =
      &g_array_index(page->comparison->differences, BlDifference, find_difference(page, row));
  /* Parallelism also falls when there is less to do. */
  if (column < 3 || !one->is_significant || one->measure == BL_COMPARE_PARALLELISM)
    return NULL;
  return (bl_difference_change(one) > 0) == bl_compared_is_better_high(one->measure) ? "success" : "error";
}

static char *dup_cell(gpointer owner, guint row, guint column) {
  const BlChangesPage *page = owner;
  guint chosen = gtk_drop_down_get_selected(page->measure);
  guint index = find_difference(page, row);
  const BlDifference *one = &g_array_index(page->comparison->differences, BlDifference, index);
  if (column == 0)
    return g_strdup(index == page->firsts[one->measure] ? bl_compared[one->measure].title : "");
  if (column == 1)
    return bl_dup_readable(one->subject ? one->subject : "All");
  if (column == 4 && !one->is_significant && !chosen && bl_difference_ratio(one) != 0)
    return g_strdup(BL_WITHIN_NOISE);
  return g_strdup(column == 4
                      ? bl_difference_format(one).text
                      : bl_comparison_format(page->comparison, one->measure, one->value[column - 2]).text);
}

static void show_rows(BlChangesPage *page) {
  guint chosen = gtk_drop_down_get_selected(page->measure);
  g_array_set_size(page->rows, 0);
  for (int measure = 0; measure < BL_N_COMPARED; measure++)
    for (guint i = page->firsts[measure];
         i < MIN(page->firsts[measure + 1], page->firsts[measure] + 1 + SHOWN_OF_EACH); i++)
      if (i == page->firsts[measure] ||
          g_array_index(page->comparison->differences, BlDifference, i).is_significant)
        g_array_append_val(page->rows, i);
  bl_text_table_set_rows(page->table,
                         chosen ? page->firsts[chosen] - page->firsts[chosen - 1] : page->rows->len);
}

static void zoom(gpointer owner, BlHit hit, GdkModifierType modifiers) {
  BlChangesPage *page = owner;
  bl_canvas_take_options(page->canvas, bl_code_options_pack((BlCodeOptions){.zoom_function = hit.id,
                                                                            .zoom_path = hit.position,
                                                                            .comparison = page->comparison}));
}

static gboolean press_key(BlChangesPage *page, guint key) {
  if (key == GDK_KEY_Return || key == GDK_KEY_Escape)
    zoom(page, key == GDK_KEY_Return ? bl_canvas_get_next_hit(page->canvas) : (BlHit){0}, 0);
  return key == GDK_KEY_Return || key == GDK_KEY_Escape;
}

static GtkWidget *new_flame(BlChangesPage *page) {
  page->canvas = NULL;
  if (!page->comparison->sides[BL_AFTER].flame)
    return g_object_new(ADW_TYPE_STATUS_PAGE, "title", "No Flame Graph", "description", BL_NO_FLAME_CHANGES,
                        NULL);
  page->canvas = bl_canvas_new(bl_page_get_session(BL_PAGE(page)), &bl_flame_changes_view, 0);
  gtk_widget_set_focusable(GTK_WIDGET(page->canvas), TRUE);
  bl_camera_gestures_attach(page->canvas, false, zoom, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  zoom(page, (BlHit){0}, 0);
  return bl_canvas_with_scrollbar(page->canvas);
}

static void take_comparison(gpointer owner, gpointer result) {
  BlChangesPage *page = owner;
  Question *question = result;
  bl_page_explain(owner, question->failure ? "Cannot Compare" : NULL, question->failure);
  if (question->comparison) {
    bl_text_table_set_rows(page->table, 0);
    BL_DISCARD(&page->comparison, bl_comparison_unref);
    page->comparison = bl_comparison_ref(question->comparison);
    memcpy(page->firsts, question->firsts, sizeof page->firsts);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Before: %s. After: %s.", bl_comparison_title(page->comparison, BL_BEFORE),
                    bl_comparison_title(page->comparison, BL_AFTER));
    for (guint i = 0; i < page->comparison->notes->len; i++)
      g_string_append_printf(text, " %s", (const char *)page->comparison->notes->pdata[i]);
    gtk_label_set_text(page->verdict, page->comparison->verdict);
    gtk_label_set_text(page->summary, text->str);
    show_rows(page);
    adw_bin_set_child(page->flame_place, new_flame(page));
  }
  release_question(question);
}

static void start(BlChangesPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  BlWorkspace *other = page->other;
  if (!other) {
    bl_page_explain(
        BL_PAGE(page), "Nothing to Compare With",
        "Choose an earlier recording of the same program. Processes are matched by name, or else by "
        "entry point and ancestry.");
    bl_page_offer(BL_PAGE(page), "_Compare With…", "win.compare-with");
    return;
  }
  Question *question = g_atomic_rc_box_new0(Question);
  question->sides[page->is_swapped] = bl_workspace_ref(other);
  question->sides[!page->is_swapped] = bl_workspace_ref(bl_session_get_workspace(session));
  question->options = bl_session_get_query(session).options;
  const BlProfile *profile = bl_recording_profile(bl_session_get_recording(session), question->options.index);
  question->profile = profile && question->options.index > 0 ? profile->name : NULL;
  bl_page_explain(BL_PAGE(page), "Comparing…", "");
  bl_job_start(page->job, question);
}

void bl_changes_page_compare_with(BlPage *base, BlWorkspace *other) {
  BlChangesPage *page = BL_CHANGES_PAGE(base);
  BL_DISCARD(&page->other, bl_workspace_unref);
  page->other = bl_workspace_ref(other);
  page->is_swapped = false;
  start(page);
}

static void swap(BlChangesPage *page) {
  page->is_swapped = !page->is_swapped;
  start(page);
}

static void update(BlPage *base, BlChange changes) {
  BlChangesPage *page = BL_CHANGES_PAGE(base);
  if (changes & BL_CHANGE_PROFILE || (!page->comparison && !bl_job_is_busy(page->job)))
    start(page);
  else if (changes & BL_CHANGE_SEARCH && page->canvas)
    zoom(page, (BlHit){0}, 0);
}

static GtkWidget *new_controls(BlChangesPage *page) {
  GtkStringList *titles = gtk_string_list_new((const char *[]){"The largest changes", NULL});
  for (int measure = 0; measure < BL_N_COMPARED; measure++)
    gtk_string_list_append(titles, bl_compared[measure].title);
  page->measure = GTK_DROP_DOWN(gtk_drop_down_new(G_LIST_MODEL(titles), NULL));
  bl_look_set_accessible_label(page->measure, "What to list");
  g_signal_connect_swapped(page->measure, "notify::selected", G_CALLBACK(show_rows), page);
  GtkBox *controls = bl_look_new_controls();
  gtk_box_append(controls, g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", page->stack, NULL));
  gtk_box_append(controls, GTK_WIDGET(page->measure));
  bl_look_add_button(controls, "S_wap", "Let before be after", G_CALLBACK(swap), page);
  return GTK_WIDGET(controls);
}

static BlPage *create(BlSession *session) {
  static const BlTableColumn columns[] = {{.title = "Measure", .typical = "Messages per request "},
                                          {"Of", "a_long_name:of_a_function/1", .expands = true},
                                          {"Before", "10,000,000", .is_figure = true},
                                          {"After", "10,000,000", .is_figure = true},
                                          {"Change", "+100%", .is_figure = true}};
  BlChangesPage *page = g_object_new(bl_changes_page_get_type(), NULL);
  page->job =
      bl_job_new(&(BlJobKind){compare, take_comparison, release_question, release_question}, session, page);
  page->verdict = GTK_LABEL(bl_look_new_paragraph("", "verdict"));
  page->summary = GTK_LABEL(bl_look_new_paragraph("", "prose"));
  page->table = bl_text_table_new("Changes", (BlTextSource){dup_cell, .get_css_class = get_css_class}, page);
  page->flame_place = ADW_BIN(adw_bin_new());
  page->stack = GTK_STACK(gtk_stack_new());
  gtk_stack_add_titled(page->stack, GTK_WIDGET(page->table), "figures", "Figures");
  GtkBox *flame = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_widget_set_vexpand(GTK_WIDGET(page->flame_place), TRUE);
  gtk_box_append(flame, GTK_WIDGET(page->flame_place));
  if (bl_session_get_recording(session)->profiles->len > 0)
    gtk_box_append(flame, GTK_WIDGET(bl_code_controls_new(session)));
  gtk_stack_add_titled(page->stack, GTK_WIDGET(flame), "flame", "Flame graph");
  GtkBox *body = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_box_append(body, GTK_WIDGET(page->verdict));
  gtk_box_append(body, GTK_WIDGET(page->summary));
  gtk_box_append(body, GTK_WIDGET(page->stack));
  gtk_box_append(body, new_controls(page));
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(body), NULL);
  bl_text_table_set_columns(page->table, columns, G_N_ELEMENTS(columns));
  return BL_PAGE(page);
}

static BlExportable export(BlPage *base) {
  BlChangesPage *page = BL_CHANGES_PAGE(base);
  if (!page->canvas || gtk_stack_get_visible_child(page->stack) == GTK_WIDGET(page->table))
    return (BlExportable){.comparison = bl_comparison_ref(page->comparison)};
  return bl_exportable_of_canvas(page->canvas);
}

static void dispose(GObject *object) {
  BlChangesPage *page = BL_CHANGES_PAGE(object);
  g_clear_pointer(&page->job, bl_job_free);
  G_OBJECT_CLASS(bl_changes_page_parent_class)->dispose(object);
  BL_DISCARD(&page->comparison, bl_comparison_unref);
  BL_DISCARD(&page->other, bl_workspace_unref);
  g_clear_pointer(&page->rows, g_array_unref);
}

static void bl_changes_page_class_init(BlChangesPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_changes_page_init(BlChangesPage *page) {
  page->rows = g_array_new(FALSE, FALSE, sizeof(guint));
}

const BlPageInfo bl_changes_page_info = {"changes", "Before and after",
                                         "Green is better and red is worse · Both recordings are taken whole "
                                         "· In the flame graph, click zooms and Escape zooms out",
                                         create};
