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

enum { BY_MEMORY = 1 };
static const char *const rankings[] = {"By reductions", "By memory", "By mailbox", NULL};

/* After its cells, a row has the id of its process, or 0; and how old the look at it is, if that is much. */
enum { PID_CELL = 1, ACTOR_CELL = G_N_ELEMENTS(columns), AGE_CELL };

#define OLD_LOOK_NS (3 * BL_SECOND_NS)

typedef struct {
  BlActorList *actor_list; /* may be NULL */
  BlSpan range;
  guint ranking;
  char *search;
} Question;

static void free_question(gpointer question) {
  g_clear_pointer(&((Question *)question)->actor_list, bl_actor_list_unref);
  g_free(((Question *)question)->search);
  g_free(question);
}

/* "NODE PID" → the id, for those rows whose processes are in the recording. */
static GHashTable *find_actors(const BlRecording *recording, const BlActorList *actor_list,
                               const GArray *top) {
  g_autoptr(GHashTable) pids = g_hash_table_new(g_str_hash, g_str_equal);
  GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < top->len; i++)
    g_hash_table_add(pids, (char *)g_array_index(top, BlTopRow, i).pid);
  for (uint32_t id = 1; actor_list && id < actor_list->limit; id++) {
    const BlActor *actor = &actor_list->actors[id];
    if (g_hash_table_contains(pids, actor->pid))
      g_hash_table_insert(ids,
                          g_strjoin(" ", bl_recording_node(recording, actor->node)->name, actor->pid, NULL),
                          GUINT_TO_POINTER(id));
  }
  return ids;
}

static gpointer list_rows(BlReader *reader, gpointer input) {
  const Question *question = input;
  g_autoptr(GArray) top = bl_reader_dup_top(reader, question->range);
  GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  g_autoptr(GHashTable) ids = find_actors(bl_reader_get_recording(reader), question->actor_list, top);
  bl_top_sort(top, question->ranking);
  for (guint i = 0; i < top->len; i++) {
    const BlTopRow *row = &g_array_index(top, BlTopRow, i);
    const char *node = bl_recording_source(bl_reader_get_recording(reader), row->source)->name;
    g_autofree char *short_name = g_strndup(node, strcspn(node, "@"));
    g_autofree char *words = g_strjoin(" ", row->name, row->pid, node, row->function, NULL);
    g_autofree char *folded = g_utf8_casefold(words, -1);
    g_autofree char *key = g_strjoin(" ", node, row->pid, NULL);
    g_autofree char *id = g_strdup_printf("%u", GPOINTER_TO_UINT(g_hash_table_lookup(ids, key)));
    int64_t age_ns = (question->range.to_ns - row->time_ns) / BL_SECOND_NS * BL_SECOND_NS;
    if (strstr(folded, question->search))
      g_ptr_array_add(
          rows, g_strdupv((char **)(const char *[]){
                    row->name, row->pid, short_name, bl_format_count(row->reductions).text,
                    bl_format_bytes(row->memory).text, bl_format_count(row->mailbox).text, row->function, id,
                    age_ns >= OLD_LOOK_NS ? bl_format_duration(age_ns).text : "", NULL}));
  }
  return rows;
}

static bool are_equal(const GPtrArray *one, const GPtrArray *other) {
  for (guint i = 0; one->len == other->len && i < one->len; i++)
    if (!g_strv_equal(one->pdata[i], other->pdata[i]))
      return false;
  return one->len == other->len;
}

static void tell_age(BlTopPage *page) {
  const char *age = "";
  for (guint i = 0; !*age && i < page->rows->len; i++)
    age = ((char **)page->rows->pdata[i])[AGE_CELL];
  g_autofree char *hint =
      *age ? g_strconcat("Some of these figures are ", age, " old", NULL)
           : g_strdup("The busiest and the largest processes; click one for its stack and its flame graph");
  bl_page_set_hint(BL_PAGE(page), hint);
}

static void show(gpointer owner, gpointer rows) {
  BlTopPage *page = owner;
  g_autoptr(GPtrArray) before = page->rows;
  page->rows = rows;
  if (!are_equal(before, rows))
    bl_text_table_set_rows(page->table, page->rows->len);
  tell_age(page);
  bl_page_explain(owner, page->rows->len > 0 ? NULL : "No Top Processes",
                  *bl_session_get_search(bl_page_get_session(owner))
                      ? "None of the busiest or largest processes matches the search."
                      : "They are looked at once a second, while a node is up and “Top processes” is on.");
}

static void refresh(BlTopPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  const BlRangeFigures *figures = bl_session_get_figures(session);
  Question question = {figures ? bl_actor_list_ref(figures->actor_list) : NULL, bl_session_get_range(session),
                       gtk_drop_down_get_selected(page->ranking),
                       g_utf8_casefold(bl_session_get_search(session), -1)};
  bl_job_start(page->job, g_memdup2(&question, sizeof question));
}

static void update(BlPage *page, BlChange changes) {
  if (changes & (BL_CHANGE_RANGE | BL_CHANGE_SEARCH | BL_CHANGE_FIGURES))
    refresh(BL_TOP_PAGE(page));
}

static char *dup_cell(gpointer page, guint row, guint column) {
  return g_strdup(((char **)BL_TOP_PAGE(page)->rows->pdata[row])[column]);
}

/* Wall time has the stacks of one that is blocked, too. */
static void show_flame(gpointer page, guint index) {
  g_auto(GStrv) row = g_strdupv(BL_TOP_PAGE(page)->rows->pdata[index]);
  BlSession *session = bl_page_get_session(page);
  const BlRecording *recording = bl_session_get_recording(session);
  const BlRangeFigures *figures = bl_session_get_figures(session);
  const BlProfile *wall = bl_recording_find_profile(recording, BL_WALL_PROFILE);
  uint32_t id = (uint32_t)g_ascii_strtoull(row[ACTOR_CELL], NULL, 10);
  if (!id || !figures || id >= figures->actor_list->limit ||
      !g_str_equal(figures->actor_list->actors[id].pid, row[PID_CELL])) {
    bl_session_report_failure(
        session,
        "No stack of that process has been sampled: it has only waited in its own loop, or stacks are off.");
    return;
  }
  BlIdSet *selection = bl_id_set_new();
  bl_id_set_put(selection, id, true);
  if (wall)
    bl_session_set_profile(
        session, (BlProfileOptions){.index = (uint32_t)(wall - bl_recording_profile(recording, 0))});
  bl_session_take_selection(session, selection);
  bl_session_set_focus(session, id);
  bl_session_set_page(session, "flame");
}

bool bl_top_page_is_wanted(BlSession *session) {
  const BlRecording *recording = bl_session_get_recording(session);
  return bl_session_is_live(session) || (recording->contents & BL_HAS_TOP &&
                                         (recording->processes == 0 || bl_recording_is_of_dumps(recording)));
}

static bool stays(BlPage *page) {
  return bl_top_page_is_wanted(bl_page_get_session(page));
}

BlPage *bl_top_page_new(BlSession *session) {
  static const BlJobKind kind = {list_rows, show, free_question, (GDestroyNotify)g_ptr_array_unref};
  BlTopPage *page = g_object_new(bl_top_page_get_type(), NULL);
  page->job = bl_job_new(&kind, session, page);
  page->table = bl_text_table_new("Top processes", (BlTextSource){dup_cell, .activate = show_flame}, page);
  bl_text_table_set_columns(page->table, columns, G_N_ELEMENTS(columns));
  bl_text_table_activate_on_click(page->table);
  page->ranking = GTK_DROP_DOWN(gtk_drop_down_new_from_strings(rankings));
  if (bl_recording_is_of_dumps(bl_session_get_recording(session)))
    gtk_drop_down_set_selected(page->ranking, BY_MEMORY);
  bl_look_set_accessible_label(page->ranking, "Order of the processes");
  g_signal_connect_object(page->ranking, "notify::selected", G_CALLBACK(refresh), page, G_CONNECT_SWAPPED);
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(page->table), GTK_WIDGET(page->ranking));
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
