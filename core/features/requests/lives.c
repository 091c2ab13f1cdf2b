#include "core/features/requests/lives.h"

#include "core/store/catalog/code.h"

/* A process that only looks at its mailbox is done sooner than this. */
enum { LONGEST_LOOK_NS = 200000 };

struct BlLives {
  const BlActorList *actor_list;
  BlRuns *runs;
  BlIdSet *loops; /* the functions in which behaviours wait for their next request */
  GHashTable *of_process;
  BlSpan window;
};

static void free_life(gpointer life) {
  g_array_unref(((BlLife *)life)->stretches);
  g_array_unref(((BlLife *)life)->messages);
  g_free(life);
}

BlLives *bl_lives_new(BlReader *reader, const BlActorList *actor_list) {
  BlLives *lives = g_new(BlLives, 1);
  *lives = (BlLives){actor_list, bl_runs_new(reader, actor_list), bl_code_find_loops(reader),
                     .of_process = g_hash_table_new_full(NULL, NULL, NULL, free_life)};
  return lives;
}

void bl_lives_free(BlLives *lives) {
  bl_runs_free(lives->runs);
  bl_id_set_unref(lives->loops);
  g_hash_table_unref(lives->of_process);
  g_free(lives);
}

void bl_lives_set_window(BlLives *lives, BlSpan window) {
  lives->window = window;
  g_hash_table_remove_all(lives->of_process);
}

static void add(BlLife *life, BlStretch stretch) {
  if (bl_span_length(stretch.span) > 0)
    g_array_append_val(life->stretches, stretch);
}

static BlStretch describe_wait(const BlLives *lives, const BlRun *run) {
  const BlActor *waker = &lives->actor_list->actors[run->waking.peer];
  BlStretch wait = {run->wait, BL_PART_OTHER, true, run->waking.role == BL_ROLE_REPLY,
                    .function = run->function};
  bool has_asked_afar =
      run->last_send.time_ns != BL_UNKNOWN && !run->last_send.peer && bl_role_is_request(run->last_send.role);
  if (run->wake == BL_WAKE_TIMER) {
    wait.part = BL_PART_TIMER;
  } else if (run->cause.cause == BL_CAUSE_PORT || (waker->id && waker->is_port)) {
    wait.part = BL_PART_PORT;
  } else if (run->waking.role == BL_ROLE_TRANSFER && waker->id) {
    /* DBConnection answers by giving a table away, which has no send. */
    wait.is_answered = run->last_send.time_ns != BL_UNKNOWN && bl_role_is_request(run->last_send.role);
    wait.waker = waker->id;
    wait.label = run->waking.label;
    wait.woken_ns = run->wait.to_ns;
    wait.ran_ns = run->running.from_ns;
  } else if (run->wake == BL_WAKE_MESSAGE || run->wake == BL_WAKE_EXIT) {
    wait.waker = waker->id;
    wait.label = run->waking.label;
    wait.woken_ns = MIN(run->wake == BL_WAKE_EXIT ? waker->end_ns : run->waking.sent_ns, run->wait.to_ns);
    wait.ran_ns = run->wake == BL_WAKE_MESSAGE && !run->waking.is_receive ? run->running.from_ns : 0;
  } else if (run->wake == BL_WAKE_BUFFER || (run->wake == BL_WAKE_OUTSIDE && has_asked_afar)) {
    wait.part = BL_PART_NETWORK;
  }
  return wait;
}

static bool has_only_looked(const BlRun *run) {
  for (guint i = 0; i < run->messages->len; i++)
    if (!bl_run_message(run, i)->is_receive)
      return false;
  return bl_span_length(run->running) < LONGEST_LOOK_NS;
}

/* `first` is the place of the first of the waits in one function between which the process has only looked.
 */
static void add_wait(const BlLives *lives, BlLife *life, const BlRun *run, guint *first) {
  BlStretch wait = describe_wait(lives, run);
  const BlStretch *earlier =
      *first < life->stretches->len ? &g_array_index(life->stretches, BlStretch, *first) : NULL;
  bool was_awaited =
      wait.part != BL_PART_OTHER || wait.is_answered || (wait.waker && wait.waker == run->last_send.peer);
  if (!earlier || earlier->function != wait.function || bl_id_set_has(lives->loops, wait.function)) {
    *first = life->stretches->len;
  } else if (was_awaited) {
    wait.span.from_ns = earlier->span.from_ns;
    g_array_set_size(life->stretches, *first);
  }
  add(life, wait);
  if (was_awaited && !(run->is_sleep && run->cause.cause != BL_CAUSE_TIMER))
    *first = G_MAXUINT;
}

static BlLife *read_life(const BlLives *lives, const BlActor *process) {
  BlLife *life = g_new(BlLife, 1);
  *life =
      (BlLife){g_array_new(FALSE, FALSE, sizeof(BlStretch)), g_array_new(FALSE, FALSE, sizeof(BlRunMessage))};
  if (!process->id || bl_figures_busy_ns(&process->figures) == BL_UNKNOWN)
    return life;
  guint first = G_MAXUINT;
  bl_runs_open(lives->runs, process, lives->window);
  for (const BlRun *run; (run = bl_runs_next(lives->runs));) {
    if (bl_span_length(run->wait) > 0)
      add_wait(lives, life, run, &first);
    add(life, (BlStretch){run->queue, .part = BL_PART_RUNNABLE});
    int64_t from_ns = run->running.from_ns;
    for (guint i = 0; i < run->collections->len; i++) {
      BlSpan collection = g_array_index(run->collections, BlSpan, i);
      add(life, (BlStretch){{from_ns, collection.from_ns}, .part = BL_PART_RUNNING});
      add(life, (BlStretch){collection, .part = BL_PART_GC});
      from_ns = collection.to_ns;
    }
    add(life, (BlStretch){{from_ns, run->running.to_ns}, .part = BL_PART_RUNNING});
    g_array_append_vals(life->messages, run->messages->data, run->messages->len);
    first = has_only_looked(run) ? first : G_MAXUINT;
  }
  return life;
}

const BlLife *bl_lives_get(BlLives *lives, uint32_t process) {
  BlLife *life = g_hash_table_lookup(lives->of_process, GUINT_TO_POINTER(process));
  if (!life)
    g_hash_table_insert(lives->of_process, GUINT_TO_POINTER(process),
                        life = read_life(lives, &lives->actor_list->actors[process]));
  return life;
}

const BlStretch *bl_life_find_stretch(const BlLife *life, int64_t time_ns) {
  guint count = bl_rows_count_before(life->stretches, time_ns);
  return count > 0 ? &g_array_index(life->stretches, BlStretch, count - 1) : NULL;
}

guint bl_life_count_messages(const BlLife *life, int64_t time_ns) {
  return bl_rows_count_before(life->messages, time_ns);
}
