#include "core/ingest/census.h"

#include <math.h>
#include <string.h>

static void clear_source(gpointer source) {
  g_free(((BlSourceCensus *)source)->name);
}

BlCensus *bl_census_new(void) {
  BlCensus *census = g_new0(BlCensus, 1);
  census->sources = g_array_new(FALSE, TRUE, sizeof(BlSourceCensus));
  g_array_set_clear_func(census->sources, clear_source);
  census->addresses = g_array_new(FALSE, TRUE, sizeof(BlAddressCensus));
  census->returning_functions = bl_id_set_new();
  return census;
}

void bl_census_free(BlCensus *census) {
  g_array_unref(census->sources);
  g_array_unref(census->addresses);
  bl_id_set_unref(census->returning_functions);
  g_free(census);
}

BlCensus *bl_census_copy(const BlCensus *census) {
  BlCensus *copy = bl_census_new();
  g_array_append_vals(copy->sources, census->sources->data, census->sources->len);
  for (guint i = 0; i < copy->sources->len; i++)
    bl_census_source(copy, i)->name = g_strdup(bl_census_source(census, i)->name);
  g_array_append_vals(copy->addresses, census->addresses->data, census->addresses->len);
  memcpy(copy->profiles, census->profiles, sizeof copy->profiles);
  bl_id_set_unref(copy->returning_functions);
  copy->returning_functions = bl_id_set_copy(census->returning_functions);
  copy->records = census->records;
  return copy;
}

uint32_t bl_census_add_source(BlCensus *census, const char *name) {
  BlSourceCensus source = {.name = g_strdup(name)};
  for (int clock = 0; clock < BL_N_AXIS_CLOCKS; clock++)
    source.extent[clock] = (BlSpan){INT64_MAX, INT64_MIN};
  g_array_append_val(census->sources, source);
  return census->sources->len - 1;
}

const BlAddressCensus *bl_census_address(const BlCensus *census, uint32_t address) {
  static const BlAddressCensus unseen = {0};
  return address < census->addresses->len ? &g_array_index(census->addresses, BlAddressCensus, address)
                                          : &unseen;
}

static BlAddressCensus *entry_for(BlCensus *census, uint32_t address) {
  if (G_UNLIKELY(address >= census->addresses->len))
    g_array_set_size(census->addresses, address + 1);
  return &g_array_index(census->addresses, BlAddressCensus, address);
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

static void see_subject(BlCensus *census, const BlEvent *event) {
  BlAddressCensus *subject = entry_for(census, event->subject);
  subject->is_subject = true;
  subject->is_traced |= bl_event_is(event, BL_TRACE_KINDS);
  subject->has_calls |= bl_event_is_call(event);
  subject->exits |= event->kind == BL_EVENT_EXIT;
  subject->has_scheduler_ids |= event->kind == BL_EVENT_IN && event->scheduler != BL_NO_SCHEDULER;
  if (bl_event_is_timed(event))
    see_timed(&subject->on[event->clock], event);
  if (event->kind == BL_EVENT_SPAWN && event->peer) {
    BlAddressCensus *child = entry_for(census, event->peer);
    child->is_child = true;
    if (bl_event_is_timed(event))
      child->on[event->clock].is_born = true;
  }
}

static void see_sample(BlProfileCensus *profile, const BlEvent *event) {
  profile->weight += event->sample.weight;
  profile->has_fractions |= event->sample.weight != floor(event->sample.weight);
  profile->has_calls |= event->sample.measure == BL_MEASURE_CALLS;
  profile->figures[event->clock]++;
}

void bl_census_count(BlCensus *census, uint32_t source_id, const BlEvent *events, size_t count) {
  static const BlContents contents[BL_N_EVENT_KINDS] = {
      [BL_EVENT_GC_START] = BL_HAS_GC,         [BL_EVENT_SEND] = BL_HAS_SENDS,
      [BL_EVENT_RECEIVE] = BL_HAS_RECEIVES,    [BL_EVENT_RETURN_TO] = BL_HAS_RETURNS,
      [BL_EVENT_RETURN_FROM] = BL_HAS_RETURNS, [BL_EVENT_SAMPLE] = BL_HAS_SAMPLES,
      [BL_EVENT_GROUP_CALL] = BL_HAS_GROUPS,
  };
  BlSourceCensus source = *bl_census_source(census, source_id);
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
      bl_id_set_put(census->returning_functions, event->function, true);
    if (event->kind == BL_EVENT_SAMPLE) {
      see_sample(&census->profiles[event->sample.profile], event);
      source.samples++;
    }
    if (event->subject)
      see_subject(census, event);
    else if (event->kind == BL_EVENT_SCHEDULER_COUNT)
      source.schedulers = MAX(source.schedulers, event->count);
    else if (event->peer && !source.local_address)
      source.local_address = event->peer;
  }
  source.records += (int64_t)count;
  source.contents |= source.records > source.samples ? BL_HAS_TRACE : 0;
  census->records += (int64_t)count;
  *bl_census_source(census, source_id) = source;
}
