#include "ui/dialogs/matches.h"

#include "core/analysis/search.h"

enum { MOST_OF_A_KIND = 8, MOST_SOUGHT = 2000 };

typedef struct {
  GArray *others;
  char *text;
  BlRangeFigures *figures; /* may be NULL */
  BlFindings *findings;    /* likewise */
} Question;

static void clear_match(gpointer match) {
  g_free(((BlMatch *)match)->title);
  g_free(((BlMatch *)match)->key);
}

GArray *bl_matches_new(void) {
  GArray *matches = g_array_new(FALSE, FALSE, sizeof(BlMatch));
  g_array_set_clear_func(matches, clear_match);
  return matches;
}

gpointer bl_matches_question_new(BlSession *session, GArray *others, const char *text) {
  BlRangeFigures *figures = bl_session_get_figures(session);
  BlFindings *findings = bl_session_get_annotations(session)->findings;
  Question question = {g_array_ref(others), g_strstrip(g_strdup(text)),
                       figures ? bl_range_figures_ref(figures) : NULL,
                       findings ? bl_findings_ref(findings) : NULL};
  return g_memdup2(&question, sizeof question);
}

static void free_question(gpointer data) {
  Question *question = data;
  g_array_unref(question->others);
  g_free(question->text);
  g_clear_pointer(&question->figures, bl_range_figures_unref);
  g_clear_pointer(&question->findings, bl_findings_unref);
  g_free(question);
}

typedef struct {
  const char *text;
  const GRegex *regex; /* NULL for no text */
  GArray *matches;
} Search;

static void add(const Search *search, BlMatchKind kind, const char *title, const char *key, uint32_t id) {
  size_t length = strlen(search->text);
  bool is_start = g_ascii_strncasecmp(title, search->text, length) == 0;
  BlMatch match = {kind, bl_dup_readable(title), g_strdup(key), id,
                   !is_start ? 2 : title[length] && title[length] != ' '};
  g_array_append_val(search->matches, match);
}

static void try_name(const Search *search, BlMatchKind kind, const char *title, const char *key) {
  if (!search->regex || g_regex_match(search->regex, title, 0, NULL))
    add(search, kind, title, key, 0);
}

static void add_processes(const Search *search, const BlRecording *recording, const BlRangeFigures *figures) {
  g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(BlRanked));
  for (uint32_t id = 1; id < figures->actor_list->limit; id++) {
    const BlActor *actor = &figures->actor_list->actors[id];
    BlRanked one = bl_rank(BL_SORT_BUSY, figures->actor_list, actor, &actor->figures, 0, id);
    g_array_append_vals(ranked, &one, bl_search_matches(search->regex, actor));
  }
  bl_ranking_sort((BlRanked *)ranked->data, ranked->len, true);
  for (guint i = 0; i < MIN(ranked->len, MOST_SOUGHT); i++) {
    const BlActor *actor = &figures->actor_list->actors[g_array_index(ranked, BlRanked, i).item];
    g_autofree char *tag = bl_actor_dup_tag(actor, recording, bl_actor_title(actor) != actor->pid);
    g_autofree char *title = g_strjoin(" ", bl_actor_title(actor), tag, NULL);
    add(search, BL_MATCH_PROCESS, title, NULL, actor->id);
  }
}

static void add_functions(const Search *search, BlReader *reader) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  for (uint32_t id = 1; id < code->function_limit; id++)
    if (bl_search_matches_function(search->regex, &code->functions[id]))
      add(search, BL_MATCH_FUNCTION, code->functions[id].title, NULL, id);
}

static void add_routes_and_tables(const Search *search, const BlSurvey *survey) {
  for (guint i = 0; survey->routes && i < survey->routes->list->len; i++) {
    const BlRoute *route = survey->routes->list->pdata[i];
    try_name(search, BL_MATCH_ROUTE, route->name, route->name);
  }
  for (guint i = 0; i < survey->tables->len; i++)
    try_name(search, BL_MATCH_TABLE, survey->tables->pdata[i], survey->tables->pdata[i]);
}

static int compare_matches(gconstpointer first, gconstpointer second) {
  const BlMatch *a = first;
  const BlMatch *b = second;
  return a->rank != b->rank ? BL_COMPARE(a->rank, b->rank) : BL_COMPARE(a->kind, b->kind);
}

static gpointer find(BlReader *reader, gpointer input) {
  const Question *question = input;
  g_autoptr(GRegex) regex = bl_search_new(question->text);
  g_autoptr(GArray) all = bl_matches_new();
  Search search = {question->text, regex, all};
  for (guint i = 0; i < question->others->len; i++) {
    const BlMatch *other = &g_array_index(question->others, BlMatch, i);
    try_name(&search, other->kind, other->title, other->key);
  }
  if (regex && question->figures)
    add_processes(&search, bl_reader_get_recording(reader), question->figures);
  if (regex && question->findings)
    add_routes_and_tables(&search, &question->findings->survey);
  if (regex)
    add_functions(&search, reader);
  g_array_sort(all, compare_matches);
  GArray *best = bl_matches_new();
  guint counts[BL_N_MATCH_KINDS] = {0};
  for (guint i = 0; i < all->len; i++) {
    BlMatch *match = &g_array_index(all, BlMatch, i);
    if (counts[match->kind]++ < MOST_OF_A_KIND) {
      g_array_append_vals(best, match, 1);
      *match = (BlMatch){0};
    }
  }
  return best;
}

BlJob *bl_matches_job_new(BlSession *session, void (*done)(gpointer owner, gpointer matches),
                          gpointer owner) {
  return bl_job_new(&(BlJobKind){find, done, free_question, (GDestroyNotify)g_array_unref}, session, owner);
}
