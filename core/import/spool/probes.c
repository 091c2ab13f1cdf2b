/* The lines of a probe script that the agent ran. */
#include "core/import/spool/decoder-private.h"

/* The tool goes on for a moment after the recording has ended. */
static bool take_event(BlEvent *event, gpointer data) {
  BlSpoolDecoder *decoder = data;
  int64_t monotonic_ns = 0;
  event->clock = BL_CLOCK_WALL;
  if (__builtin_add_overflow(event->time_ns, decoder->probe_offset_ns, &monotonic_ns) ||
      !bl_spool_place_in_time(decoder, monotonic_ns, &event->time_ns) ||
      (decoder->has_ended && event->time_ns > decoder->extent.to_ns))
    return false;
  return bl_spool_take(decoder, event, event->time_ns < decoder->extent.from_ns);
}

bool bl_spool_read_probes(BlSpoolDecoder *decoder, const uint8_t *payload, size_t size) {
  if (!decoder->is_described || size < sizeof(int64_t))
    return false;
  if (!decoder->probes)
    decoder->probes =
        bl_probe_reader_new((BlProbeContext){&decoder->import, decoder->home, take_event, decoder});
  g_autofree char *text = g_strndup((const char *)payload + sizeof(int64_t), size - sizeof(int64_t));
  /* The tool's remarks come among the lines. */
  for (char *rest = text; rest;)
    bl_probe_reader_read(decoder->probes, strsep(&rest, "\n"));
  return true;
}
