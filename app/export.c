#include "app/command.h"

#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/units.h"
#include "core/export/output.h"
#include "core/export/picture.h"
#include "core/features/diagnosis/reports/html.h"
#include "core/features/messages/views/views.h"
#include "core/features/registry.h"

enum { DEFAULT_WIDTH = 1600, DEFAULT_HEIGHT = 900, NOT_GIVEN = G_MININT, BUSIEST_COMPARED = 8 };

/* Not the first lanes, which are by node and hold folded crowds. */
static BlIdSet *choose_busiest(const BlRangeFigures *figures) {
  g_autofree BlRanked *ranked = g_new(BlRanked, figures->actor_list->limit);
  size_t count = 0;
  for (uint32_t id = 1; id < figures->actor_list->limit; id++) {
    const BlActor *actor = &figures->actor_list->actors[id];
    if (!actor->is_port && bl_actor_lives_in(actor, figures->range))
      ranked[count++] =
          bl_rank(BL_SORT_BUSY, figures->actor_list, actor, bl_range_figures_get(figures, id), 0, id);
  }
  bl_ranking_sort(ranked, count, true);
  BlIdSet *chosen = bl_id_set_new();
  for (size_t i = 0; i < MIN(count, BUSIEST_COMPARED); i++)
    bl_id_set_put(chosen, ranked[i].item, true);
  return chosen;
}

/* A view of the code or of the cluster does not wait for every process to be read. */
static bool choose_processes(const BlView *view, const BlOptions *options, BlReader *reader,
                             BlViewRequest *request, GError **error) {
  bool has_lanes = !view->need && !view->explain_lack;
  g_autoptr(BlActorList) actor_list = has_lanes || options->processes ? bl_actor_list_load(reader) : NULL;
  BlIdSet **chosen = &request->viewport.selection;
  if (!bl_command_resolve(options, reader, actor_list, chosen, error))
    return false;
  if (has_lanes) {
    BlLaneOptions lanes = {.sort = {BL_SORT_BUSY, true}, .only = *chosen, .folds_crowds = !*chosen};
    request->figures = bl_range_figures_new(reader, actor_list, options->range);
    request->order = bl_lane_order_new(bl_reader_get_recording(reader), request->figures, &lanes);
  }
  if (has_lanes && view->needs_selection && !*chosen)
    *chosen = choose_busiest(request->figures);
  if (view->is_diagram && bl_id_set_count(*chosen) == 1)
    request->viewport.focus = bl_id_set_next(*chosen, 0);
  return true;
}

static void warn_of_omissions(const BlView *view, BlViewRequest *request) {
  if (request->notes.path && request->notes.path->obstacle) {
    bl_command_complain("warning: ", request->notes.path->obstacle);
    g_clear_pointer(&request->notes.path, bl_path_unref);
  }
  if (view == &bl_messages_view && bl_id_set_count(request->viewport.selection) > 1)
    bl_command_complain(
        "warning: ", "This picture has one process at its centre, and shows the first that --process names.");
}

static bool write_picture(BlPicture picture, BlViewRequest asked, const BlFlags *flags, BlOptions *options,
                          GError **error) {
  g_autoptr(BlWorkspace) workspace = bl_command_load(options, options->words + 1, NULL, error);
  if (!workspace)
    return false;
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlViewRequest) request = bl_view_request_dup(&asked);
  const BlView *view = picture.view;
  if (!choose_processes(view, options, reader, request, error) ||
      !bl_command_choose_range(options, recording, &request->viewport.range, error) ||
      !bl_command_choose_profile(options, recording, view->need, &request->profile, error) ||
      (view->read_flags && !view->read_flags(flags, reader, request, error)))
    return false;
  warn_of_omissions(view, request);
  picture.request = request;
  return bl_picture_write(reader, &picture, options->output, error);
}

static bool write_report(BlOptions *options, GError **error) {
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

static char *describe_views(void) {
  GString *text = g_string_new("Views:\n");
  for (const BlView *const *view = bl_all_views(); *view; view++)
    g_string_append_printf(text, "  %-12s%s\n", (*view)->name, (*view)->description);
  g_string_append(text,
                  "  report      one HTML file with the summary, the findings and the main pictures\n"
                  "\nExamples:\n"
                  "  beamline export overview run.beamline -o run.png\n"
                  "  beamline export report run.beamline -o run.html\n"
                  "  beamline export nodes ttb_upload/ --at 1.5s -o frame.png\n"
                  "  beamline export schedulers run.trc --topology 2x6x2 --at 40ms -o ring.svg\n"
                  "  beamline export flame perf.txt -o flame.svg\n"
                  "  beamline export callgraph fprof.trace --function lists:sort/1 -o sort.pdf\n"
                  "  beamline export timeline run.trc -o run.png\n"
                  "  beamline export timeline run.trc --from 10ms --to 12ms --theme dark -o detail.pdf\n"
                  "  beamline export compare run.trc --process counter --process '<0.87.0>' -o two.svg\n");
  return g_string_free(text, FALSE);
}

bool bl_command_export(char **arguments, GError **error) {
  int width = DEFAULT_WIDTH;
  int height = NOT_GIVEN;
  g_autofree char *theme = NULL;
  gboolean shows_all_boxes = FALSE;
  const GOptionEntry own[] = {
      {"width", 0, 0, G_OPTION_ARG_INT, &width, "Width in pixels (1600)", "N"},
      {"height", 0, 0, G_OPTION_ARG_INT, &height, "Height in pixels (what it needs, up to 900)", "N"},
      {"theme", 0, 0, G_OPTION_ARG_STRING, &theme, "light (the default) or dark", "THEME"},
      {"more-boxes", 0, 0, G_OPTION_ARG_NONE, &shows_all_boxes,
       "Draw more boxes of a graph than can be read at this size", NULL},
      {0},
  };
  g_autoptr(BlFlags) flags = bl_flags_new();
  for (const BlView *const *view = bl_all_views(); *view; view++)
    bl_flags_declare(flags, (*view)->name, (*view)->flags);
  g_autofree char *details = describe_views();
  const BlSyntax syntax = {
      .usage = "VIEW INPUT... -o FILE",
      .summary = "Draws a picture. It needs no display.",
      .details = details,
      .output = "The picture: .png, .svg, .pdf, .dot for a graph, .html for a report, or - for PNG on "
                "standard output",
      .takes_range = true,
      .takes_profile = true,
      .own_options = own,
      .more_options = bl_flags_get_entries(flags),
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
  picture.may_shrink = height == NOT_GIVEN;
  height = picture.may_shrink ? DEFAULT_HEIGHT : height;
  return check_size("--width", width, error) && check_size("--height", height, error) &&
         bl_flags_check(flags, error) &&
         write_picture(picture,
                       (BlViewRequest){{.width = width, .height = height},
                                       .columns_per_unit = 1,
                                       .shows_all_boxes = shows_all_boxes},
                       flags, &options, error);
}
