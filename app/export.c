#include "app/command.h"

#include "app/cluster-options.h"
#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/units.h"
#include "core/export/html.h"
#include "core/export/output.h"
#include "core/export/picture.h"
#include "core/views/registry.h"

enum { DEFAULT_WIDTH = 1600, DEFAULT_HEIGHT = 900, NOT_GIVEN = G_MININT, BUSIEST_COMPARED = 8 };

/* Not the first lanes, which are by node and hold folded crowds. */
static BlIdSet *choose_busiest(const BlRangeFigures *figures) {
  g_autofree BlRanked *ranked = g_new(BlRanked, figures->roster->limit);
  size_t count = 0;
  for (uint32_t id = 1; id < figures->roster->limit; id++) {
    const BlActor *actor = &figures->roster->actors[id];
    if (!actor->is_port && bl_actor_lives_in(actor, figures->range))
      ranked[count++] =
          bl_rank(BL_SORT_BUSY, figures->roster, actor, bl_range_figures_get(figures, id), 0, id);
  }
  bl_ranking_sort(ranked, count, true);
  BlIdSet *chosen = bl_id_set_new();
  for (size_t i = 0; i < MIN(count, BUSIEST_COMPARED); i++)
    bl_id_set_put(chosen, ranked[i].item, true);
  return chosen;
}

/* What the options ask for, in words that only the recording can resolve. */
typedef struct {
  char *function;
  gboolean opens_stacks;
  gboolean marks_findings;
  gboolean marks_path;
  const BlClusterWishes *cluster;
} Wishes;

static bool choose_function(BlReader *reader, const char *name, uint32_t *function, GError **error) {
  g_autoptr(BlCode) code = name ? bl_code_get(reader) : NULL;
  *function = code ? bl_code_find_function(code, name) : 0;
  return !name || *function ||
         (bl_reader_check(reader, error) &&
          bl_fail(error, BL_ERROR_INPUT, "%s has no function “%s”; spell one as module:function/arity.",
                  bl_reader_get_recording(reader)->title, name));
}

static BlLaneOrder *order_lanes(BlReader *reader, const BlViewRequest *request, const BlIdSet *chosen,
                                bool opens_stacks) {
  BlLaneOptions lanes = {.sort = {BL_SORT_BUSY, true}, .only = chosen, .folds_crowds = !chosen};
  BlLaneOrder *order = bl_lane_order_new(bl_reader_get_recording(reader), request->figures, &lanes);
  if (opens_stacks)
    bl_lane_order_open_stacks(
        order, reader,
        &(BlProfileQuery){request->viewport.range, order->listed_processes, request->diagram.code.profile});
  return order;
}

static bool choose_chart(const BlView *view, const BlRecording *recording, BlDiagramOptions *diagram,
                         GError **error) {
  if (diagram->chart > recording->charts)
    return bl_fail(error, BL_ERROR_INPUT, "%s has %s.", recording->title,
                   bl_format_plural(recording->charts, "recorded chart", "recorded charts").text);
  if (!diagram->chart && recording->charts > 0 && !(recording->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES)) &&
      view == &bl_sequence_view)
    diagram->chart = 1;
  return true;
}

static bool write_picture(BlPicture picture, BlViewRequest request, const Wishes *wishes,
                          const BlOptions *options, GError **error) {
  g_autoptr(BlWorkspace) workspace = bl_command_load(options, options->words + 1, NULL, error);
  if (!workspace)
    return false;
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  const BlView *view = picture.view;
  /* A view of the code or of the cluster does not wait for every process to be read. */
  bool has_lanes = !view->need && !view->explain_lack;
  g_autoptr(BlRoster) roster = has_lanes || options->processes ? bl_roster_load(reader) : NULL;
  g_autoptr(BlIdSet) chosen = NULL;
  if (!bl_command_resolve(options, reader, roster, &chosen, error) ||
      !bl_command_choose_range(options, recording, &request.viewport.range, error) ||
      !bl_command_choose_profile(options, recording, view->need, &request.diagram.code.profile, error) ||
      !choose_function(reader, wishes->function, &request.diagram.code.function, error) ||
      !choose_chart(view, recording, &request.diagram, error))
    return false;
  g_autoptr(BlRangeFigures) figures = request.figures =
      has_lanes ? bl_range_figures_new(reader, roster, options->range) : NULL;
  g_autoptr(BlLaneOrder) order = request.order =
      figures ? order_lanes(reader, &request, chosen, wishes->opens_stacks && view == &bl_timeline_view)
              : NULL;
  if (order && view->needs_selection && !chosen)
    chosen = choose_busiest(figures);
  request.viewport.selection = chosen;
  bool is_resolved = bl_cluster_wishes_resolve(wishes->cluster, view, reader, &request, error);
  G_GNUC_UNUSED g_autoptr(BlIdSet) series = request.diagram.series;
  request.viewport.selection = view == &bl_timeline_view ? NULL : chosen;
  g_autoptr(BlFindings) findings = request.notes.findings =
      roster && wishes->marks_findings ? bl_findings_find(reader, roster, options->range) : NULL;
  g_autoptr(BlPath) path = roster && wishes->marks_path
                               ? bl_path_find(reader, roster, (BlPathQuery){.range = options->range})
                               : NULL;
  if (path && path->obstacle)
    bl_command_complain("warning: ", path->obstacle);
  request.notes.path = path && !path->obstacle ? path : NULL;
  request.diagram.centre = bl_id_set_next(chosen, 0);
  if (view == &bl_messages_view && bl_id_set_count(chosen) > 1)
    bl_command_complain(
        "warning: ", "This picture has one process at its centre, and shows the first that --process names.");
  request.viewport.focus = bl_id_set_count(chosen) == 1 && view->is_diagram ? request.diagram.centre : 0;
  picture.request = &request;
  return is_resolved && bl_picture_write(reader, &picture, options->output, error);
}

static bool write_report(const BlOptions *options, GError **error) {
  if (!options->output)
    return bl_fail(error, BL_ERROR_USAGE, "Name the HTML file to write with -o.");
  if (!g_str_equal(options->output, BL_STANDARD_STREAM) && !bl_path_has_extension(options->output, "html") &&
      !bl_path_has_extension(options->output, "htm"))
    return bl_fail(error, BL_ERROR_USAGE, "The name of a report must end in .html.");
  if (options->processes)
    bl_command_complain("warning: ", "A report is about whole nodes, so --process does not change it.");
  g_autoptr(BlWorkspace) workspace = bl_command_load(options, options->words + 1, NULL, error);
  BlSpan range;
  return workspace &&
         bl_command_choose_range(options, bl_workspace_get_recording(workspace), &range, error) &&
         bl_html_write(workspace, options->range, options->output, error);
}

static bool check_size(const char *option, int size, GError **error) {
  return (size >= BL_PICTURE_SMALLEST && size <= BL_PICTURE_LARGEST) ||
         bl_fail(error, BL_ERROR_USAGE, "%s must be from %d to %d.", option, BL_PICTURE_SMALLEST,
                 BL_PICTURE_LARGEST);
}

static bool choose_grouping(const char *name, BlGrouping *grouping, GError **error) {
  static const char *const names[] = {
      [BL_BY_ENTRY] = "entry", [BL_BY_PROCESS] = "process", [BL_BY_SCHEDULER] = "scheduler"};
  for (*grouping = 0; *grouping < G_N_ELEMENTS(names); ++*grouping)
    if (!name || g_ascii_strcasecmp(name, names[*grouping]) == 0)
      return true;
  return bl_fail(error, BL_ERROR_USAGE, "--group must be entry, process or scheduler.");
}

static const BlView *choose_view(const char *name, GError **error) {
  const BlView *view = name ? bl_view_named(name) : NULL;
  if (!name)
    bl_fail(error, BL_ERROR_USAGE, "Name a view, such as timeline.");
  else if (!view)
    bl_fail(error, BL_ERROR_USAGE, "There is no view “%s”.", name);
  return view;
}

static bool choose_look(const BlOptions *options, const char *theme, BlPicture *picture, GError **error) {
  bool is_dark = theme && g_ascii_strcasecmp(theme, "dark") == 0;
  if (theme && !is_dark && g_ascii_strcasecmp(theme, "light") != 0)
    return bl_fail(error, BL_ERROR_USAGE, "--theme must be light or dark.");
  picture->theme = is_dark ? &bl_dark_theme : &bl_light_theme;
  if (!options->output)
    return bl_fail(error, BL_ERROR_USAGE, "Name the picture to write with -o.");
  return g_str_equal(options->output, BL_STANDARD_STREAM) ||
         bl_picture_format_for_path(picture->view, options->output, &picture->format, error);
}

bool bl_command_export(char **arguments, GError **error) {
  int width = DEFAULT_WIDTH;
  int height = NOT_GIVEN;
  g_autofree char *theme = NULL;
  g_autofree char *group = NULL;
  gboolean shows_links = FALSE;
  gboolean is_inverted = FALSE;
  gboolean keeps_recursion = FALSE;
  double percent = 100 * BL_USUAL_THRESHOLD;
  g_autofree char *function = NULL;
  g_autofree char *search = NULL;
  g_auto(BlClusterWishes) cluster = {0};
  g_autofree GOptionEntry *cluster_entries = bl_cluster_wishes_dup_entries(&cluster);
  Wishes wishes = {.cluster = &cluster};
  BlDiagramOptions diagram = {0};
  const GOptionEntry own[] = {
      {"width", 0, 0, G_OPTION_ARG_INT, &width, "Width in pixels (1600)", "N"},
      {"height", 0, 0, G_OPTION_ARG_INT, &height, "Height in pixels (what it needs, up to 900)", "N"},
      {"theme", 0, 0, G_OPTION_ARG_STRING, &theme, "light (the default) or dark", "THEME"},
      {"links", 0, 0, G_OPTION_ARG_NONE, &shows_links, "tree: show links", NULL},
      {"group", 0, 0, G_OPTION_ARG_STRING, &group, "messages: entry (the default), process or scheduler",
       "BY"},
      {"min-count", 0, 0, G_OPTION_ARG_INT64, &diagram.least_count, "messages: hide arrows with fewer", "N"},
      {"min-size", 0, 0, G_OPTION_ARG_INT64, &diagram.least_bytes,
       "messages: hide arrows with a smaller mean size", "BYTES"},
      {"chart", 0, 0, G_OPTION_ARG_INT, &diagram.chart, "sequence: the Nth seq_trace label or et chart", "N"},
      {"stacks", 0, 0, G_OPTION_ARG_NONE, &wishes.opens_stacks,
       "timeline: open each lane into its call stack", NULL},
      {"findings", 0, 0, G_OPTION_ARG_NONE, &wishes.marks_findings, "timeline: mark the findings", NULL},
      {"critical-path", 0, 0, G_OPTION_ARG_NONE, &wishes.marks_path, "timeline: draw the critical path",
       NULL},
      {"function", 0, 0, G_OPTION_ARG_FILENAME, &function, "callgraph: focus on it; histogram: show it",
       "M:F/A"},
      {"threshold", 0, 0, G_OPTION_ARG_DOUBLE, &percent, "callgraph: hide functions with a smaller share (1)",
       "PERCENT"},
      {"invert", 0, 0, G_OPTION_ARG_NONE, &is_inverted, "flame: start from the innermost functions", NULL},
      {"keep-recursion", 0, 0, G_OPTION_ARG_NONE, &keeps_recursion, "flame: show each recursive call", NULL},
      {"search", 0, 0, G_OPTION_ARG_FILENAME, &search,
       "callgraph, flame, activities: mark the functions whose name holds TEXT", "TEXT"},
      {0},
  };
  const BlSyntax syntax = {
      .usage = "VIEW INPUT... -o FILE",
      .summary = "Draws a picture. It needs no display.",
      .details = "Views:\n"
                 "  timeline    concurrency, and a lane for each scheduler and process\n"
                 "  compare     the processes named by --process, or else the busiest\n"
                 "  tree        who spawned whom\n"
                 "  messages    who sent to whom; with --process, that one and its neighbours\n"
                 "  sequence    a sequence chart of the processes named by --process, or else the busiest\n"
                 "  callgraph   who called whom, with each function's own and total time\n"
                 "  flame       a flame graph\n"
                 "  activities  the longest calls that overlap the range\n"
                 "  histogram   how long the calls of --function took, or else of the busiest\n"
                 "  nodes       the messages between nodes, and their groups\n"
                 "  traffic     a matrix of all nodes, and one pair's message sizes over time\n"
                 "  schedulers  migrations on a ring, and run queues\n"
                 "  counters    series over time, from logs and from the trace\n"
                 "  report      one HTML file with the summary, the findings and the main pictures\n"
                 "\nExamples:\n"
                 "  beamline export report run.beamline -o run.html\n"
                 "  beamline export nodes ttb_upload/ --at 1.5s -o frame.png\n"
                 "  beamline export schedulers run.trc --topology 2x6x2 --at 40ms -o ring.svg\n"
                 "  beamline export flame perf.txt -o flame.svg\n"
                 "  beamline export callgraph fprof.trace --function lists:sort/1 -o sort.pdf\n"
                 "  beamline export timeline run.trc -o run.png\n"
                 "  beamline export timeline run.trc --from 10ms --to 12ms --theme dark -o detail.pdf\n"
                 "  beamline export compare run.trc --process counter --process '<0.87.0>' -o two.svg\n",
      .output = "The picture: .png, .svg, .pdf, .dot for a graph, .html for a report, or - for PNG on "
                "standard output",
      .takes_range = true,
      .takes_profile = true,
      .own_options = own,
      .more_options = cluster_entries,
  };
  g_auto(BlOptions) options = {0};
  BlPicture picture = {.format = BL_PICTURE_PNG};
  if (!bl_options_parse(&options, &syntax, arguments, error))
    return false;
  if (g_strcmp0(options.words[0], "report") == 0)
    return write_report(&options, error);
  if (!(picture.view = choose_view(options.words[0], error)) ||
      !choose_look(&options, theme, &picture, error))
    return false;
  if (!(percent >= 0 && percent <= 100))
    return bl_fail(error, BL_ERROR_USAGE, "--threshold must be from 0 to 100.");
  wishes.function = function;
  diagram.search = search;
  diagram.code = (BlCodeOptions){.threshold = percent / 100,
                                 .shape = {.keeps_recursion = keeps_recursion, .is_inverted = is_inverted}};
  diagram.shows_links = shows_links;
  picture.may_shrink = height == NOT_GIVEN;
  height = picture.may_shrink ? DEFAULT_HEIGHT : height;
  BlViewRequest request = {
      .viewport = {.width = width, .height = height}, .columns_per_unit = 1, .diagram = diagram};
  return choose_grouping(group, &request.diagram.grouping, error) && check_size("--width", width, error) &&
         check_size("--height", height, error) && bl_cluster_wishes_parse(&cluster, &request, error) &&
         write_picture(picture, request, &wishes, &options, error);
}
