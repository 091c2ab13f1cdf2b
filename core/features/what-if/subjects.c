/* Finds the processes and the functions that changes name. */
#include "core/features/what-if/changes.h"

#include "core/analysis/search.h"
#include "core/base/error.h"
#include "core/features/code/libraries.h"
#include "core/features/code/stack-weights.h"

/* A process with less sampled time is taken to be like the rest of its role. */
#define LEAST_SAMPLED_NS (100 * BL_MILLISECOND_NS)

enum { MOST_HOT_FUNCTIONS = 4 };

/* False if nothing says where the CPU time went. */
static bool choose_profile(const BlRecording *recording, BlSpan range, BlProfileQuery *query) {
  const BlProfile *profile = bl_recording_find_profile(recording, BL_CPU_PROFILE);
  profile = profile ? profile : bl_recording_profile(recording, 0);
  if (!profile || profile->unit != BL_UNIT_NS ||
      (profile->shape != BL_SHAPE_TRACE && !g_str_equal(profile->name, BL_CPU_PROFILE)))
    return false;
  *query =
      (BlProfileQuery){range, .options = {(uint32_t)(profile - bl_recording_profile(recording, 0)), true}};
  return true;
}

typedef struct {
  double within_ns, all_ns;
} Weight;

typedef struct {
  const BlRoles *roles;
  const BlCode *code;
  const bool *is_within; /* by stack */
  Weight *of_process, *of_role;
} Weighing;

static bool is_tracing(const BlCode *code, uint32_t stack) {
  return !stack || g_str_equal(bl_code_function_of(code, stack)->name, BL_TRACING_FRAME);
}

static void weigh(uint32_t process, uint32_t stack, const BlWeights *weights, gpointer data) {
  const Weighing *weighing = data;
  if (process >= weighing->roles->actor_list->limit || is_tracing(weighing->code, stack))
    return;
  Weight *sums[] = {&weighing->of_process[process], &weighing->of_role[weighing->roles->of_actor[process]]};
  for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
    sums[i]->all_ns += (double)weights->of[BL_MEASURE_OWN];
    sums[i]->within_ns += weighing->is_within[stack] ? (double)weights->of[BL_MEASURE_OWN] : 0;
  }
}

/* Each process gains by the share of its CPU time that it spent in the function, or below it. */
static bool speed_up_function(const BlIf *change, const BlRoles *roles, BlReader *reader, BlSpan range,
                              float *scale) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  uint32_t function = bl_code_find_function(code, change->who);
  BlProfileQuery query;
  if (!function || !choose_profile(bl_reader_get_recording(reader), range, &query))
    return false;
  g_autofree bool *is_within = g_new0(bool, code->node_limit);
  for (uint32_t id = 1; id < code->node_limit; id++)
    is_within[id] = code->nodes[id].function == function || is_within[code->nodes[id].parent];
  g_autofree Weight *of_process = g_new0(Weight, roles->actor_list->limit);
  g_autofree Weight *of_role = g_new0(Weight, roles->all->len);
  bl_stack_weights_visit(reader, &query, weigh, &(Weighing){roles, code, is_within, of_process, of_role});
  for (uint32_t id = 1; id < roles->actor_list->limit; id++) {
    Weight weight = of_process[id].all_ns >= LEAST_SAMPLED_NS ? of_process[id] : of_role[roles->of_actor[id]];
    scale[id] *= (float)(1 - weight.within_ns / MAX(weight.all_ns, 1) * (1 - 1 / change->amount));
  }
  return true;
}

static BlIdSet *find_processes(const BlScript *script, const char *who) {
  BlIdSet *found = bl_search_exact(script->roles->actor_list, "", (const char *[]){who, NULL}, NULL);
  for (uint32_t id = 0; (id = bl_id_set_next(found, id));)
    bl_id_set_put(found, id, script->parts[id].end > 0);
  return found;
}

static bool share(const BlIf *change, const BlScript *script, BlIdSet *members, BlConditions *conditions,
                  GError **error) {
  uint32_t id = 0;
  while ((id = bl_id_set_next(members, id)) && !bl_replay_can_share(script, id))
    continue;
  if (!id)
    return bl_fail(
        error, BL_ERROR_INPUT,
        "“%s” is in no pool and takes no stream of messages, so more of it would have no work to share.",
        change->who);
  conditions->sharings[conditions->n_sharings++] =
      (BlSharing){bl_id_set_ref(members), (uint32_t)change->amount};
  return true;
}

static bool resolve_subject(const BlIf *change, const BlScript *script, BlReader *reader, BlSpan range,
                            BlConditions *conditions, GError **error) {
  g_autoptr(BlIdSet) members = find_processes(script, change->who);
  bool is_faster = change->kind == BL_IF_FASTER;
  if (bl_id_set_count(members) == 0)
    return (is_faster && speed_up_function(change, script->roles, reader, range, conditions->scale)) ||
           bl_fail(error, BL_ERROR_INPUT, "No process%s “%s” ran in what was replayed of %s.",
                   is_faster ? " or function" : "", change->who, bl_reader_get_recording(reader)->title);
  for (uint32_t id = 0; is_faster && (id = bl_id_set_next(members, id));)
    conditions->scale[id] /= (float)change->amount;
  return is_faster || share(change, script, members, conditions, error);
}

bool bl_what_if_resolve(const BlWhatIf *what_if, const BlScript *script, BlReader *reader, BlSpan range,
                        BlConditions *conditions, GError **error) {
  *conditions = (BlConditions){.load = 1, .scale = g_new(float, bl_script_count_actors(script))};
  for (uint32_t id = 0; id < bl_script_count_actors(script); id++)
    conditions->scale[id] = 1;
  for (const BlIf *change = what_if->of; change < what_if->of + what_if->count; change++) {
    if (change->who && !resolve_subject(change, script, reader, range, conditions, error))
      return false;
    conditions->schedulers =
        change->kind == BL_IF_SCHEDULERS ? (uint32_t)change->amount : conditions->schedulers;
    conditions->load = change->kind == BL_IF_LOAD ? change->amount : conditions->load;
  }
  return conditions->load == 1 || script->has_clients || script->has_clocked_load ||
         bl_fail(error, BL_ERROR_INPUT,
                 "%s has no load to change: nothing arrives by the clock, and no client keeps asking.",
                 bl_reader_get_recording(reader)->title);
}

void bl_conditions_clear(BlConditions *conditions) {
  g_clear_pointer(&conditions->scale, g_free);
  while (conditions->n_sharings > 0)
    bl_id_set_unref(conditions->sharings[--conditions->n_sharings].members);
}

GPtrArray *bl_what_if_dup_hot_functions(BlReader *reader, BlSpan range) {
  GPtrArray *names = g_ptr_array_new();
  BlProfileQuery query;
  if (!choose_profile(bl_reader_get_recording(reader), range, &query))
    return names;
  g_autoptr(BlStackWeights) weights = bl_stack_weights_new(reader, &query);
  const BlCode *code = weights->code;
  g_autofree int64_t *of_function = g_new0(int64_t, code->function_limit);
  for (uint32_t stack = 1; stack < code->node_limit; stack++) {
    int64_t own = weights->of_stack[stack].of[BL_MEASURE_OWN];
    uint32_t function =
        own && !is_tracing(code, stack) ? bl_hot_spot_own_function(code, bl_hot_spot_of(code, stack)) : 0;
    of_function[function] = bl_add_weights(of_function[function], own);
  }
  while (names->len < MOST_HOT_FUNCTIONS) {
    uint32_t hottest = 0;
    of_function[0] = MAX(weights->of_stack[0].of[BL_MEASURE_TOTAL], bl_span_length(range)) / BL_HOT_ONE_IN;
    for (uint32_t id = 1; id < code->function_limit; id++)
      if (of_function[id] > of_function[hottest] && code->functions[id].arity != BL_UNKNOWN)
        hottest = id;
    if (!hottest)
      break;
    g_ptr_array_add(names, (gpointer)g_intern_string(code->functions[hottest].name));
    of_function[hottest] = 0;
  }
  return names;
}
