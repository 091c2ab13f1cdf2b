/* The Table page of a watch: the processes that work hardest, have the longest mailboxes or are the largest.
 */
#include "ui/pages/top-page.h"

#include "core/store/catalog/top.h"
#include "ui/widgets/look.h"
#include "ui/widgets/text-table.h"

G_DECLARE_FINAL_TYPE(BlTopPage, bl_top_page, BL, TOP_PAGE, BlPage)

struct _BlTopPage {
  BlPage parent;
  BlTextTable *table;
  GtkDropDown *ranking;
  BlJob *job;
  GPtrArray *rows; /* GStrv */
};

G_DEFINE_FINAL_TYPE(BlTopPage, bl_top_page, BL_TYPE_PAGE)

static const BlTableColumn columns[] = {
    {"Process", "application_controller", .expands = true},
    {"Pid", .typical = "<0.12345.0>"},
    {"Node", .typical = "warehouse"},
    {"Reductions/s", "1,000,000,000", .is_figure = true},
    {"Memory", "888 MB", .is_figure = true},
    {"Mailbox", "1,000,000", .is_figure = true},
    {"Current function", "gen_server:loop/7 and more", .expands = true},
};

static const char *const rankings[] = {"By reductions", "By memory", "By mailbox", NULL};

typedef struct {
  BlSpan range;
  guint ranking;
  char *search;
} Question;

static void free_question(gpointer question) {
  g_free(((Question *)question)->search);
  g_free(question);
}

static int compare_rows(gconstpointer first, gconstpointer second, gpointer ranking) {
  const BlTopRow *a = first;
  const BlTopRow *b = second;
  guint index = GPOINTER_TO_UINT(ranking);
  return BL_COMPARE(((int64_t[]){b->reductions, b->memory, b->mailbox})[index],
                    ((int64_t[]){a->reductions, a->memory, a->mailbox})[index]);
}

static gpointer list_rows(BlReader *reader, gpointer input) {
  const Question *question = input;
  g_autoptr(GArray) top = bl_reader_dup_top(reader, question->range);
  GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  g_array_sort_with_data(top, compare_rows, GUINT_TO_POINTER(question->ranking));
  for (guint i = 0; i < top->len; i++) {
    const BlTopRow *row = &g_array_index(top, BlTopRow, i);
    const char *node = bl_recording_source(bl_reader_get_recording(reader), row->source)->name;
    g_autofree char *short_name = g_strndup(node, strcspn(node, "@"));
    g_autofree char *words = g_strjoin(" ", row->name, row->pid, node, row->function, NULL);
    g_autofree char *folded = g_utf8_casefold(words, -1);
    if (strstr(folded, question->search))
      g_ptr_array_add(rows, g_strdupv((char **)(const char *[]){
                                row->name, row->pid, short_name, bl_format_count(row->reductions).text,
                                bl_format_bytes(row->memory).text, bl_format_count(row->mailbox).text,
                                row->function, NULL}));
  }
  return rows;
}

static bool are_equal(const GPtrArray *one, const GPtrArray *other) {
  for (guint i = 0; one->len == other->len && i < one->len; i++)
    if (!g_strv_equal(one->pdata[i], other->pdata[i]))
      return false;
  return one->len == other->len;
}

static void show(gpointer owner, gpointer rows) {
  BlTopPage *page = owner;
  g_autoptr(GPtrArray) before = page->rows;
  page->rows = rows;
  if (!are_equal(before, rows))
    bl_text_table_set_rows(page->table, page->rows->len);
  bl_page_explain(owner, page->rows->len > 0 ? NULL : "No Top Processes",
                  *bl_session_get_search(bl_page_get_session(owner))
                      ? "None of the busiest or largest processes matches the search."
                      : "They are looked at once a second, while a node is up and “Top processes” is on.");
}

static void refresh(BlTopPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  Question question = {bl_session_get_range(session), gtk_drop_down_get_selected(page->ranking),
                       g_utf8_casefold(bl_session_get_search(session), -1)};
  bl_job_start(page->job, g_memdup2(&question, sizeof question));
}

static void update(BlPage *page, BlChange changes) {
  if (changes & (BL_CHANGE_RANGE | BL_CHANGE_SEARCH))
    refresh(BL_TOP_PAGE(page));
}

static char *dup_cell(gpointer page, guint row, guint column) {
  return g_strdup(((char **)BL_TOP_PAGE(page)->rows->pdata[row])[column]);
}

bool bl_top_page_is_wanted(BlSession *session) {
  const BlRecording *recording = bl_session_get_recording(session);
  return bl_session_is_live(session) || (recording->contents & BL_HAS_TOP && recording->processes == 0);
}

static bool stays(BlPage *page) {
  return bl_top_page_is_wanted(bl_page_get_session(page));
}

BlPage *bl_top_page_new(BlSession *session) {
  static const BlJobKind kind = {list_rows, show, free_question, (GDestroyNotify)g_ptr_array_unref};
  BlTopPage *page = g_object_new(bl_top_page_get_type(), NULL);
  page->job = bl_job_new(&kind, session, page);
  page->table = bl_text_table_new("Top processes", (BlTextSource){dup_cell, NULL}, page);
  bl_text_table_set_columns(page->table, columns, G_N_ELEMENTS(columns));
  page->ranking = GTK_DROP_DOWN(gtk_drop_down_new_from_strings(rankings));
  bl_look_set_accessible_label(page->ranking, "Order of the processes");
  g_signal_connect_object(page->ranking, "notify::selected", G_CALLBACK(refresh), page, G_CONNECT_SWAPPED);
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(page->table), GTK_WIDGET(page->ranking));
  bl_page_set_hint(BL_PAGE(page),
                   "The busiest and the largest processes at the end of the range, looked at once a second");
  return BL_PAGE(page);
}

static BlExportable export(BlPage *page) {
  return (BlExportable){.report = bl_report_named("top")};
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_TOP_PAGE(object)->job, bl_job_free);
  G_OBJECT_CLASS(bl_top_page_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
  g_ptr_array_unref(BL_TOP_PAGE(object)->rows);
  G_OBJECT_CLASS(bl_top_page_parent_class)->finalize(object);
}

static void bl_top_page_class_init(BlTopPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  G_OBJECT_CLASS(class)->finalize = finalize;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->export = export;
  BL_PAGE_CLASS(class)->stays = stays;
}

static void bl_top_page_init(BlTopPage *page) {
  page->rows = g_ptr_array_new();
}
