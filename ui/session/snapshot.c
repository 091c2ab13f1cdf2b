#include "ui/session/snapshot.h"

#include "core/features/budget/bursts.h"
#include "core/features/counters/counters.h"
#include "core/views/view.h"

void bl_choice_clear(BlChoice *choice) {
  g_clear_pointer(&choice->workspace, bl_workspace_unref);
  g_clear_pointer(&choice->actor_list, bl_actor_list_unref);
  g_clear_pointer(&choice->selection, bl_id_set_unref);
}

void bl_snapshot_free(BlSnapshot *snapshot) {
  g_clear_pointer(&snapshot->figures, bl_range_figures_unref);
  g_clear_pointer(&snapshot->code, bl_code_unref);
  g_clear_pointer(&snapshot->findings, bl_findings_unref);
  g_clear_pointer(&snapshot->series, g_array_unref);
  g_clear_pointer(&snapshot->workspace, bl_workspace_unref);
  bl_id_set_unref(snapshot->selection);
  g_free(snapshot);
}

/* Findings read every event, so those of a watch that is followed are of its newest events only. */
enum { MOST_LIVE_RECORDS = 300000 };

/* A watch may have fewer seconds of events than of counters, and the events are what was asked for. */
static BlSpan choose_live_range(const BlRecording *recording, int64_t length_ns) {
  BlSpan traced = {INT64_MAX, 0};
  BlSpan logged = {INT64_MAX, 0};
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
    const BlNode *source = bl_recording_source(recording, id);
    BlSpan span = {source->shift_ns, source->shift_ns + source->duration_ns};
    if (source->contents & BL_HAS_RUNS && source->duration_ns > 0)
      traced = bl_span_join(traced, span);
    if (id >= recording->nodes->len && source->duration_ns > 0)
      logged = bl_span_join(logged, span);
  }
  BlSpan range = traced.from_ns < traced.to_ns   ? traced
                 : logged.from_ns < logged.to_ns ? logged
                                                 : bl_recording_axis(recording);
  return (BlSpan){MAX(range.from_ns, range.to_ns - length_ns), range.to_ns};
}

static BlSpan choose_range_for_findings(BlReader *reader, BlSpan range) {
  double records = (double)MAX(bl_reader_get_recording(reader)->records, 1);
  return bl_bursts_find_latest(reader, range, MIN(MOST_LIVE_RECORDS / records, 1));
}

static int64_t find_newest(const BlRecording *recording, BlSpan range) {
  int64_t newest_ns = range.to_ns;
  for (uint32_t id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    if (range.to_ns < bl_recording_find_loss(recording, id))
      newest_ns = MIN(newest_ns, node->shift_ns + node->duration_ns);
  }
  return MAX(newest_ns - 1, range.from_ns);
}

static char *dup_key(const BlRecording *recording, const BlActor *actor) {
  return g_strconcat(bl_recording_node(recording, actor->node)->name, actor->pid, NULL);
}

static void carry_choice(BlSnapshot *snapshot, const BlActorList *actor_list, const BlChoice *choice) {
  g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (uint32_t id = 1; id < choice->actor_list->limit; id++)
    if (id == choice->focus || bl_id_set_has(choice->selection, id))
      g_hash_table_insert(
          chosen, dup_key(bl_workspace_get_recording(choice->workspace), &choice->actor_list->actors[id]),
          GUINT_TO_POINTER(id));
  for (uint32_t id = 1; g_hash_table_size(chosen) > 0 && id < actor_list->limit; id++) {
    g_autofree char *key = dup_key(bl_workspace_get_recording(snapshot->workspace), &actor_list->actors[id]);
    uint32_t before = GPOINTER_TO_UINT(g_hash_table_lookup(chosen, key));
    bl_id_set_put(snapshot->selection, id, before && bl_id_set_has(choice->selection, before));
    snapshot->focus = before && before == choice->focus ? id : snapshot->focus;
  }
}

BlSnapshot *bl_snapshot_new(BlWorkspace *workspace, BlWorkspaceState state, int64_t length_ns,
                            const BlChoice *choice, GCancellable *cancellable, GError **error) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, cancellable);
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  bool is_live = state == BL_WORKSPACE_LIVE;
  BlSpan range = is_live ? choose_live_range(recording, length_ns) : bl_recording_axis(recording);
  g_autoptr(BlSnapshot) snapshot = g_new(BlSnapshot, 1);
  *snapshot = (BlSnapshot){
      .workspace = bl_workspace_ref(workspace),
      .state = state,
      .range = range,
      .newest_ns = find_newest(recording, range),
      .figures = bl_range_figures_new(reader, actor_list, bl_range_for_figures(recording, range)),
      .code = bl_code_get(reader),
      .findings =
          is_live ? bl_findings_find(reader, actor_list, choose_range_for_findings(reader, range)) : NULL,
      .series = bl_counters_list(reader, NULL),
      .selection = bl_id_set_new()};
  if (choice->workspace)
    carry_choice(snapshot, actor_list, choice);
  return bl_reader_check(reader, error) ? g_steal_pointer(&snapshot) : NULL;
}

static int64_t find_zero(const BlRecording *recording) {
  const BlNode *source = bl_recording_source(recording, 0);
  return source->origin_ns + source->clock_offset_ns - source->shift_ns;
}

int64_t bl_snapshot_measure_shift(const BlRecording *from, const BlRecording *to) {
  return find_zero(from) - find_zero(to);
}

uint32_t bl_snapshot_find_series(const BlSnapshot *snapshot, const BlRecording *from,
                                 const BlSeries *series) {
  const BlRecording *recording = bl_workspace_get_recording(snapshot->workspace);
  for (guint i = 0; i < snapshot->series->len; i++) {
    const BlSeries *other = &g_array_index(snapshot->series, BlSeries, i);
    if (g_str_equal(other->name, series->name) &&
        g_str_equal(bl_recording_source(recording, other->source)->name,
                    bl_recording_source(from, series->source)->name))
      return other->id;
  }
  return 0;
}
