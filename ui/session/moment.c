#include "ui/session/moment.h"

#include "core/analysis/counters.h"
#include "core/record/snapshot.h"
#include "core/views/view.h"

void bl_choice_clear(BlChoice *choice) {
  g_clear_pointer(&choice->workspace, bl_workspace_unref);
  g_clear_pointer(&choice->roster, bl_roster_unref);
  g_clear_pointer(&choice->selection, bl_id_set_unref);
}

void bl_moment_free(BlMoment *moment) {
  g_clear_pointer(&moment->figures, bl_range_figures_unref);
  g_clear_pointer(&moment->code, bl_code_unref);
  g_clear_pointer(&moment->findings, bl_findings_unref);
  g_clear_pointer(&moment->series, g_array_unref);
  g_clear_pointer(&moment->workspace, bl_workspace_unref);
  bl_id_set_unref(moment->selection);
  g_free(moment);
}

/* A live moment has far fewer seconds of events than of samples, and the events are what was asked for. */
static BlSpan choose_range(const BlRecording *recording) {
  BlSpan traced = {INT64_MAX, 0};
  for (uint32_t id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    if (node->contents & BL_HAS_RUNS && node->duration_ns > 0)
      traced = bl_span_join(traced, (BlSpan){node->shift_ns, node->shift_ns + node->duration_ns});
  }
  return traced.from_ns < traced.to_ns ? traced : bl_recording_axis(recording);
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

static void carry_choice(BlMoment *moment, const BlRoster *roster, const BlChoice *choice) {
  g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (uint32_t id = 1; id < choice->roster->limit; id++)
    if (id == choice->focus || bl_id_set_has(choice->selection, id))
      g_hash_table_insert(chosen,
                          dup_key(bl_workspace_get_recording(choice->workspace), &choice->roster->actors[id]),
                          GUINT_TO_POINTER(id));
  for (uint32_t id = 1; g_hash_table_size(chosen) > 0 && id < roster->limit; id++) {
    g_autofree char *key = dup_key(bl_workspace_get_recording(moment->workspace), &roster->actors[id]);
    uint32_t before = GPOINTER_TO_UINT(g_hash_table_lookup(chosen, key));
    bl_id_set_put(moment->selection, id, before && bl_id_set_has(choice->selection, before));
    moment->focus = before && before == choice->focus ? id : moment->focus;
  }
}

static bool study(BlMoment *moment, const BlChoice *choice, GCancellable *cancellable, GError **error) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(moment->workspace, cancellable);
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(BlRoster) roster = bl_roster_load(reader);
  moment->range = moment->is_live ? choose_range(recording) : bl_recording_axis(recording);
  moment->figures = bl_range_figures_new(reader, roster, bl_range_for_figures(recording, moment->range));
  moment->newest_ns = find_newest(recording, moment->range);
  moment->code = bl_code_get(reader);
  moment->findings = moment->is_live ? bl_findings_find(reader, roster, BL_SPAN_ALL) : NULL;
  moment->series = bl_counters_list(reader, NULL);
  if (choice->workspace)
    carry_choice(moment, roster, choice);
  return bl_reader_check(reader, error);
}

BlMoment *bl_moment_take(BlHistory *history, bool is_live, const BlChoice *choice, GCancellable *cancellable,
                         GError **error) {
  g_autoptr(BlMoment) moment = g_new(BlMoment, 1);
  *moment = (BlMoment){bl_snapshot_take(history, is_live, cancellable, error), is_live,
                       .selection = bl_id_set_new()};
  return moment->workspace && study(moment, choice, cancellable, error) ? g_steal_pointer(&moment) : NULL;
}

static int64_t find_zero(const BlRecording *recording) {
  const BlNode *source = bl_recording_source(recording, 0);
  return source->origin_ns + source->clock_offset_ns - source->shift_ns;
}

int64_t bl_moment_measure_shift(const BlRecording *from, const BlRecording *to) {
  return find_zero(from) - find_zero(to);
}

uint32_t bl_moment_find_series(const BlMoment *moment, const BlRecording *from, const BlSeries *series) {
  const BlRecording *recording = bl_workspace_get_recording(moment->workspace);
  for (guint i = 0; i < moment->series->len; i++) {
    const BlSeries *other = &g_array_index(moment->series, BlSeries, i);
    if (g_str_equal(other->name, series->name) &&
        g_str_equal(bl_recording_source(recording, other->source)->name,
                    bl_recording_source(from, series->source)->name))
      return other->id;
  }
  return 0;
}
