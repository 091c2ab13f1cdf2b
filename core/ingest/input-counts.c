#include "core/ingest/input-counts.h"

#include <math.h>
#include <string.h>

static void clear_source(gpointer source) {
  g_free(((BlSourceCounts *)source)->name);
}

BlInputCounts *bl_input_counts_new(void) {
  BlInputCounts *input_counts = g_new0(BlInputCounts, 1);
  input_counts->sources = g_array_new(FALSE, TRUE, sizeof(BlSourceCounts));
  g_array_set_clear_func(input_counts->sources, clear_source);
  input_counts->addresses = g_array_new(FALSE, TRUE, sizeof(BlAddressCounts));
  input_counts->returning_functions = bl_id_set_new();
  return input_counts;
}

void bl_input_counts_free(BlInputCounts *input_counts) {
  g_array_unref(input_counts->sources);
  g_array_unref(input_counts->addresses);
  bl_id_set_unref(input_counts->returning_functions);
  g_free(input_counts);
}

BlInputCounts *bl_input_counts_copy(const BlInputCounts *input_counts) {
  BlInputCounts *copy = bl_input_counts_new();
  g_array_append_vals(copy->sources, input_counts->sources->data, input_counts->sources->len);
  for (guint i = 0; i < copy->sources->len; i++)
    bl_input_counts_source(copy, i)->name = g_strdup(bl_input_counts_source(input_counts, i)->name);
  g_array_append_vals(copy->addresses, input_counts->addresses->data, input_counts->addresses->len);
  memcpy(copy->profiles, input_counts->profiles, sizeof copy->profiles);
  bl_id_set_unref(copy->returning_functions);
  copy->returning_functions = bl_id_set_copy(input_counts->returning_functions);
  copy->records = input_counts->records;
  return copy;
}

uint32_t bl_input_counts_add_source(BlInputCounts *input_counts, const char *name) {
  BlSourceCounts source = {.name = g_strdup(name)};
  for (int clock = 0; clock < BL_N_AXIS_CLOCKS; clock++)
    source.extent[clock] = (BlSpan){INT64_MAX, INT64_MIN};
  g_array_append_val(input_counts->sources, source);
  return input_counts->sources->len - 1;
}

const BlAddressCounts *bl_input_counts_address(const BlInputCounts *input_counts, uint32_t address) {
  static const BlAddressCounts unseen = {0};
  return address < input_counts->addresses->len
             ? &g_array_index(input_counts->addresses, BlAddressCounts, address)
             : &unseen;
}

static BlAddressCounts *entry_for(BlInputCounts *input_counts, uint32_t address) {
  if (G_UNLIKELY(address >= input_counts->addresses->len))
    g_array_set_size(input_counts->addresses, address + 1);
  return &g_array_index(input_counts->addresses, BlAddressCounts, address);
}

static void see_run_record(BlSightings *sightings, int64_t time_ns, bool is_out, uint16_t scheduler) {
  if (!sightings->has_run_records || time_ns < sightings->first_run_ns) {
    sightings->has_run_records = true;
    sightings->first_run_ns = time_ns;
    sightings->starts_with_out = is_out;
    sightings->first_scheduler = scheduler;
  }
}

static void see_profile_record(BlSightings *sightings, int64_t time_ns, bool is_inactive) {
  if (!sightings->has_profile || time_ns < sightings->first_profile_ns) {
    sightings->has_profile = true;
    sightings->first_profile_ns = time_ns;
    sightings->starts_inactive = is_inactive;
  }
}

void bl_sightings_merge(BlSightings *into, const BlSightings *more) {
  if (more->has_run_records)
    see_run_record(into, more->first_run_ns, more->starts_with_out, more->first_scheduler);
  if (more->has_profile)
    see_profile_record(into, more->first_profile_ns, more->starts_inactive);
  into->trace_records += more->trace_records;
  into->ins += more->ins;
  into->has_plain_runs |= more->has_plain_runs;
  into->has_out_states |= more->has_out_states;
  into->is_born |= more->is_born;
  into->is_unseen |= more->is_unseen;
}

static void see_timed(BlSightings *sightings, const BlEvent *event) {
  BlEventKind kind = event->kind;
  sightings->trace_records += bl_event_is(event, BL_TRACE_KINDS);
  sightings->is_unseen |= kind == BL_EVENT_UNSEEN;
  sightings->ins += bl_event_is(event, BL_IN_KINDS);
  sightings->has_plain_runs |=
      kind == BL_EVENT_IN || kind == BL_EVENT_OUT || (kind == BL_EVENT_PRESENT && event->run.is_traced);
  sightings->has_out_states |= kind == BL_EVENT_OUT && event->run.out_state != BL_OUT_UNKNOWN;
  sightings->is_born |= kind == BL_EVENT_SPAWNED || kind == BL_EVENT_OPEN;
  if (bl_event_is(event, BL_PROFILE_KINDS))
    see_profile_record(sightings, event->time_ns, kind == BL_EVENT_INACTIVE);
  else if (bl_event_is(event, BL_RUN_KINDS))
    see_run_record(sightings, event->time_ns, kind == BL_EVENT_OUT, event->scheduler);
}

static void see_subject(BlInputCounts *input_counts, const BlEvent *event) {
  BlAddressCounts *subject = entry_for(input_counts, event->subject);
  subject->is_subject = true;
  subject->is_traced |= bl_event_is(event, BL_TRACE_KINDS);
  subject->has_calls |= bl_event_is_call(event);
  subject->exits |= event->kind == BL_EVENT_EXIT;
  subject->has_scheduler_ids |= event->kind == BL_EVENT_IN && event->scheduler != BL_NO_SCHEDULER;
  if (bl_event_is_timed(event))
    see_timed(&subject->on[event->clock], event);
  if (event->kind == BL_EVENT_SPAWN && event->peer) {
    BlAddressCounts *child = entry_for(input_counts, event->peer);
    child->is_child = true;
    if (bl_event_is_timed(event))
      child->on[event->clock].is_born = true;
  }
}

static void see_sample(BlProfileCounts *profile, const BlEvent *event) {
  profile->weight += event->sample.weight;
  profile->has_fractions |= event->sample.weight != floor(event->sample.weight);
  profile->has_calls |= event->sample.measure == BL_MEASURE_CALLS;
  profile->figures[event->clock]++;
}

void bl_input_counts_add(BlInputCounts *input_counts, uint32_t source_id, const BlEvent *events,
                         size_t count) {
  static const BlContents contents[BL_N_EVENT_KINDS] = {
      [BL_EVENT_GC_START] = BL_HAS_GC,         [BL_EVENT_SEND] = BL_HAS_SENDS,
      [BL_EVENT_RECEIVE] = BL_HAS_RECEIVES,    [BL_EVENT_RETURN_TO] = BL_HAS_RETURNS,
      [BL_EVENT_RETURN_FROM] = BL_HAS_RETURNS, [BL_EVENT_SAMPLE] = BL_HAS_SAMPLES,
      [BL_EVENT_GROUP_CALL] = BL_HAS_GROUPS,   [BL_EVENT_SPAN_START] = BL_HAS_SPANS,
      [BL_EVENT_SPAN_STOP] = BL_HAS_SPANS,     [BL_EVENT_SPAN] = BL_HAS_SPANS,
      [BL_EVENT_LOCK] = BL_HAS_LOCKS,
  };
  BlSourceCounts source = *bl_input_counts_source(input_counts, source_id);
  for (const BlEvent *event = events; event < events + count; event++) {
    (bl_event_is(event, BL_TRACE_KINDS) ? source.trace_records : source.other_records)[event->clock]++;
    source.contents |= contents[event->kind] | (bl_event_is_call(event) ? BL_HAS_CALLS : 0);
    if (event->scheduler != BL_NO_SCHEDULER)
      source.schedulers = MAX(source.schedulers, event->scheduler);
    if (bl_event_is_timed(event)) {
      BlSpan *extent = &source.extent[event->clock];
      *extent = (BlSpan){MIN(extent->from_ns, event->time_ns), MAX(extent->to_ns, event->time_ns)};
    }
    if (event->kind == BL_EVENT_RETURN_FROM)
      bl_id_set_put(input_counts->returning_functions, event->function, true);
    if (event->kind == BL_EVENT_SAMPLE) {
      see_sample(&input_counts->profiles[event->sample.profile], event);
      source.samples++;
    }
    if (event->subject)
      see_subject(input_counts, event);
    else if (event->kind == BL_EVENT_SCHEDULER_COUNT)
      source.schedulers = MAX(source.schedulers, event->count);
    else if (event->peer && !source.local_address)
      source.local_address = event->peer;
  }
  source.records += (int64_t)count;
  source.contents |= source.records > source.samples ? BL_HAS_TRACE : 0;
  input_counts->records += (int64_t)count;
  *bl_input_counts_source(input_counts, source_id) = source;
}
