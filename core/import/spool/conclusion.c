/* What can only be known once all of a spool has been read, since its threads' blocks come in any order. */
#include "core/import/spool/reading.h"

#include "core/base/units.h"
#include "core/base/warnings.h"

/* Every VM sends a few large messages as it starts. */
enum { CUT_SIZES_WORTH_A_WARNING = 100 };

static void emit_residents(BlSpoolReading *reading, int64_t start_ns) {
  g_autoptr(BlIdSet) present = bl_id_set_new();
  /* The census comes last, and knows where each one waits. */
  for (guint i = reading->episode.residents->len; i-- > 0;) {
    BlResident resident = g_array_index(reading->episode.residents, BlResident, i);
    if (bl_id_set_has(reading->episode.gone, resident.address) || bl_id_set_has(present, resident.address))
      continue;
    bl_id_set_put(present, resident.address, true);
    bl_batch_add(
        &reading->batch,
        (BlEvent){start_ns, resident.address,
                  .function = reading->episode.has_lost_start ? 0 : resident.location,
                  .size = reading->episode.has_runs, .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_PRESENT,
                  .role = resident.is_suspended && !reading->episode.has_lost_start ? BL_OUT_SUSPENDED
                                                                                    : BL_OUT_UNKNOWN});
  }
  for (guint i = 0; i < reading->episode.links->len; i++) {
    const BlEvent *link = &g_array_index(reading->episode.links, BlEvent, i);
    if (bl_id_set_has(present, link->subject) && bl_id_set_has(present, link->peer))
      bl_batch_add(&reading->batch, (BlEvent){start_ns, link->subject, link->peer,
                                              .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_LINKED});
  }
}

static bool wants(const BlFunction *wish, const BlFunction *function) {
  return (!wish->module || wish->module == function->module) &&
         (!wish->name || wish->name == function->name) &&
         (wish->arity == UINT32_MAX || wish->arity == function->arity);
}

static void sort_out_calls(BlSpoolReading *reading) {
  BlDefinitions *definitions = reading->import->definitions;
  for (uint32_t id = 0; (id = bl_id_set_next(reading->called, id));) {
    bool is_wanted = false;
    for (guint i = 0; i < reading->wanted->len; i++) {
      const BlWanted *wanted = &g_array_index(reading->wanted, BlWanted, i);
      if (wanted->pattern && wants(&wanted->function, bl_definitions_get_function(definitions, id)))
        bl_id_set_put(reading->matched, wanted->pattern, is_wanted = true);
    }
    bl_id_set_put(bl_definitions_get_strays(definitions), id, !is_wanted);
  }
}

static bool has_turned_up(const BlSpoolReading *reading, guint name) {
  const uint32_t *pairs = (const uint32_t *)reading->spellings->data;
  bool is_pid = true;
  for (guint i = 0; i < reading->spellings->len; i += 2) {
    if (pairs[i] == name && bl_id_set_has(reading->registered, pairs[i + 1]))
      return true;
    is_pid &= pairs[i] != name;
  }
  return is_pid && reading->has_residents;
}

static void warn_of_wishes(const BlSpoolReading *reading) {
  GPtrArray *warnings = reading->import->warnings;
  for (guint i = 0; i < reading->patterns->len; i++)
    if (!bl_id_set_has(reading->matched, i + 1))
      bl_warn(warnings, "unmatched", 1, "%s never had a function that matches “%s”.", reading->name,
              (char *)reading->patterns->pdata[i]);
  for (guint i = 0; i < reading->names->len; i++)
    if (!has_turned_up(reading, i))
      bl_warn(warnings, "unmatched", 1, "%s never had a process “%s”.", reading->name,
              (char *)reading->names->pdata[i]);
  if (reading->around && *reading->around && reading->episode.openings == 0)
    bl_warn(warnings, "unmatched", 1, "%s never called %s, so it has no events.", reading->name,
            reading->around);
  if (reading->around && reading->episode.openings > 1)
    bl_warn(warnings, "gaps", reading->episode.openings,
            "%s was recorded during %s of %s. Between them its processes’ states are unknown.", reading->name,
            bl_format_plural(reading->episode.openings, "run", "runs").text, reading->around);
  if (reading->stretches > 1)
    bl_warn(warnings, "gaps", reading->stretches,
            "%s was traced in %s. Between them its processes’ states are unknown.", reading->name,
            bl_format_plural(reading->stretches, "stretch", "stretches").text);
}

static void warn_of_unknowns(const BlSpoolReading *reading) {
  GPtrArray *warnings = reading->import->warnings;
  uint32_t unseen = bl_id_set_count(reading->unseen);
  if (unseen > 0)
    bl_warn(
        warnings, "unseen", unseen,
        "%s had %s sensitive, or that another tool had stopped tracing. What they did meanwhile is unknown.",
        reading->name, bl_format_plural(unseen, "process that was", "processes that were").text);
  if (reading->series_left_out > 0)
    bl_warn(warnings, "limit", reading->series_left_out,
            "%s had more counters than a node can keep, and lacks %s.", reading->name,
            bl_format_plural(reading->series_left_out, "late one", "late ones").text);
  if (reading->cut_sizes >= CUT_SIZES_WORTH_A_WARNING)
    bl_warn(warnings, "cut_sizes", reading->cut_sizes,
            "%s sent %s too large to be measured whole, so sums of sizes are lower bounds. "
            "--exact-sizes measures them.",
            reading->name,
            bl_format_plural(reading->cut_sizes, "message that was", "messages that were").text);
}

void bl_spool_begin_episode(BlSpoolReading *reading, int64_t since_ns) {
  reading->episode = (BlSpoolEpisode){.since_ns = since_ns,
                                      .extent = {INT64_MAX, INT64_MIN},
                                      .gone = bl_id_set_new(),
                                      .residents = g_array_new(FALSE, FALSE, sizeof(BlResident)),
                                      .links = g_array_new(FALSE, FALSE, sizeof(BlEvent))};
}

static void add_episode(BlSpoolReading *reading, const BlSpoolEpisode *episode) {
  int64_t start_ns = episode->openings > 0 ? episode->extent.from_ns : episode->attached_ns;
  bool has_expired =
      episode->since_ns != INT64_MIN && episode->openings > 0 && episode->extent.to_ns <= start_ns;
  bool has_events = !has_expired && !g_str_equal(episode->facts.recorder, "counters");
  BlSpan extent = {start_ns, has_expired ? episode->extent.to_ns : MAX(start_ns, episode->extent.to_ns)};
  reading->attached = bl_span_join(reading->attached, extent);
  reading->has_residents |= episode->residents->len > 0;
  if (has_events || reading->stretches == 0) {
    reading->vm.address = episode->agent;
    reading->vm.facts = episode->facts;
  }
  if (!has_events)
    return;
  if (reading->stretches++ > 0) {
    reading->vm.has_pauses = true;
    bl_spool_add_mark(reading, BL_EVENT_PAUSE, reading->traced.to_ns);
    bl_spool_add_mark(reading, BL_EVENT_RESUME, start_ns);
  }
  reading->traced = bl_span_join(reading->traced, extent);
  emit_residents(reading, start_ns);
}

void bl_spool_end_episode(BlSpoolReading *reading) {
  BlSpoolEpisode *episode = &reading->episode;
  if (episode->probes)
    bl_probe_reader_finish(episode->probes, reading->name);
  if (episode->is_described)
    add_episode(reading, episode);
  bl_id_set_unref(episode->gone);
  g_array_unref(episode->residents);
  g_array_unref(episode->links);
}

/* A node lasts as long as its events, and its log can reach further. */
static void mark_extent(BlSpoolReading *reading) {
  BlSpan extent = reading->stretches > 0 ? reading->traced
                                         : (BlSpan){MIN(reading->attached.from_ns, reading->sampled_from_ns),
                                                    reading->attached.to_ns};
  BlEvent marker = {extent.from_ns, .peer = reading->vm.address, .scheduler = BL_NO_SCHEDULER,
                    .kind = BL_EVENT_MARKER};
  bl_batch_add(&reading->batch, marker);
  marker.time_ns = MAX(extent.from_ns, extent.to_ns);
  bl_batch_add(&reading->batch, marker);
}

void bl_spool_conclude(BlSpoolReading *reading) {
  if (!reading->vm.address)
    return;
  mark_extent(reading);
  sort_out_calls(reading);
  warn_of_wishes(reading);
  warn_of_unknowns(reading);
  bl_definitions_add_vm(reading->import->definitions, reading->vm);
  BlNode *samples = &reading->import->log->source;
  samples->schedulers = reading->import->log->series->len > 0 ? reading->vm.schedulers : 0;
  g_free(samples->name);
  samples->name = g_strdup(reading->name);
  samples->clock = BL_CLOCK_WALL;
  samples->contents |= BL_HAS_NODE_CLOCK;
}
