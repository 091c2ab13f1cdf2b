/* Where the work comes from: processes that send it by the clock, and clients that wait for each answer. */
#include "core/features/what-if/steps.h"

#include "core/model/names.h"

enum { FEWEST_TURNS = 5 };

typedef struct {
  int64_t delays, delayed_ns, sends, receives;
  /* How much each wait, and each time from one arrival to the next, differed from the one before it. */
  int64_t unsteady_delays_ns, unsteady_periods_ns;
} Pace;

static Pace measure_pace(const GArray *steps) {
  Pace pace = {0};
  int64_t receives = 0, last_delay_ns = 0, last_period_ns = 0, last_end_ns = 0;
  bool has_slept = false;
  for (uint32_t i = 1; i < steps->len; i++) {
    const BlStep *step = bl_step(steps, i);
    pace.sends += step->kind == BL_STEP_SEND && pace.delays > 0;
    has_slept = step->flags & BL_STEP_IS_SLEEP || (has_slept && (step->kind != BL_STEP_WAIT || !step->peer));
    receives += step->kind == BL_STEP_RECEIVE ||
                (step->kind == BL_STEP_AWAIT && (!has_slept || step->role == BL_ROLE_REPLY));
    if (step->kind != BL_STEP_DELAY)
      continue;
    if (++pace.delays > 2) {
      pace.unsteady_delays_ns += ABS(step->delay_ns - last_delay_ns);
      pace.unsteady_periods_ns += ABS(step->time_ns - last_end_ns - last_period_ns);
    }
    pace.delayed_ns += last_delay_ns = step->delay_ns;
    pace.receives = receives;
    last_period_ns = step->time_ns - last_end_ns;
    last_end_ns = step->time_ns;
  }
  return pace;
}

/* Either it does little but wait and hand work on, or its waits shrink as its answers take longer. A timer
 * fires on a whole millisecond, so only a larger change shows that. */
void bl_draft_find_pace(BlDraft *draft) {
  Pace pace = measure_pace(draft->steps);
  bool hands_on = pace.sends >= pace.delays / 2 && pace.receives <= pace.delays / 10 &&
                  draft->part->work_ns < pace.delayed_ns / 4;
  bool keeps_time = pace.unsteady_periods_ns < pace.unsteady_delays_ns / 2 &&
                    pace.unsteady_delays_ns / MAX(pace.delays, 1) > BL_MILLISECOND_NS;
  if (draft->part->is_server || pace.delays < FEWEST_TURNS || (!hands_on && !keeps_time))
    return;
  for (uint32_t i = 1; i < draft->steps->len; i++)
    if (bl_step(draft->steps, i)->kind == BL_STEP_DELAY)
      bl_step(draft->steps, i)->kind = BL_STEP_CLOCK;
}

static const BlGrant *grant_of(const BlScript *script, uint32_t step) {
  uint32_t grant = bl_step(script->steps, step)->grant;
  return grant ? &g_array_index(script->grants, BlGrant, grant - 1) : NULL;
}

/* A client can be cut where it is owed no answer, holds nothing of a pool, and is in no request. */
static void find_cuts(BlScript *script, BlPart *part) {
  int64_t held = 0;
  bool is_owed_nothing = false;
  for (uint32_t i = part->first + 1; i < part->end; i++) {
    BlStep *step = bl_step(script->steps, i);
    const BlGrant *grant = step->kind == BL_STEP_SEND && step->link ? grant_of(script, step->link) : NULL;
    bool is_release = grant && grant->release == step->link;
    is_owed_nothing |= step->kind == BL_STEP_DELAY && step->flags & BL_STEP_IS_OUTSIDE;
    if (is_owed_nothing && held <= 0 && !bl_step_is_receive(step) && !(step->flags & BL_STEP_IS_EXIT)) {
      step->flags |= BL_STEP_MAY_CUT;
      part->cuts++;
      is_owed_nothing = false;
    }
    held += (step->kind == BL_STEP_BEGIN || (grant && grant->request == step->link)) -
            (held > 0 && (step->kind == BL_STEP_END || is_release));
    is_owed_nothing =
        step->kind == BL_STEP_AWAIT || (is_owed_nothing && (step->kind != BL_STEP_SEND || is_release));
  }
}

static bool is_clocked_load(const BlStep *step) {
  return step->kind == BL_STEP_CLOCK ||
         (step->kind == BL_STEP_JOB && step->flags & BL_STEP_IS_BY_CLOCK && step->flags & BL_STEP_IS_OUTSIDE);
}

void bl_script_find_clients(BlScript *script) {
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++) {
    BlPart *part = &script->parts[id];
    if (!part->end || bl_id_set_has(script->roles->actor_list->of_the_vm, id))
      continue;
    uint32_t clocked = 0;
    for (uint32_t i = part->first; i < part->end; i++)
      clocked += is_clocked_load(bl_step(script->steps, i));
    script->has_clocked_load |= clocked >= FEWEST_TURNS;
    if (part->is_server || clocked)
      continue;
    find_cuts(script, part);
    int64_t life_ns =
        bl_step(script->steps, part->end - 1)->time_ns - bl_step(script->steps, part->first)->time_ns;
    part->is_client = part->cuts >= FEWEST_TURNS && part->jobs <= MAX(part->cuts / 10, 2) &&
                      life_ns >= (script->end_ns - script->span.from_ns) / 4;
  }
  for (guint i = 0; i < script->pools->len; i++)
    script->parts[g_array_index(script->pools, BlPool, i).manager].is_client = false;
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++)
    script->has_clients |= script->parts[id].is_client;
}

typedef struct {
  gint64 key; /* the server's role, and the label */
  int64_t total_ns;
  GArray *calls; /* BlScriptRequest */
} Calls;

static void free_calls(gpointer calls) {
  g_array_unref(((Calls *)calls)->calls);
  g_free(calls);
}

static Calls *find_calls(GHashTable *all, gint64 key) {
  Calls *calls = g_hash_table_lookup(all, &key);
  if (!calls) {
    calls = g_memdup2(&(Calls){key, 0, g_array_new(FALSE, FALSE, sizeof(BlScriptRequest))}, sizeof *calls);
    g_hash_table_add(all, calls);
  }
  return calls;
}

void bl_script_choose_calls(BlScript *script, BlReader *reader) {
  g_autoptr(GHashTable) all = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_calls, NULL);
  const Calls *most = NULL;
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++) {
    const BlPart *part = &script->parts[id];
    for (uint32_t i = part->first; i < part->end && !bl_id_set_has(script->roles->actor_list->of_the_vm, id);
         i++) {
      const BlStep *reply = bl_step(script->steps, i);
      const BlStep *job = bl_step(script->steps, reply->kind == BL_STEP_SEND ? reply->request : 0);
      if (!job->link || !bl_role_is_request(job->role))
        continue;
      Calls *calls = find_calls(all, (gint64)script->roles->of_actor[id] << 32 | job->label);
      g_array_append_vals(calls->calls, &(BlScriptRequest){job->link, i}, 1);
      calls->total_ns =
          MIN(calls->total_ns + reply->time_ns - bl_step(script->steps, job->link)->time_ns, BL_TIME_MAX);
      most = calls->calls->len >= FEWEST_TURNS && (!most || calls->total_ns > most->total_ns) ? calls : most;
    }
  }
  if (!most)
    return;
  g_array_append_vals(script->requests, most->calls->data, most->calls->len);
  g_autofree char *server = bl_dup_readable(bl_role(script->roles, (uint32_t)(most->key >> 32))->title);
  script->route = g_strdup_printf("%s: %s", server, bl_reader_spell_label(reader, (uint32_t)most->key));
}
