#include "app/command.h"

#include "core/base/error.h"
#include "core/export/differences.h"
#include "core/export/picture.h"
#include "core/features/code/views/views.h"
#include "core/load/load.h"
#include "core/model/names.h"

#include <math.h>

enum { FLAME_WIDTH = 1600, FLAME_HEIGHT = 900 };

typedef struct {
  BlCompared measure;
  char *subject; /* NULL for the whole recording */
  double ratio;
} Gate;

static void clear_gate(gpointer gate) {
  g_free(((Gate *)gate)->subject);
}

/* MEASURE:PERCENT% or MEASURE:SUBJECT:PERCENT%, where the subject may hold colons. */
static bool parse_gate(const char *text, Gate *gate, GError **error) {
  const char *first = strchr(text, ':');
  const char *last = strrchr(text, ':');
  char *rest = NULL;
  double percent = last ? g_ascii_strtod(last + 1, &rest) : -1;
  g_autofree char *measure = g_strndup(text, strcspn(text, ":"));
  g_autoptr(GString) names = g_string_new(NULL);
  for (gate->measure = 0; gate->measure < BL_N_COMPARED; gate->measure++) {
    if (g_ascii_strcasecmp(measure, bl_compared[gate->measure].name) == 0)
      break;
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", bl_compared[gate->measure].name);
  }
  if (gate->measure == BL_N_COMPARED)
    return bl_fail(error, BL_ERROR_USAGE, "--fail-on starts with one of %s.", names->str);
  if (!last || rest == last + 1 || !g_str_equal(rest + strspn(rest, " "), "%") || !isfinite(percent) ||
      percent < 0)
    return bl_fail(error, BL_ERROR_USAGE,
                   "--fail-on takes a growth, as in duration:10%% or running:inventory:25%%.");
  g_autofree char *subject = first < last ? g_strndup(first + 1, (gsize)(last - first - 1)) : NULL;
  gate->subject = subject ? bl_name_dup_as_shown(subject) : NULL;
  gate->ratio = percent / 100;
  return true;
}

/* A role's own name stands for it whatever its ancestry, its node and its requests. */
static bool is_about(const BlDifference *difference, const Gate *gate) {
  if (difference->measure != gate->measure || !difference->subject || !gate->subject)
    return difference->measure == gate->measure && difference->subject == gate->subject;
  const char *shown = bl_atom_as_shown(difference->subject);
  if (!g_str_has_prefix(shown, gate->subject))
    return false;
  const char *rest = shown + strlen(gate->subject);
  return !*rest || *rest == ' ' || g_str_has_prefix(rest, ": ");
}

static bool has_any(const GArray *differences, const Gate *gate) {
  for (guint i = 0; i < differences->len; i++)
    if (is_about(&g_array_index(differences, BlDifference, i), gate))
      return true;
  return false;
}

/* For parallelism and the rate it is a fall that counts. What is new has grown without bound. */
static bool check_gate(const BlComparison *comparison, Gate *gate, GString *crossed, GError **error) {
  Gate of_calls = {BL_COMPARE_LATENCY_P99, gate->subject, gate->ratio};
  if (gate->measure == BL_COMPARE_REQUEST_P99 && !has_any(comparison->differences, gate) &&
      has_any(comparison->differences, &of_calls))
    *gate = of_calls;
  bool is_found = has_any(comparison->zeros, gate);
  bool is_more_better = bl_compared_is_better_high(gate->measure);
  for (guint i = 0; i < comparison->differences->len; i++) {
    const BlDifference *one = &g_array_index(comparison->differences, BlDifference, i);
    if (!is_about(one, gate))
      continue;
    is_found = true;
    double ratio = one->value[BL_BEFORE] < 0 ? INFINITY : bl_difference_ratio(one);
    if ((is_more_better ? -ratio : ratio) > gate->ratio + 1e-12)
      g_string_append_printf(crossed, "%s%s%s%s went from %s to %s (%s)", crossed->len ? "; " : "",
                             bl_compared[one->measure].name, one->subject ? " of " : "",
                             one->subject ? one->subject : "",
                             bl_comparison_format(comparison, one->measure, one->value[BL_BEFORE]).text,
                             bl_comparison_format(comparison, one->measure, one->value[BL_AFTER]).text,
                             bl_difference_format(one).text);
  }
  return is_found ||
         bl_fail(error, BL_ERROR_INPUT, "%s and %s cannot be compared in %s%s%s, which --fail-on names.",
                 bl_comparison_title(comparison, BL_BEFORE), bl_comparison_title(comparison, BL_AFTER),
                 bl_compared[gate->measure].name, gate->subject ? " of " : "",
                 gate->subject ? gate->subject : "");
}

static bool write_flame(BlComparison *comparison, BlPicture picture, const char *path, GError **error) {
  BlWorkspace *after = comparison->sides[BL_AFTER].workspace;
  if (!comparison->sides[BL_AFTER].flame)
    return bl_fail(error, BL_ERROR_INPUT, "%s and %s have no flame graph. %s",
                   bl_comparison_title(comparison, BL_BEFORE), bl_comparison_title(comparison, BL_AFTER),
                   BL_NO_FLAME_CHANGES);
  g_autoptr(BlReader) reader = bl_workspace_borrow(after, NULL);
  g_autoptr(GBytes) view_options = bl_code_options_pack((BlCodeOptions){.comparison = comparison});
  BlViewRequest request = {
      .viewport = {FLAME_WIDTH, FLAME_HEIGHT, .range = bl_recording_axis(bl_workspace_get_recording(after))},
      .columns_per_unit = 1,
      .options = view_options};
  picture.request = &request;
  return bl_picture_write(reader, &picture, path, error);
}

static BlComparison *compare(BlOptions *options, const char *flame, GError **error) {
  if (flame && !bl_load_check_output((const char *const *)options->words, flame, error))
    return NULL;
  g_autoptr(BlWorkspace) before =
      bl_command_load(options, (char *[]){options->words[BL_BEFORE], NULL}, NULL, error);
  g_autoptr(BlWorkspace) after =
      before ? bl_command_load(options, options->words + BL_AFTER, NULL, error) : NULL;
  BlProfileOptions profile = {0, options->hides_suspend, options->hides_gc, options->shows_threads};
  BlComparison *comparison =
      after ? bl_comparison_new(before, after, options->profile, profile, NULL, error) : NULL;
  for (guint i = 0; comparison && i < comparison->notes->len; i++)
    bl_command_complain("note: ", comparison->notes->pdata[i]);
  return comparison;
}

bool bl_command_diff(char **arguments, GError **error) {
  g_auto(GStrv) fail_on = NULL;
  g_autofree char *flame = NULL;
  const GOptionEntry own[] = {
      {"fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &fail_on, "Exit 3 if it grew by more; repeatable",
       "MEASURE[:OF]:N%"},
      {"flame", 0, 0, G_OPTION_ARG_FILENAME, &flame,
       "Also draw a differential flame graph: .png, .svg or .pdf", "FILE"},
      {0},
  };
  const BlSyntax syntax = {
      .usage = "BEFORE AFTER",
      .summary = "Compares two whole recordings. Processes are matched by name, or else by entry "
                 "point and ancestry.",
      .details = "Examples:\n"
                 "  beamline diff main.beamline branch.beamline --fail-on duration:10%\n"
                 "  beamline diff a.beamline b.beamline --fail-on latency-p99:inventory:25% --json\n"
                 "  beamline diff a.beamline b.beamline --fail-on 'request-p99:GET /cart:10%'\n"
                 "  beamline diff a.folded b.folded --flame change.svg\n",
      .output = "Write to FILE, not to standard output",
      .own_options = own,
      .prints_table = true,
      .takes_profile = true};
  g_auto(BlOptions) options = {0};
  BlTableFormat format;
  BlPicture picture = {&bl_flame_changes_view, .theme = &bl_light_theme, .may_shrink = true};
  if (!bl_options_parse(&options, &syntax, arguments, error) ||
      !bl_options_choose_format(&options, &format, error) ||
      (flame && !bl_picture_format_for_path(picture.view, flame, &picture.format, error)))
    return false;
  if (g_strv_length(options.words) != BL_SIDES)
    return bl_fail(error, BL_ERROR_USAGE, "Name two inputs: the one before, and the one after.");
  g_autoptr(GArray) gates =
      g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Gate)), fail_on ? g_strv_length(fail_on) : 0);
  g_array_set_clear_func(gates, clear_gate);
  for (guint i = 0; fail_on && i < gates->len; i++)
    if (!parse_gate(fail_on[i], &g_array_index(gates, Gate, i), error))
      return false;
  g_autoptr(BlComparison) comparison = compare(&options, flame, error);
  g_autoptr(GString) crossed = g_string_new(NULL);
  for (guint i = 0; comparison && i < gates->len; i++)
    if (!check_gate(comparison, &g_array_index(gates, Gate, i), crossed, error))
      return false;
  return comparison && (!flame || write_flame(comparison, picture, flame, error)) &&
         bl_differences_write(comparison, format, bl_options_output(&options), error) &&
         (crossed->len == 0 || bl_fail(error, BL_ERROR_GATE, "Over the limit: %s.", crossed->str));
}
