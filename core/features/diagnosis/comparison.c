#include "core/features/diagnosis/comparison.h"

#include "core/analysis/latency.h"
#include "core/analysis/roles.h"
#include "core/base/error.h"
#include "core/features/code/call-graph.h"
#include "core/features/diagnosis/significance.h"
#include "core/features/memory/holders.h"
#include "core/features/messages/streams.h"
#include "core/features/requests/costs.h"
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/streams.h"

#include <math.h>

const BlComparedInfo bl_compared[BL_N_COMPARED] = {
    {"request-rate", "Requests a second", "requests a second", "per_second"},
    {"request-p50", "Requests, p50", "the p50 of requests", "ns"},
    {"request-p99", "Requests, p99", "the p99 of requests", "ns"},
    {"request-cpu", "CPU per request", "CPU time per request", "ns"},
    {"request-messages", "Messages per request", "messages per request", "per_request"},
    {"request-memory", "Memory per request", "memory allocated per request", "bytes"},
    {"duration", "Duration", "the duration", "ns"},
    {"parallelism", "Parallelism", NULL, "schedulers"},
    {"running", "Running time", "running time", "ns"},
    {"gc", "GC time", NULL, "ns"},
    {"memory", "Memory", "memory", "bytes"},
    {"processes", "Processes", "the number of processes", "count"},
    {"messages", "Messages sent", "messages", "count"},
    {"bytes", "Bytes sent", NULL, "bytes"},
    {"latency", "Mean latency", "the mean latency of calls", "ns"},
    {"latency-p99", "Latency, p99", "the p99 of calls", "ns"},
    {"function", "Functions, own", "the profile’s total", NULL},
    {"function-total", "Functions, total", NULL, NULL},
    {"calls", "Function calls", NULL, "count"},
};

typedef struct {
  BlComparison *comparison;
  int side;
  BlReader *reader;
  bool names_nodes;
  GHashTable *places[BL_N_COMPARED]; /* subject → one more than its index */
} Gathering;

static BlDifference *add(Gathering *gathering, BlCompared measure, const char *subject, double value) {
  if (value < 0)
    return NULL;
  GArray *differences = gathering->comparison->differences;
  char *kept = subject ? g_string_chunk_insert_const(gathering->comparison->texts, subject) : NULL;
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->places[measure], kept));
  if (!place) {
    place = g_array_append_vals(differences, &(BlDifference){measure, kept, {-1, -1}, .fewest = INT64_MAX}, 1)
                ->len;
    g_hash_table_insert(gathering->places[measure], kept, GUINT_TO_POINTER(place));
  }
  BlDifference *one = &g_array_index(differences, BlDifference, place - 1);
  one->value[gathering->side] = MAX(one->value[gathering->side], 0) + value;
  return one;
}

static void add_to_both(Gathering *gathering, BlCompared measure, const char *subject, double value) {
  add(gathering, measure, NULL, value);
  add(gathering, measure, subject, value);
}

static GPtrArray *name_roles(const Gathering *gathering, const BlRoles *roles) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(names, g_strdup("a port"));
  for (guint id = 1; id < roles->all->len; id++) {
    const BlRole *role = bl_role(roles, id);
    const char *node = bl_recording_node(bl_reader_get_recording(gathering->reader), role->node)->name;
    g_ptr_array_add(names, gathering->names_nodes
                               ? g_strdup_printf("%s on %.*s", role->path, (int)strcspn(node, "@"), node)
                               : g_strdup(role->path));
  }
  return names;
}

typedef struct {
  BlReader *reader;
  const BlRoles *roles;
  const GPtrArray *names;
  GHashTable *times; /* subject → GArray */
  GArray *all;
} Latencies;

static bool see_call(const BlRow *row, gpointer data) {
  Latencies *latencies = data;
  if (!row->values[BL_CALLS_IS_ANSWERED] || row->track.owner >= latencies->roles->actor_list->limit)
    return true;
  const char *label = bl_reader_spell_label(latencies->reader, row->values[BL_CALLS_LABEL]);
  g_autofree char *subject =
      g_strconcat(latencies->names->pdata[latencies->roles->of_actor[row->track.owner]], ": ", label, NULL);
  GArray *times = g_hash_table_lookup(latencies->times, subject);
  if (!times)
    g_hash_table_insert(latencies->times, g_steal_pointer(&subject), times = bl_times_new());
  int64_t latency_ns = bl_span_length(bl_row_span(row));
  g_array_append_val(times, latency_ns);
  g_array_append_val(latencies->all, latency_ns);
  return true;
}

static void add_of_many(Gathering *gathering, BlCompared measure, const char *subject, double value,
                        int64_t count) {
  BlDifference *one = add(gathering, measure, subject, value);
  if (one)
    one->fewest = MIN(one->fewest, count);
}

static void add_latency(gpointer subject, gpointer times, gpointer gathering) {
  BlLatency latency = bl_latency_of(times);
  add_of_many(gathering, BL_COMPARE_LATENCY, subject, (double)bl_mean(latency.total_ns, latency.count),
              latency.count);
  add_of_many(gathering, BL_COMPARE_LATENCY_P99, subject, (double)latency.p99_ns, latency.count);
}

static void gather_requests(Gathering *gathering, BlActorList *actor_list) {
  g_autoptr(BlRoutes) routes = bl_routes_find(gathering->reader, actor_list, BL_SPAN_ALL);
  g_autoptr(GArray) costs = bl_request_costs_find(gathering->reader, routes);
  for (guint i = 0; i < costs->len; i++) {
    const BlRequestCost *cost = &g_array_index(costs, BlRequestCost, i);
    const double values[] = {cost->per_second, (double)cost->p50_ns, (double)cost->p99_ns,
                             cost->cpu_ns,     cost->messages,       cost->bytes};
    for (size_t place = 0; place < G_N_ELEMENTS(values); place++)
      add_of_many(gathering, BL_COMPARE_REQUEST_RATE + place, cost->name, values[place], cost->count);
  }
}

/* The whole is the nodes' peaks. A holder's is what it had at the end. */
static void gather_memory(Gathering *gathering, const BlRoles *roles, const GPtrArray *names) {
  g_autoptr(BlHolders) holders = bl_holders_find(gathering->reader, roles, BL_SPAN_ALL);
  for (uint32_t node = 0; node < holders->nodes->len; node++)
    add(gathering, BL_COMPARE_MEMORY, NULL,
        (double)bl_points_peak(bl_holders_node(holders, node)->of[BL_MEMORY_TOTAL]));
  for (guint i = 0; i < holders->list->len; i++) {
    const BlHolder *holder = holders->list->pdata[i];
    bool is_of_a_process = holder->kind <= BL_HOLDER_BINARIES && holder->process;
    uint32_t role = is_of_a_process ? roles->of_actor[holder->process] : holder->role;
    const char *suffix = holder->kind == BL_HOLDER_TABLE      ? " (table)"
                         : holder->kind == BL_HOLDER_BINARIES ? " (binaries)"
                                                              : NULL;
    g_autofree char *subject = g_strconcat(role ? names->pdata[role] : holder->name, suffix, NULL);
    if (g_str_equal(holder->name, BL_RESIDENT_GAP))
      continue;
    if (!is_of_a_process || bl_role(roles, role)->members == 1)
      add(gathering, BL_COMPARE_MEMORY, subject, (double)holder->bytes);
  }
}

static void gather_processes(Gathering *gathering) {
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(gathering->reader);
  g_autoptr(BlRoles) roles = bl_roles_new(actor_list);
  g_autoptr(GPtrArray) names = name_roles(gathering, roles);
  for (uint32_t id = 1; id < actor_list->limit; id++) {
    const BlFigures *figures = &actor_list->actors[id].figures;
    const char *name = names->pdata[roles->of_actor[id]];
    if (actor_list->actors[id].is_port)
      continue;
    add_to_both(gathering, BL_COMPARE_PROCESSES, name, 1);
    add_to_both(gathering, BL_COMPARE_RUNNING, name, (double)figures->of[BL_FIGURE_RUNNING_NS]);
    add_to_both(gathering, BL_COMPARE_GC, name, (double)figures->of[BL_FIGURE_GC_NS]);
    add_to_both(gathering, BL_COMPARE_MESSAGES, name, (double)figures->of[BL_FIGURE_SENT]);
    add_to_both(gathering, BL_COMPARE_BYTES, name, (double)figures->of[BL_FIGURE_SENT_BYTES]);
  }
  gather_memory(gathering, roles, names);
  if (bl_reader_get_recording(gathering->reader)->contents & BL_HAS_SPANS)
    gather_requests(gathering, actor_list);
  g_autoptr(GHashTable) times =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  g_autoptr(GArray) all = bl_times_new();
  bl_stream_visit(gathering->reader, &bl_calls_stream, BL_SPAN_ALL, see_call,
                  &(Latencies){gathering->reader, roles, names, times, all});
  add_latency(NULL, all, gathering);
  g_hash_table_foreach(times, add_latency, gathering);
}

static void gather_functions(Gathering *gathering, BlProfileOptions options, bool has_stacks) {
  BlSide *side = &gathering->comparison->sides[gathering->side];
  side->weights = bl_stack_weights_new(gathering->reader, &(BlProfileQuery){BL_SPAN_ALL, .options = options});
  side->flame =
      has_stacks ? bl_flame_tree_new(side->weights, (BlFlameShape){.merges_namesakes = true}) : NULL;
  g_autoptr(BlCallGraph) graph = bl_call_graph_new(side->weights);
  const BlProfile *profile = graph->profile;
  for (guint i = 0; i < graph->functions->len; i++) {
    const BlCallFigures *figures = bl_call_figures_at(graph->functions, i);
    const char *name = graph->code->functions[figures->function].name;
    add_to_both(gathering, BL_COMPARE_FUNCTION, name,
                bl_profile_value(profile, bl_known_weight(profile, &figures->weights, BL_MEASURE_OWN)));
    add(gathering, BL_COMPARE_FUNCTION_TOTAL, name,
        bl_profile_value(profile, bl_known_weight(profile, &figures->weights, BL_MEASURE_TOTAL)));
    add_to_both(gathering, BL_COMPARE_CALLS, name,
                (double)bl_known_weight(profile, &figures->weights, BL_MEASURE_CALLS));
  }
}

/* Hosts change from run to run, and so may everything about a lone node's name. */
static bool have_the_same_nodes(const BlRecording *before, const BlRecording *after) {
  for (guint i = 0; i < before->nodes->len; i++) {
    const char *name = bl_recording_node(before, i)->name;
    g_autofree char *short_name = g_strndup(name, strcspn(name, "@"));
    if (bl_recording_find_node(after, short_name) >= after->nodes->len)
      return false;
  }
  return before->nodes->len > 1 && before->nodes->len == after->nodes->len;
}

static const BlProfile *find_profile(const BlRecording *recording, const char *name, uint32_t *index) {
  for (*index = 0; *index < recording->profiles->len; ++*index)
    if (!name || g_ascii_strcasecmp(name, bl_recording_profile(recording, *index)->name) == 0)
      break;
  return bl_recording_profile(recording, *index);
}

static int compare_differences(gconstpointer first, gconstpointer second) {
  const BlDifference *a = first;
  const BlDifference *b = second;
  if (a->measure != b->measure || !a->subject || !b->subject)
    return a->measure != b->measure ? BL_COMPARE(a->measure, b->measure)
                                    : BL_COMPARE(!b->subject, !a->subject);
  return fabs(bl_difference_change(a)) != fabs(bl_difference_change(b))
             ? BL_COMPARE(fabs(bl_difference_change(b)), fabs(bl_difference_change(a)))
             : strcmp(a->subject, b->subject);
}

/* What only one side recorded is no change, so it gets a note in place of rows. */
static void drop_the_empty(BlComparison *comparison) {
  bool has[BL_N_COMPARED][BL_SIDES] = {0};
  GArray *all = comparison->differences;
  for (guint i = 0; i < all->len; i++)
    for (int side = 0; side < BL_SIDES; side++)
      has[g_array_index(all, BlDifference, i).measure][side] |=
          g_array_index(all, BlDifference, i).value[side] >= 0;
  guint kept = 0;
  for (guint i = 0; i < all->len; i++) {
    BlDifference one = g_array_index(all, BlDifference, i);
    if (!has[one.measure][BL_BEFORE] || !has[one.measure][BL_AFTER])
      continue;
    if (!one.subject || one.value[BL_BEFORE] > 0 || one.value[BL_AFTER] > 0)
      g_array_index(all, BlDifference, kept++) = one;
    else
      g_array_append_val(comparison->zeros, one);
  }
  g_array_set_size(all, kept);
  for (int side = 0; side < BL_SIDES; side++) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (int measure = 0; measure < BL_N_COMPARED; measure++)
      if (has[measure][side] && !has[measure][!side])
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", bl_compared[measure].name);
    if (names->len)
      g_ptr_array_add(comparison->notes, g_strdup_printf("Not compared, since only %s has it: %s.",
                                                         bl_comparison_title(comparison, side), names->str));
  }
}

static bool gather(BlComparison *comparison, const char *profile, BlProfileOptions options,
                   GCancellable *cancellable, GError **error) {
  const BlRecording *recordings[BL_SIDES];
  const BlProfile *profiles[BL_SIDES];
  uint32_t indexes[BL_SIDES];
  for (int side = 0; side < BL_SIDES; side++) {
    recordings[side] = bl_workspace_get_recording(comparison->sides[side].workspace);
    profiles[side] = find_profile(recordings[side], profile, &indexes[side]);
    if (profile && !profiles[side])
      return bl_fail(error, BL_ERROR_INPUT, "%s has no profile of that name.",
                     bl_comparison_title(comparison, side));
  }
  bool are_alike =
      profiles[BL_BEFORE] && profiles[BL_AFTER] && profiles[BL_BEFORE]->unit == profiles[BL_AFTER]->unit;
  if (!are_alike && (profiles[BL_BEFORE] || profiles[BL_AFTER]))
    g_ptr_array_add(comparison->notes,
                    g_strdup("Functions are not compared: that takes both to be measured, in one unit."));
  Gathering gathering = {comparison,
                         .names_nodes = have_the_same_nodes(recordings[BL_BEFORE], recordings[BL_AFTER])};
  for (int measure = 0; measure < BL_N_COMPARED; measure++)
    gathering.places[measure] = g_hash_table_new(NULL, NULL);
  bool is_read = true;
  for (; is_read && gathering.side < BL_SIDES; gathering.side++) {
    g_autoptr(BlReader) reader =
        bl_workspace_borrow(comparison->sides[gathering.side].workspace, cancellable);
    gathering.reader = reader;
    add(&gathering, BL_COMPARE_DURATION, NULL, (double)recordings[gathering.side]->duration_ns);
    add(&gathering, BL_COMPARE_PARALLELISM, NULL,
        bl_concurrency_measure(reader, BL_SPAN_ALL).mean[BL_LOAD_RUNNING]);
    gather_processes(&gathering);
    options.index = indexes[gathering.side];
    if (are_alike)
      gather_functions(&gathering, options,
                       profiles[BL_BEFORE]->shape != BL_SHAPE_GRAPH &&
                           profiles[BL_AFTER]->shape != BL_SHAPE_GRAPH);
    is_read = bl_reader_check(reader, error);
  }
  for (int measure = 0; measure < BL_N_COMPARED; measure++)
    g_hash_table_unref(gathering.places[measure]);
  return is_read;
}

BlComparison *bl_comparison_new(BlWorkspace *before, BlWorkspace *after, const char *profile,
                                BlProfileOptions options, GCancellable *cancellable, GError **error) {
  g_autoptr(BlComparison) comparison = g_atomic_rc_box_new(BlComparison);
  *comparison =
      (BlComparison){{{.workspace = bl_workspace_ref(before)}, {.workspace = bl_workspace_ref(after)}},
                     g_array_new(FALSE, FALSE, sizeof(BlDifference)),
                     g_array_new(FALSE, FALSE, sizeof(BlDifference)),
                     g_ptr_array_new_with_free_func(g_free),
                     .texts = g_string_chunk_new(4096)};
  if (!gather(comparison, profile, options, cancellable, error))
    return NULL;
  drop_the_empty(comparison);
  g_array_sort(comparison->differences, compare_differences);
  bl_comparison_judge(comparison);
  return g_steal_pointer(&comparison);
}

static void clear_comparison(gpointer data) {
  BlComparison *comparison = data;
  for (int side = 0; side < BL_SIDES; side++) {
    g_clear_pointer(&comparison->sides[side].flame, bl_flame_tree_unref);
    g_clear_pointer(&comparison->sides[side].weights, bl_stack_weights_free);
    bl_workspace_unref(comparison->sides[side].workspace);
  }
  g_array_unref(comparison->differences);
  g_array_unref(comparison->zeros);
  g_ptr_array_unref(comparison->notes);
  g_string_chunk_free(comparison->texts);
  g_free(comparison->verdict);
}

BlComparison *bl_comparison_ref(BlComparison *comparison) {
  return g_atomic_rc_box_acquire(comparison);
}

void bl_comparison_unref(BlComparison *comparison) {
  g_atomic_rc_box_release_full(comparison, clear_comparison);
}

const char *bl_comparison_unit(const BlComparison *comparison, BlCompared measure) {
  return bl_compared[measure].unit ? bl_compared[measure].unit
                                   : bl_unit_names[comparison->sides[BL_AFTER].weights->profile->unit];
}

BlText bl_comparison_format(const BlComparison *comparison, BlCompared measure, double value) {
  int64_t whole = (int64_t)MIN(value, (double)BL_TIME_MAX);
  if (g_str_equal(bl_comparison_unit(comparison, measure), "ns"))
    return bl_format_duration(whole);
  if (g_str_equal(bl_comparison_unit(comparison, measure), "bytes"))
    return bl_format_bytes(whole);
  return measure == BL_COMPARE_PARALLELISM || bl_compared_is_of_requests(measure) ? bl_format_mean(value)
                                                                                  : bl_format_amount(value);
}

double bl_difference_ratio(const BlDifference *difference) {
  double before = difference->value[BL_BEFORE];
  double after = difference->value[BL_AFTER];
  return before < 0 || after < 0 ? NAN
         : after == before       ? 0
         : before == 0           ? INFINITY
                                 : (after - before) / before;
}

BlText bl_difference_format(const BlDifference *difference) {
  double ratio = bl_difference_ratio(difference);
  BlText text = {"same"};
  if (!isfinite(ratio))
    g_strlcpy(text.text, difference->value[BL_AFTER] < 0 ? "gone" : "new", sizeof text.text);
  else if (ratio >= 9)
    g_snprintf(text.text, sizeof text.text, "×%.30s", bl_format_mean(ratio + 1).text);
  else if (ratio > -1 && ratio <= -0.99)
    g_snprintf(text.text, sizeof text.text, "÷%.30s", bl_format_mean(1 / (ratio + 1)).text);
  else if (ratio != 0 && fabs(ratio) < 0.001)
    g_strlcpy(text.text, BL_WITHIN_NOISE, sizeof text.text);
  else if (ratio != 0)
    g_snprintf(text.text, sizeof text.text, "%s%.30s", ratio > 0 ? "+" : "−",
               bl_format_share((int64_t)ceil(fabs(ratio) * 1e9), BL_SECOND_NS).text);
  return text;
}
