#include "app/command.h"

#include "core/base/error.h"
#include "core/store/catalog/bookmarks.h"

static bool remove_bookmark(BlWorkspace *workspace, int number, GError **error) {
  g_autoptr(GArray) bookmarks = bl_bookmarks_read(workspace, error);
  if (!bookmarks)
    return false;
  if (number < 1 || (guint)number > bookmarks->len)
    return bl_fail(error, BL_ERROR_INPUT, "%s has %s.", bl_workspace_get_name(workspace),
                   bl_format_plural(bookmarks->len, "bookmark", "bookmarks").text);
  return bl_bookmarks_remove(workspace, g_array_index(bookmarks, BlBookmark, number - 1).id, error);
}

static bool choose_subject(BlWorkspace *workspace, const BlOptions *options, BlBookmark *bookmark,
                           GError **error) {
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list = options->processes ? bl_actor_list_load(reader) : NULL;
  g_autoptr(BlIdSet) chosen = NULL;
  if (!bl_command_resolve(options, reader, actor_list, &chosen, error) ||
      ((options->from || options->to) &&
       !bl_command_choose_range(options, recording, &bookmark->span, error)))
    return false;
  if (bl_id_set_count(chosen) > 1)
    return bl_fail(error, BL_ERROR_USAGE, "A bookmark is of one process, and --process names %u; give a pid.",
                   bl_id_set_count(chosen));
  const BlActor *process = actor_list && chosen ? &actor_list->actors[bl_id_set_next(chosen, 0)] : NULL;
  bookmark->node = process ? g_strdup(bl_recording_node(recording, process->node)->name) : NULL;
  bookmark->pid = process ? g_strdup(process->pid) : NULL;
  return true;
}

bool bl_command_bookmark(char **arguments, GError **error) {
  g_auto(BlBookmark) bookmark = {.span = {BL_UNKNOWN, BL_UNKNOWN}};
  int removed = 0;
  const GOptionEntry own[] = {
      {"note", 0, 0, G_OPTION_ARG_FILENAME, &bookmark.note, "Add a bookmark with this note", "TEXT"},
      {"remove", 0, 0, G_OPTION_ARG_INT, &removed, "Remove the one with this number", "N"},
      {0},
  };
  const BlSyntax syntax = {
      .usage = "INPUT...",
      .summary = "Adds or removes a note on a range or a process. “report bookmarks” lists them.",
      .details = "Examples:\n"
                 "  beamline bookmark run.beamline --from 1s --to 2s --note 'The deploy'\n"
                 "  beamline bookmark run.beamline --process inventory --note 'Split this'\n"
                 "  beamline bookmark run.beamline --remove 1\n",
      .takes_range = true,
      .own_options = own};
  g_auto(BlOptions) options = {0};
  if (!bl_options_parse(&options, &syntax, arguments, error))
    return false;
  if (!bookmark.note == !removed)
    return bl_fail(error, BL_ERROR_USAGE, "Give either --note or --remove.");
  g_autoptr(BlWorkspace) workspace = bl_command_load(&options, options.words, NULL, error);
  if (!workspace)
    return false;
  return removed ? remove_bookmark(workspace, removed, error)
                 : choose_subject(workspace, &options, &bookmark, error) &&
                       bl_bookmarks_put(workspace, &bookmark, error);
}
