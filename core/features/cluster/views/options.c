#include "core/features/cluster/views/views.h"

#include "core/base/error.h"
#include "core/base/times.h"
#include "core/base/units.h"

#define AT_FLAG                                                                                              \
  { "at", "TIME", "the frame at this time, and not the whole range", bl_flag_check_time }

static bool check_topology(const char *name, const char *text, GError **error) {
  return bl_topology_parse(text, &(BlTopology){0}, error);
}

const BlFlag bl_nodes_flags[] = {AT_FLAG, {0}};
const BlFlag bl_traffic_flags[] = {{"node", "NODE", "one end of the pair, or twice for both", NULL}, {0}};
const BlFlag bl_schedulers_flags[] = {
    AT_FLAG,
    {"node", "NODE", "whose", NULL},
    {"topology", "2x6x2", "processors, cores and threads", check_topology},
    {"messages", NULL, "messages in place of migrations", NULL},
    {"values", NULL, "each run queue, and the processes spawned there", NULL},
    {"stacked", NULL, "stack the plots", NULL},
    {0},
};

bool bl_nodes_read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error) {
  BlViewport *viewport = &request->viewport;
  const char *at = bl_flags_get(flags, "at");
  viewport->has_playhead = at && bl_parse_time(at, &viewport->playhead_ns, NULL);
  return !at ||
         (viewport->playhead_ns >= viewport->range.from_ns &&
          viewport->playhead_ns <= viewport->range.to_ns) ||
         bl_fail(error, BL_ERROR_INPUT, "--at is outside the range of %s, which is from %s to %s.",
                 bl_reader_get_recording(reader)->title, bl_format_exact(viewport->range.from_ns).text,
                 bl_format_exact(viewport->range.to_ns).text);
}

static bool find_node(const BlRecording *recording, const char *typed, uint32_t *id, GError **error) {
  g_autofree char *name = g_utf8_make_valid(typed, -1);
  *id = bl_recording_find_node(recording, name);
  return *id != BL_NO_NODE || bl_fail(error, BL_ERROR_INPUT, "%s has no node “%s”.", recording->title, name);
}

bool bl_traffic_read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error) {
  BlTrafficOptions options = {0};
  const char *const *names = bl_flags_get_all(flags, "node");
  if (g_strv_length((char **)names) > G_N_ELEMENTS(options.pair))
    return bl_fail(error, BL_ERROR_USAGE, "--node can be given twice at most.");
  for (int i = 0; names[i]; options.pair[i++]++)
    if (!find_node(bl_reader_get_recording(reader), names[i], &options.pair[i], error))
      return false;
  request->options = g_bytes_new(&options, sizeof options);
  return true;
}

static bool find_ring(const BlRecording *recording, const char *name, uint32_t *ring, GError **error) {
  g_autoptr(GArray) subjects = bl_ring_dup_subjects(recording);
  uint32_t id = 0;
  if (!find_node(recording, name, &id, error))
    return false;
  for (*ring = 0; *ring < subjects->len; ++*ring)
    if (bl_ring_find_node(recording, g_array_index(subjects, uint32_t, *ring)) == id)
      return true;
  return bl_fail(error, BL_ERROR_INPUT, "%s has no schedulers of %s.", recording->title,
                 bl_recording_node_name(recording, id));
}

bool bl_schedulers_read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request,
                              GError **error) {
  BlSchedulersOptions options = {.shows_messages = bl_flags_has(flags, "messages"),
                                 .shows_values = bl_flags_has(flags, "values"),
                                 .is_stacked = bl_flags_has(flags, "stacked")};
  const char *node = bl_flags_get(flags, "node");
  const char *topology = bl_flags_get(flags, "topology");
  if ((topology && !bl_topology_parse(topology, &options.topology, error)) ||
      (node && !find_ring(bl_reader_get_recording(reader), node, &options.ring, error)))
    return false;
  request->options = g_bytes_new(&options, sizeof options);
  return bl_nodes_read_flags(flags, reader, request, error);
}
