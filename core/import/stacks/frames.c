#include "core/import/stacks/frames.h"

#include "core/base/limits.h"

#include <string.h>

#define QUOTED "'(?:[^'\\\\]|\\\\.)*'"

struct BlFrames {
  BlDefinitions *definitions;
  GRegex *erlang_name;
  GRegex *shown_name;
  GHashTable *known; /* an object and a name → a function */
  GString *key;
  GArray *functions; /* uint32_t */
};

BlFrames *bl_frames_new(BlDefinitions *definitions) {
  /* eflame leaves out the quotes. Both branches number their groups from 1. */
  static const char pattern[] =
      "^(?|\\$?(" QUOTED "|[[:alpha:]][\\w.@]*):(?!:)(" QUOTED "|\\S+)/(\\d{1,3})(?:-CodeInfoPrologue)?"
      "|\\{ ?(" QUOTED "|\\w[\\w@]*), ?(" QUOTED "|\\w[\\w@]*), ?(\\d{1,3})\\})$";
  static const char shown[] = "^(?:" BL_ANONYMOUS_PREFIX "(\\d{1,3}) in )?"
                              "(?|([A-Z]\\w*(?:\\.[A-Z]\\w*)*)()\\.|:?()([a-z]\\w*)[.:]|:\"()([^\"]+)\"\\.)(?"
                              "|\"(.+)\"|([^:'].*))/(\\d{1,3})$";
  BlFrames *frames = g_new(BlFrames, 1);
  *frames = (BlFrames){definitions,
                       g_regex_new(pattern, 0, 0, NULL),
                       g_regex_new(shown, 0, 0, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_string_new(NULL),
                       g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  return frames;
}

void bl_frames_free(BlFrames *frames) {
  g_regex_unref(frames->erlang_name);
  g_regex_unref(frames->shown_name);
  g_hash_table_unref(frames->known);
  g_string_free(frames->key, TRUE);
  g_array_unref(frames->functions);
  g_free(frames);
}

static char *dup_bounded(const char *name) {
  return g_utf8_make_valid(name, (gssize)strnlen(name, BL_MAX_NAME_BYTES));
}

static uint32_t intern_atom(BlFrames *frames, const GMatchInfo *match, int group) {
  g_autofree char *spelled = g_match_info_fetch(match, group);
  size_t length = strlen(spelled);
  if (length < 2 || spelled[0] != '\'' || spelled[length - 1] != '\'')
    return bl_definitions_intern_text(frames->definitions, spelled);
  g_autoptr(GString) atom = g_string_new(NULL);
  for (size_t i = 1; i + 1 < length; i++) {
    i += spelled[i] == '\\' && (spelled[i + 1] == '\\' || spelled[i + 1] == '\'');
    g_string_append_c(atom, spelled[i]);
  }
  return bl_definitions_intern_text(frames->definitions, atom->str);
}

static uint32_t define(BlFrames *frames, const char *whole_name, const char *whole_object) {
  g_autofree char *name = dup_bounded(whole_name);
  g_autofree char *object = dup_bounded(whole_object);
  g_autoptr(GMatchInfo) match = NULL;
  /* The JIT's own code, as in $global::call_light_bif_shared, is in a file named after the VM's pid. */
  if (name[0] == '$' && strstr(name, "::") && !strchr(name, '/') && g_str_has_suffix(object, ".map"))
    return bl_definitions_intern_named(frames->definitions, BL_FUNCTION_NATIVE, "JIT", name + 1);
  if (!g_regex_match(frames->erlang_name, name, 0, &match))
    return bl_definitions_intern_named(frames->definitions, BL_FUNCTION_NATIVE, object, name);
  g_autofree char *arity = g_match_info_fetch(match, 3);
  BlFunction function = {intern_atom(frames, match, 1), intern_atom(frames, match, 2),
                         (uint32_t)g_ascii_strtoull(arity, NULL, 10), BL_FUNCTION_ERLANG};
  return bl_definitions_intern_function(frames->definitions, function);
}

uint32_t bl_frames_function(BlFrames *frames, const char *name, const char *object) {
  g_string_append(g_string_append_c(g_string_assign(frames->key, object), '\n'), name);
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(frames->known, frames->key->str));
  if (!id) {
    id = define(frames, name, object);
    g_hash_table_insert(frames->known, g_strdup(frames->key->str), GUINT_TO_POINTER(id));
  }
  return id;
}

uint32_t bl_frames_erlang_function(BlFrames *frames, const char *name) {
  if (g_strv_contains((const char *[]){"suspend", "sleep", "SLEEP", NULL}, name))
    return bl_definitions_intern_named(frames->definitions, BL_FUNCTION_SUSPEND, "", name);
  if (g_strv_contains((const char *[]){"garbage_collect", "GARBAGE-COLLECTION", NULL}, name))
    return bl_definitions_intern_named(frames->definitions, BL_FUNCTION_GC, "", name);
  return bl_frames_function(frames, name, "");
}

uint32_t bl_frames_shown_function(BlFrames *frames, const char *name) {
  enum { FUN_ARITY = 1, ALIAS, ATOM, FUNCTION, ARITY };
  g_autofree char *bounded = dup_bounded(name);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(frames->shown_name, bounded, 0, &match))
    return bl_frames_erlang_function(frames, bounded + (bounded[0] == ':' && g_ascii_islower(bounded[1])));
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  g_autofree char *module = g_strconcat(*parts[ALIAS] ? "Elixir." : "", parts[ALIAS], parts[ATOM], NULL);
  bool is_fun = *parts[FUN_ARITY];
  BlFunction function = {bl_definitions_intern_text(frames->definitions, module),
                         bl_definitions_intern_text(frames->definitions, is_fun ? bounded : parts[FUNCTION]),
                         (uint32_t)g_ascii_strtoull(parts[is_fun ? FUN_ARITY : ARITY], NULL, 10),
                         BL_FUNCTION_ERLANG};
  return bl_definitions_intern_function(frames->definitions, function);
}

uint32_t bl_frames_thread(BlFrames *frames, const char *name) {
  g_autofree char *bounded = dup_bounded(name);
  return bl_definitions_intern_named(frames->definitions, BL_FUNCTION_THREAD, "", bounded);
}

void bl_frames_add(BlFrames *frames, uint32_t function) {
  g_array_append_val(frames->functions, function);
}

/* "+0x6a", SystemTap's "+0x6a/0x89", or bpftrace's "+106" */
static void cut_offset(char *symbol) {
  char *plus = strrchr(symbol, '+');
  if (plus && plus > symbol && g_ascii_isdigit(plus[1]) &&
      !plus[1 + strspn(plus + 1, "0123456789abcdefABCDEFx/")])
    *plus = '\0';
}

static bool is_inlining_at(const char *symbol, const char *arrow) {
  size_t before = (size_t)(arrow - symbol);
  bool is_operator = before >= strlen("operator") && g_str_has_prefix(arrow - strlen("operator"), "operator");
  return arrow[0] == '-' && arrow[1] == '>' && arrow[2] && arrow[2] != ' ' && arrow[-1] != ' ' &&
         !is_operator;
}

void bl_frames_add_symbol(BlFrames *frames, char *symbol, const char *object) {
  cut_offset(symbol);
  /* An Erlang atom may hold an arrow. */
  size_t end = symbol[0] != '$' && strstr(symbol, "->") ? strlen(symbol) : 0;
  for (size_t at = end; at-- > 1;) {
    if (is_inlining_at(symbol, symbol + at)) {
      bl_frames_add(frames, bl_frames_function(frames, symbol + at + 2, object));
      symbol[at] = '\0';
    }
  }
  bl_frames_add(frames, bl_frames_function(frames, symbol, object));
}

guint bl_frames_count(const BlFrames *frames) {
  return frames->functions->len;
}

uint32_t bl_frames_take_stack(BlFrames *frames) {
  uint32_t stack = bl_definitions_intern_stack(frames->definitions, (const uint32_t *)frames->functions->data,
                                               frames->functions->len);
  g_array_set_size(frames->functions, 0);
  return stack;
}
