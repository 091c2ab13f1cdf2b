/* The analysis that fprof:analyse writes. Each function is {Callers, Function, Callees}, or the middle alone,
 * and each of those is {Name, Count, Accumulated, Own} in milliseconds. */
#include "core/import/stacks/stack-file.h"
#include "core/import/text/terms.h"

#include <string.h>

#define NS_PER_MS 1e6

typedef struct {
  BlStackFile file;
  uint32_t profile;
  uint32_t process;
  GArray *sums; /* BlGraphFigures over all processes, which count only if no process follows */
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, 20, "^\\{ *analysis_options *,|^\\[\\{ *totals *,");
}

static uint32_t name_mfa(Reading *reading, const BlTextTerm *mfa) {
  if (!bl_text_term_is_tuple(mfa, 3))
    return 0;
  const BlTextTerm *last = bl_text_term_at(mfa, 2);
  g_autofree char *arity = last->bracket ? g_strdup_printf("%u", last->count) : g_strdup(last->word);
  g_autofree char *name = g_strdup_printf("%s:%s/%s", mfa->first->word, mfa->first->next->word, arity);
  return bl_frames_function(reading->file.frames, name, "");
}

/* An entry for `undefined`, which stands for what called the outermost functions, has no function. */
static bool read_entry(Reading *reading, const BlTextTerm *entry, BlGraphFigures *figures) {
  double *of = figures->of;
  *figures = (BlGraphFigures){.profile = reading->profile, .process = reading->process};
  if (!bl_text_term_is_tuple(entry, 4) ||
      !bl_text_term_amount(bl_text_term_at(entry, 1), &of[BL_MEASURE_CALLS]) ||
      !bl_text_term_amount(bl_text_term_at(entry, 2), &of[BL_MEASURE_TOTAL]) ||
      !bl_text_term_amount(bl_text_term_at(entry, 3), &of[BL_MEASURE_OWN]))
    return false;
  of[BL_MEASURE_TOTAL] *= NS_PER_MS;
  /* fprof gives `suspend` no own time. */
  of[BL_MEASURE_OWN] =
      bl_text_term_is(entry->first, "suspend") ? of[BL_MEASURE_TOTAL] : of[BL_MEASURE_OWN] * NS_PER_MS;
  if (entry->first->bracket)
    figures->function = name_mfa(reading, entry->first);
  else if (!bl_text_term_is(entry->first, "undefined"))
    figures->function = bl_frames_erlang_function(reading->file.frames, entry->first->word);
  return true;
}

static void add(Reading *reading, const BlGraphFigures *figures) {
  if (reading->process)
    bl_stack_file_add_to_graph(&reading->file, figures);
  else
    g_array_append_vals(reading->sums, figures, 1);
}

static bool read_function(Reading *reading, const BlTextTerm *entry, const BlTextTerm *callers) {
  BlGraphFigures function;
  BlGraphFigures call;
  if (!read_entry(reading, entry, &function))
    return false;
  if (!function.function)
    return true;
  add(reading, &function);
  for (const BlTextTerm *caller = callers ? callers->first : NULL; caller; caller = caller->next) {
    if (!read_entry(reading, caller, &call))
      return false;
    call.caller = call.function;
    call.function = function.function;
    call.of[BL_MEASURE_OWN] = -1;
    if (call.caller)
      add(reading, &call);
  }
  return true;
}

/* [{"<0.2.0>", Count, undefined, Own}, {spawned_by, _}, {spawned_as, MFA}, ...] or [{totals, ...}] */
static bool read_section(Reading *reading, const BlTextTerm *section) {
  const BlTextTerm *title = bl_text_term_at(section->first, 0);
  if (!title || title->word[0] != '"')
    return bl_text_term_is(title, "totals");
  g_autofree char *pid = g_strndup(title->word + 1, strcspn(title->word + 1, "\""));
  reading->process = bl_stack_file_process(&reading->file, pid);
  if (!reading->process)
    return false;
  g_array_set_size(reading->sums, 0);
  for (const BlTextTerm *fact = section->first; fact; fact = fact->next)
    if (bl_text_term_is(fact->first, "spawned_as"))
      bl_definitions_add_hint(
          reading->file.import->definitions,
          (BlHint){.address = reading->process, .entry = name_mfa(reading, fact->first->next)});
  return true;
}

static bool take_term(const BlTextTerm *term, gpointer reading) {
  if (bl_text_term_is_list(term))
    return read_section(reading, term);
  if (bl_text_term_is_tuple(term, 3))
    return read_function(reading, term->first->next, term->first);
  return bl_text_term_is(term->first, "analysis_options") || read_function(reading, term, NULL);
}

static bool import_analysis(const BlImport *import, GError **error) {
  g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(BlGraphFigures));
  Reading reading = {.file = bl_stack_file_open(import), .sums = sums};
  reading.profile = bl_stack_file_profile(&reading.file, "fprof", BL_SHAPE_GRAPH, BL_UNIT_NS);
  bl_text_terms_read(reading.file.lines, take_term, &reading);
  for (guint i = 0; i < sums->len; i++)
    bl_stack_file_add_to_graph(&reading.file, &g_array_index(sums, BlGraphFigures, i));
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_fprof_importer = {"fprof", "function", recognise, import_analysis,
                                      .kind = BL_INPUT_EVENTS};
