#include "app/cluster-options.h"

#include "core/analysis/counters.h"
#include "core/base/error.h"
#include "core/base/times.h"
#include "core/base/units.h"
#include "core/views/registry.h"

void bl_cluster_wishes_clear(BlClusterWishes *wishes) {
  g_free(wishes->at);
  g_free(wishes->topology);
  g_strfreev(wishes->nodes);
  g_strfreev(wishes->series);
  g_free(wishes->pin);
}

GOptionEntry *bl_cluster_wishes_dup_entries(BlClusterWishes *wishes) {
  const GOptionEntry entries[] = {
      {"at", 0, 0, G_OPTION_ARG_FILENAME, &wishes->at,
       "nodes, schedulers: the frame at this time, and not the whole range", "TIME"},
      {"node", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &wishes->nodes,
       "traffic: one end of the pair, or twice for both; schedulers: whose", "NODE"},
      {"topology", 0, 0, G_OPTION_ARG_FILENAME, &wishes->topology,
       "schedulers: processors, cores and threads", "2x6x2"},
      {"messages", 0, 0, G_OPTION_ARG_NONE, &wishes->shows_messages,
       "schedulers: messages in place of migrations", NULL},
      {"values", 0, 0, G_OPTION_ARG_NONE, &wishes->shows_values,
       "schedulers: each run queue, and the processes spawned there", NULL},
      {"stacked", 0, 0, G_OPTION_ARG_NONE, &wishes->is_stacked, "schedulers, counters: stack the plots",
       NULL},
      {"series", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &wishes->series,
       "counters: plot this one, with * for any text; repeatable", "NAME"},
      {"pin", 0, 0, G_OPTION_ARG_FILENAME, &wishes->pin, "timeline: show this series too", "NAME"},
      {0},
  };
  return g_memdup2(entries, sizeof entries);
}

bool bl_cluster_wishes_parse(const BlClusterWishes *wishes, BlViewRequest *request, GError **error) {
  BlClusterOptions *options = &request->diagram.cluster;
  *options = (BlClusterOptions){.shows_messages = wishes->shows_messages,
                                .shows_values = wishes->shows_values,
                                .is_stacked = wishes->is_stacked};
  request->viewport.has_playhead = wishes->at != NULL;
  if (wishes->nodes && g_strv_length(wishes->nodes) > 2)
    return bl_fail(error, BL_ERROR_USAGE, "--node can be given twice at most.");
  return (!wishes->at || bl_parse_time(wishes->at, &request->viewport.playhead_ns, error)) &&
         (!wishes->topology || bl_topology_parse(wishes->topology, &options->topology, error));
}

static bool choose_nodes(char **names, const BlView *view, const BlRecording *recording,
                         BlClusterOptions *options, GError **error) {
  g_autoptr(GArray) subjects = bl_ring_dup_subjects(recording);
  for (int i = 0; names && names[i]; i++) {
    g_autofree char *name = g_utf8_make_valid(names[i], -1);
    uint32_t site = bl_recording_find_site(recording, name);
    if (site == BL_NO_SITE)
      return bl_fail(error, BL_ERROR_INPUT, "%s has no node “%s”.", recording->title, name);
    options->pair[i] = site + 1;
    for (options->ring = 0;
         options->ring < subjects->len &&
         bl_ring_find_node(recording, g_array_index(subjects, uint32_t, options->ring)) != site;)
      options->ring++;
    if (view == &bl_schedulers_view && options->ring == subjects->len)
      return bl_fail(error, BL_ERROR_INPUT, "%s has no schedulers of %s.", recording->title, name);
  }
  return true;
}

static bool add_series(const GArray *all, const char *title, const char *pattern, BlIdSet *chosen,
                       GError **error) {
  g_autofree char *valid = g_utf8_make_valid(pattern, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  bool is_found = false;
  for (guint i = 0; i < all->len; i++) {
    g_autofree char *name = g_utf8_casefold(g_array_index(all, BlSeries, i).name, -1);
    if (g_pattern_match_simple(folded, name))
      bl_id_set_put(chosen, g_array_index(all, BlSeries, i).id, is_found = true);
  }
  return is_found ||
         bl_fail(error, BL_ERROR_INPUT, "%s has no series “%s”; report counters lists them.", title, valid);
}

bool bl_cluster_wishes_resolve(const BlClusterWishes *wishes, const BlView *view, BlReader *reader,
                               BlViewRequest *request, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlViewport *viewport = &request->viewport;
  if (viewport->has_playhead &&
      (viewport->playhead_ns < viewport->range.from_ns || viewport->playhead_ns > viewport->range.to_ns))
    return bl_fail(error, BL_ERROR_INPUT, "--at is outside the range of %s, which is from %s to %s.",
                   recording->title, bl_format_exact(viewport->range.from_ns).text,
                   bl_format_exact(viewport->range.to_ns).text);
  g_autoptr(GArray) all = bl_counters_list(reader, viewport->selection);
  g_autoptr(BlIdSet) pinned = bl_id_set_new();
  if (wishes->pin && !add_series(all, recording->title, wishes->pin, pinned, error))
    return false;
  request->notes.pinned = bl_id_set_next(pinned, 0);
  request->diagram.series = bl_id_set_new();
  bl_id_set_put(request->diagram.series, 1, !wishes->series);
  for (char **name = wishes->series; name && *name; name++)
    if (!add_series(all, recording->title, *name, request->diagram.series, error))
      return false;
  return choose_nodes(wishes->nodes, view, recording, &request->diagram.cluster, error);
}
