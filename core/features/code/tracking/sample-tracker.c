/* Stores sampled stacks, and the figures of other profilers. */
#include "core/features/code/streams.h"
#include "core/ingest/tracker.h"

#include <math.h>

static gpointer begin(const BlTrackerContext *context) {
  return context->node->contents & BL_HAS_SAMPLES ? g_memdup2(context, sizeof *context) : NULL;
}

static void write_sample(const BlTrackerContext *context, const BlEvent *event) {
  BlSamplePayload sample = event->sample;
  /* Ids follow each other, from 0 or from 1. */
  const BlProfile *profile = bl_recording_profile(
      context->recording, sample.profile - bl_recording_profile(context->recording, 0)->id);
  double weight = sample.weight * pow(10, sample.measure == BL_MEASURE_CALLS ? 0 : profile->decimals);
  const uint64_t values[BL_SAMPLES_COLUMNS] = {[BL_SAMPLES_STACK] = event->text,
                                               [BL_SAMPLES_PROFILE] = profile->id,
                                               [BL_SAMPLES_MEASURE] = sample.measure,
                                               [BL_SAMPLES_WEIGHT] = (uint64_t)llround(weight)};
  bl_track_writer_append(context->writer, (BlTrack){&bl_samples_stream, event->subject, context->node_id},
                         (BlSpan){event->time_ns, event->time_ns}, values);
}

static void track(gpointer context, const BlEvent *events, size_t count) {
  for (const BlEvent *event = events; event < events + count; event++)
    if (event->kind == BL_EVENT_SAMPLE)
      write_sample(context, event);
}

const BlTracker bl_sample_tracker = {begin, g_free, .track = track};
