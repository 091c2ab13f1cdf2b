/* The lines of a probe script that the agent ran. */
#include "core/import/spool/reading.h"

/* The tool goes on for a moment after the recording has ended. */
static bool take_event(BlEvent *event, gpointer data) {
  BlSpoolReading *reading = data;
  int64_t monotonic_ns = 0;
  event->clock = BL_CLOCK_WALL;
  if (__builtin_add_overflow(event->time_ns, reading->episode.probe_offset_ns, &monotonic_ns) ||
      !bl_spool_place_in_time(reading, monotonic_ns, &event->time_ns) ||
      (reading->episode.has_ended && event->time_ns > reading->episode.extent.to_ns))
    return false;
  return bl_spool_take(reading, *event, event->time_ns < reading->episode.extent.from_ns);
}

bool bl_spool_read_probes(BlSpoolReading *reading, const uint8_t *payload, size_t size) {
  BlSpoolEpisode *episode = &reading->episode;
  if (!episode->is_described || size < sizeof(int64_t))
    return false;
  if (!episode->probes)
    episode->probes =
        bl_probe_reader_new((BlProbeContext){reading->import, episode->home, take_event, reading});
  g_autofree char *text = g_strndup((const char *)payload + sizeof(int64_t), size - sizeof(int64_t));
  /* The tool's remarks come among the lines. */
  for (char *rest = text; rest;)
    bl_probe_reader_read(episode->probes, strsep(&rest, "\n"));
  return true;
}
