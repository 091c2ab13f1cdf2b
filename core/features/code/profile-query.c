#include "core/features/code/profile-query.h"

#include "core/features/code/streams.h"
#include "core/model/names.h"
#include "core/store/tracks/tracks.h"

BlProfileQuery bl_profile_query_copy(const BlProfileQuery *query) {
  bl_id_set_ref(query->processes);
  return *query;
}

void bl_profile_query_clear(BlProfileQuery *query) {
  g_clear_pointer(&query->processes, bl_id_set_unref);
}

bool bl_profile_query_equal(const BlProfileQuery *a, const BlProfileQuery *b) {
  bool are_of_all = bl_id_set_count(a->processes) == 0 && bl_id_set_count(b->processes) == 0;
  return bl_span_equal(a->range, b->range) && (are_of_all || a->processes == b->processes) &&
         a->options.index == b->options.index && a->options.hides_suspend == b->options.hides_suspend &&
         a->options.hides_gc == b->options.hides_gc && a->options.shows_threads == b->options.shows_threads;
}

bool bl_profile_hides(const BlProfileOptions *options, const BlCodeFunction *function) {
  return (function->kind == BL_FUNCTION_SUSPEND && options->hides_suspend) ||
         (function->kind == BL_FUNCTION_GC && options->hides_gc);
}

static const char *name_lack(const BlRecording *recording, const BlProfile *profile, BlCodeNeed need) {
  if (!profile)
    return "has no stacks and no traced calls. beamline record samples stacks with no options. For a trace, "
           "use the flags “call” and “return_to” and a trace pattern, or fprof";
  if (profile->lacks_totals && need >= BL_NEEDS_CALLERS)
    return "has only each function’s own figures, which its functions show. For callers, use beamline record "
           "without --mode count";
  if (profile->shape == BL_SHAPE_GRAPH && need >= BL_NEEDS_STACKS)
    return "has only each function’s callers and callees, and neither whole stacks nor single calls. Its "
           "functions and its callgraph can be shown";
  if (need < BL_NEEDS_CALL_TIMES || (profile->shape == BL_SHAPE_TRACE && profile->unit == BL_UNIT_NS))
    return NULL;
  if (profile->shape == BL_SHAPE_STACKS)
    return "has samples of stacks, which do not tell when a call began or ended. Its functions, its "
           "callgraph "
           "and its flame graph can be shown";
  return profile->is_timed
             ? "has no returns, so its calls have no length. Record with the trace flag “return_to”"
             : "has no usable timestamps, so its calls have no length. Record with the trace flag "
               "“timestamp”";
}

char *bl_profile_dup_obstacle(const BlRecording *recording, uint32_t index, BlCodeNeed need) {
  const char *lack = need ? name_lack(recording, bl_recording_profile(recording, index), need) : NULL;
  return lack ? g_strdup_printf("%s %s.", recording->title, lack) : NULL;
}

const char *bl_profile_caveat(const BlRecording *recording, const BlProfile *profile) {
  if (g_str_equal(profile->name, BL_ASKED_PROFILE) && recording->contents & BL_HAS_VM_STACKS)
    return "These stacks are of running and runnable processes, asked where they can yield. So time in BIFs "
           "and NIFs is "
           "missing or falls to their callers, and recursion is folded.";
  if (profile->lacks_totals && profile->unit != BL_UNIT_NS)
    return "Counters give no callers and no totals.";
  if (profile->lacks_totals)
    return "Counters give no callers and no totals. Own time includes callees that were not counted, and the "
           "cost of counting.";
  if (profile->shape != BL_SHAPE_TRACE)
    return NULL;
  if (!(recording->contents & BL_HAS_RETURNS))
    return "No returns were recorded, so calls are only counted. Record with the trace flag “return_to”.";
  if (recording->contents & BL_HAS_CALLS_WITHOUT_CALLER)
    return "Stacks are approximate: with no caller in the trace, a tail call looks like a nested one. Trace "
           "with "
           "{message, {caller}}.";
  if (profile->unit == BL_UNIT_CALLS)
    return "There are no usable timestamps, so calls are only counted.";
  if (recording->contents & BL_HAS_CUT_STACKS)
    return "Some stacks start anew at a caller that was not traced, so the totals of the functions around it "
           "are too small.";
  if (!(recording->contents & BL_HAS_RUNS))
    return "Scheduling was not recorded, so own time includes waiting. Record with the trace flag “running”.";
  return NULL;
}

void bl_profile_describe_scope(GString *text, const BlRecording *recording, const BlProfileQuery *query,
                               int64_t total) {
  static const char *const times[2][2] = {{"wall time", "wall time less GC"},
                                          {"on-scheduler time", "on-scheduler time less GC"}};
  const BlProfile *profile = bl_recording_profile(recording, query->options.index);
  uint32_t chosen = bl_id_set_count(query->processes);
  g_string_append(text, chosen ? bl_format_plural(chosen, "chosen process", "chosen processes").text
                               : "All processes");
  if (total == BL_UNKNOWN)
    return;
  g_string_append_printf(text, " · %s", bl_profile_format(profile, total).text);
  if (profile->shape == BL_SHAPE_TRACE && profile->unit == BL_UNIT_NS)
    g_string_append_printf(text, " of %s", times[query->options.hides_suspend][query->options.hides_gc]);
  else if (profile->unit == BL_UNIT_EVENTS)
    g_string_append_printf(text, " %s", profile->name);
  else if (profile->unit != BL_UNIT_NS)
    g_string_append_printf(text, " %s", bl_unit_names[profile->unit]);
  if (profile->unit != BL_UNIT_EVENTS && profile->shape != BL_SHAPE_TRACE && recording->profiles->len > 1)
    g_string_append_printf(text, " of %s", bl_profile_title(profile));
}

const char *bl_profile_explain_nothing(const BlProfileQuery *query) {
  return bl_id_set_count(query->processes) > 0
             ? "The chosen processes have no call or sample in this range. Escape chooses all again."
             : "There is no call or sample in this range.";
}

static void note_owner(BlTrack track, const BlTotals *part, gpointer owners) {
  bl_id_set_put(owners, track.owner, true);
}

GArray *bl_profile_dup_callers(BlReader *reader, const BlProfileQuery *query) {
  g_autoptr(BlIdSet) owners = bl_id_set_new();
  if (bl_id_set_count(query->processes) == 0)
    bl_stream_total_by_owner(reader, &bl_stacks_stream, query->range, note_owner, owners);
  for (uint32_t id = 0; (id = bl_id_set_next(query->processes, id));)
    bl_id_set_put(owners, id, bl_track_exists(reader, (BlTrack){.stream = &bl_stacks_stream, .owner = id}));
  return bl_id_set_dup_array(owners);
}

char *bl_function_dup_spelling(const BlCodeFunction *function) {
  return function->kind == BL_FUNCTION_ERLANG ? g_strdup_printf("%s:%s/%" G_GINT64_FORMAT, function->module,
                                                                function->function, function->arity)
                                              : g_strdup(function->name);
}

uint32_t bl_code_find_function(const BlCode *code, const char *name) {
  g_autofree char *as_shown = bl_name_dup_as_shown(name);
  for (uint32_t id = 1; id < code->function_limit; id++)
    if (g_str_equal(name, code->functions[id].name) || g_str_equal(name, code->functions[id].title) ||
        g_str_equal(as_shown, code->functions[id].name))
      return id;
  return 0;
}
