#include "core/findings/hot-spots.h"

#include "core/features/code/libraries.h"
#include "core/features/code/streams.h"

enum { MOST_TRACKS_SOUGHT = 1000, MOST_NAMED = 3 };

#define LEAST_SHARE_OF_THE_FIRST 0.1

typedef struct {
  const BlRangeSummary *summary;
  const BlProfile *profile;
  const BlIdSet *processes;
  BlStackSampleFunc visit;
  gpointer data;
} Walk;

static bool see_row(const BlRow *row, gpointer data) {
  const Walk *walk = data;
  const BlCode *code = walk->summary->code;
  BlStackSample sample = {row->track.owner, bl_code_stack(code, row->values[BL_SAMPLES_STACK]),
                          row->span.to_ns, (int64_t)MIN(row->values[BL_SAMPLES_WEIGHT], UINT64_C(1) << 40)};
  if (row->values[BL_SAMPLES_PROFILE] == walk->profile->id && sample.stack && sample.process &&
      sample.process < walk->summary->actor_list->limit &&
      (!walk->processes || bl_id_set_has(walk->processes, sample.process)) &&
      !g_str_equal(bl_code_function_of(code, sample.stack)->name, BL_TRACING_FRAME))
    walk->visit(&sample, walk->data);
  return true;
}

void bl_stack_samples_visit(const BlRangeSummary *summary, const char *profile, const BlIdSet *processes,
                            BlSpan span, BlStackSampleFunc visit, gpointer data) {
  Walk walk = {summary, bl_recording_find_profile(summary->recording, profile), processes, visit, data};
  if (walk.profile && (!processes || bl_id_set_count(processes) > MOST_TRACKS_SOUGHT))
    bl_stream_visit(summary->reader, &bl_samples_stream, span, see_row, &walk);
  else if (walk.profile)
    for (uint32_t id = 0; (id = bl_id_set_next(processes, id));)
      bl_track_visit(summary->reader, bl_actor_track(&summary->actor_list->actors[id], &bl_samples_stream),
                     span, see_row, &walk);
}

static void add_to_stack(const BlStackSample *sample, gpointer of_stack) {
  int64_t *weight_ns = g_hash_table_lookup(of_stack, GUINT_TO_POINTER(sample->stack));
  if (!weight_ns)
    g_hash_table_insert(of_stack, GUINT_TO_POINTER(sample->stack), weight_ns = g_new0(int64_t, 1));
  *weight_ns = bl_add_weights(*weight_ns, sample->weight_ns);
}

static int compare_functions(gconstpointer first, gconstpointer second) {
  const BlHotSpot *a = first;
  const BlHotSpot *b = second;
  return a->function != b->function ? BL_COMPARE(a->function, b->function) : BL_COMPARE(a->caller, b->caller);
}

static int compare_weights(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlHotSpot *)b)->weight_ns, ((const BlHotSpot *)a)->weight_ns);
}

BlHotSpots bl_hot_spots_find(const BlRangeSummary *summary, const char *profile, const BlIdSet *processes,
                             BlSpan span) {
  g_autoptr(GHashTable) of_stack = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  bl_stack_samples_visit(summary, profile, processes, span, add_to_stack, of_stack);
  BlHotSpots spots = {g_array_new(FALSE, FALSE, sizeof(BlHotSpot)), 0};
  GHashTableIter each;
  g_hash_table_iter_init(&each, of_stack);
  for (gpointer stack = NULL, weight_ns = NULL; g_hash_table_iter_next(&each, &stack, &weight_ns);) {
    BlHotSpot spot = bl_hot_spot_of(summary->code, GPOINTER_TO_UINT(stack));
    spots.total_ns = bl_add_weights(spots.total_ns, spot.weight_ns = *(const int64_t *)weight_ns);
    g_array_append_val(spots.list, spot);
  }
  g_array_sort(spots.list, compare_functions);
  BlHotSpot *all = (BlHotSpot *)spots.list->data;
  guint kept = 0;
  for (guint i = 0; i < spots.list->len; i++) {
    if (kept > 0 && compare_functions(&all[kept - 1], &all[i]) == 0)
      all[kept - 1].weight_ns = bl_add_weights(all[kept - 1].weight_ns, all[i].weight_ns);
    else
      all[kept++] = all[i];
  }
  g_array_sort(g_array_set_size(spots.list, kept), compare_weights);
  return spots;
}

void bl_hot_spots_clear(BlHotSpots *spots) {
  g_clear_pointer(&spots->list, g_array_unref);
}

const char *bl_hot_spot_name(const BlRangeSummary *summary, BlHotSpot spot) {
  const BlCodeFunction *functions = summary->code->functions;
  bool is_own = !bl_function_is_of_library(&functions[spot.function]);
  g_autofree char *name = g_strconcat(functions[spot.function].title,
                                      !spot.caller ? NULL
                                      : is_own     ? " under "
                                                   : " in ",
                                      functions[spot.caller].title, NULL);
  return g_string_chunk_insert(summary->texts, name);
}

const char *bl_hot_spots_describe(const BlRangeSummary *summary, const BlHotSpots *spots) {
  const BlHotSpot *all = (const BlHotSpot *)spots->list->data;
  guint count = MIN(spots->list->len, MOST_NAMED);
  while (count > 1 && (double)all[count - 1].weight_ns < LEAST_SHARE_OF_THE_FIRST * (double)all[0].weight_ns)
    count--;
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < count; i++)
    g_string_append_printf(text, "%s%s (%s)",
                           i == 0          ? ""
                           : i + 1 < count ? ", "
                                           : " and ",
                           bl_hot_spot_name(summary, all[i]),
                           bl_format_share(all[i].weight_ns, spots->total_ns).text);
  return g_string_chunk_insert(summary->texts, text->str);
}

static BlIdSet *dup_subjects(const BlFinding *finding, const BlRangeSummary *summary) {
  BlIdSet *subjects = bl_id_set_new();
  uint32_t role = bl_summary_role_of(summary, finding->process);
  for (uint32_t id = 0; (id = bl_id_set_next(finding->involved, id));)
    bl_id_set_put(subjects, id,
                  !finding->process || finding->names_all_functions ||
                      bl_summary_role_of(summary, id) == role);
  return subjects;
}

void bl_finding_show_functions(BlFinding *finding, const BlRangeSummary *summary) {
  g_autoptr(BlIdSet) subjects = dup_subjects(finding, summary);
  uint32_t count = bl_id_set_count(subjects);
  BlSpan span = bl_span_length(finding->span) > 0 ? finding->span : summary->range;
  g_auto(BlHotSpots) cpu = bl_hot_spots_find(summary, BL_CPU_PROFILE, count ? subjects : NULL, span);
  g_auto(BlHotSpots) blocked = bl_hot_spots_find(summary, BL_BLOCKED_PROFILE, subjects, span);
  const char *who = count > 1 ? "They" : "It";
  bool is_of_a_node = count == 0 && summary->recording->nodes->len == 1 && finding->is_of_work;
  if (cpu.total_ns > 0 && (count > 0 || is_of_a_node) && cpu.total_ns >= blocked.total_ns / 100)
    bl_finding_show(finding, "%s used %s of CPU time: %s.", is_of_a_node ? "The node" : who,
                    bl_format_duration(cpu.total_ns).text, bl_hot_spots_describe(summary, &cpu));
  if (blocked.total_ns > 0 && blocked.total_ns >= cpu.total_ns / 10)
    bl_finding_show(finding, "%s %s blocked for %s: %s.", who, count > 1 ? "were" : "was",
                    bl_format_duration(blocked.total_ns).text, bl_hot_spots_describe(summary, &blocked));
}
