#include "core/features/code/source.h"

#include <glib/gstdio.h>
#include <string.h>

enum { LARGEST_SOURCE_BYTES = 4 << 20 };

typedef struct {
  bool is_elixir;
  char *file_name;  /* of an Erlang module */
  GRegex *module;   /* of an Elixir one, by its whole name */
  GRegex *nested;   /* and by its last part */
  GRegex *function; /* up to its opening bracket */
  int arity;
} Query;

void bl_source_free(BlSource *source) {
  g_free(source->path);
  g_free(source->text);
  g_free(source);
}

static GRegex *new_regex(const char *format, const char *literal) {
  g_autofree char *escaped = g_regex_escape_string(literal, -1);
  g_autofree char *pattern = g_strdup_printf(format, escaped);
  return g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
}

/* The compiler names a fun or a comprehension after the function around it: -run/1-fun-0-. */
static Query begin_query(const BlCodeFunction *function) {
  const char *module = bl_atom_as_shown(function->module);
  Query query = {.is_elixir = module != function->module, .arity = (int)MIN(function->arity, G_MAXINT)};
  g_autofree char *name = g_strdup(function->function);
  char *slash = name[0] == '-' ? strchr(name, '/') : NULL;
  if (slash) {
    *slash = '\0';
    query.arity = (int)g_ascii_strtoll(slash + 1, NULL, 10);
  }
  query.function = new_regex(query.is_elixir ? "^[ \\t]*def(?:p|macrop?|guardp?|delegate)? +%s(?![\\w?!])"
                                             : "^'?%s'?[ \\t]*(?=\\()",
                             slash ? name + 1 : name);
  query.file_name = g_strconcat(module, ".erl", NULL);
  query.module = new_regex("^[ \\t]*def(?:module|protocol) +%s\\b(?!\\.)", module);
  query.nested =
      new_regex("^[ \\t]+defmodule +%s\\b(?!\\.)", strrchr(module, '.') ? strrchr(module, '.') + 1 : module);
  return query;
}

static void end_query(Query *query) {
  g_free(query->file_name);
  g_regex_unref(query->module);
  g_regex_unref(query->nested);
  g_regex_unref(query->function);
}

/* `at` follows a function's name in the head of a clause. */
static int count_parameters(const char *at) {
  if (*at != '(' || at[1 + strspn(at + 1, " \t\r\n")] == ')')
    return 0;
  int count = 1;
  for (int open = 0; *at; at++) {
    open += strchr("([{", *at) || g_str_has_prefix(at, "<<") ? 1 : 0;
    open -= strchr(")]}", *at) || g_str_has_prefix(at, ">>") ? 1 : 0;
    if (open == 0)
      break;
    count += open == 1 && *at == ',';
    if (*at == '"' && strchr(at + 1, '"'))
      at = strchr(at + 1, '"');
    else if (at[1] && (*at == '$' || g_str_has_prefix(at, "<<") || g_str_has_prefix(at, ">>")))
      at++;
  }
  return count;
}

/* Default arguments give an Elixir function other arities than its head shows, so any head is better than
 * none. */
static int find_line(const Query *query, const char *text, int from) {
  g_autoptr(GMatchInfo) match = NULL;
  int found = -1;
  for (g_regex_match_full(query->function, text, -1, from, 0, &match, NULL); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    int start = 0;
    int end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    bool is_exact = count_parameters(text + end) == query->arity;
    found = is_exact || found < 0 ? start : found;
    if (is_exact)
      break;
  }
  int line = found >= 0;
  for (int i = 0; i < found; i++)
    line += text[i] == '\n';
  return line;
}

static int find_module(const GRegex *heading, const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  int start = -1;
  if (g_regex_match(heading, text, 0, &match))
    g_match_info_fetch_pos(match, 0, &start, NULL);
  return start;
}

/* Keeps the better of the file and `best`. Returns whether no other can be better. */
static bool try_file(const Query *query, const char *path, BlSource **best) {
  g_autofree char *bytes = NULL;
  if (!g_file_get_contents(path, &bytes, NULL, NULL))
    return false;
  g_autofree char *text = g_utf8_make_valid(bytes, -1);
  int start = query->is_elixir ? find_module(query->module, text) : 0;
  bool is_certain = start >= 0;
  start = is_certain ? start : find_module(query->nested, text);
  int line = start >= 0 ? find_line(query, text, start) : 0;
  if (!is_certain && line == 0)
    return false;
  g_clear_pointer(best, bl_source_free);
  *best = g_memdup2(&(BlSource){g_strdup(path), g_steal_pointer(&text), line}, sizeof(BlSource));
  return is_certain && line > 0;
}

static bool may_hold(const Query *query, const char *name) {
  return query->is_elixir ? g_str_has_suffix(name, ".ex") || g_str_has_suffix(name, ".exs")
                          : g_str_equal(name, query->file_name);
}

/* Level by level, so that a project's own file comes before a copy in a build folder. Links are not followed.
 */
static bool search_folder(const Query *query, const char *folder, GQueue *folders, BlSource **best) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf facts;
    if (name[0] == '.' || (may_hold(query, name) ? g_stat(path, &facts) : g_lstat(path, &facts)) != 0)
      continue;
    if (S_ISDIR(facts.st_mode) && !may_hold(query, name))
      g_queue_push_tail(folders, g_steal_pointer(&path));
    else if (S_ISREG(facts.st_mode) && facts.st_size <= LARGEST_SOURCE_BYTES && may_hold(query, name) &&
             try_file(query, path, best))
      return true;
  }
  return false;
}

BlSource *bl_source_find(const char *folder, const BlCodeFunction *function, GCancellable *cancellable) {
  Query query = begin_query(function);
  BlSource *best = NULL;
  GQueue folders = G_QUEUE_INIT;
  g_queue_push_tail(&folders, g_strdup(folder));
  for (bool is_found = false; !is_found && folders.length > 0 && !g_cancellable_is_cancelled(cancellable);) {
    g_autofree char *next = g_queue_pop_head(&folders);
    is_found = search_folder(&query, next, &folders, &best);
  }
  g_queue_clear_full(&folders, g_free);
  end_query(&query);
  return best;
}

char *bl_source_dup_usual_folder(void) {
  enum { MOST_ENTRIES = 1000 };
  g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);
  int count = 0;
  for (const char *name; entries && count++ < MOST_ENTRIES && (name = g_dir_read_name(entries));)
    if (g_regex_match_simple("^(rebar\\.config|erlang\\.mk|[^.].*\\.(erl|exs?))$", name, G_REGEX_RAW, 0))
      return g_get_current_dir();
  return NULL;
}
