#include "core/features/processes/critical-path.h"

#include "core/base/units.h"
#include "core/features/budget/bursts.h"
#include "core/features/processes/path-start.h"
#include "core/features/processes/runs.h"

const char *const bl_path_part_names[BL_N_PARTS] = {"running", "runnable", "gc",     "network", "timer",
                                                    "other",   "port",     "queued", "served"};
const char *const bl_path_part_titles[BL_N_PARTS] = {"Running",     "Runnable", "GC",     "Network", "Timer",
                                                     "Other waits", "Port",     "Queued", "Served"};

/* Runs can only be read forwards, so those of a window of time are kept while the walk is in it. */
enum { RECORDS_IN_A_WINDOW = 1000000, MOST_HOPS_IN_NO_TIME = 1000 };

/* A stretch of a process's life, which ends where the next begins. */
typedef struct {
  int64_t from_ns;
  int64_t to_ns;
  int64_t woken_ns; /* when the waker did it */
  uint32_t waker;   /* 0 to stay with this process */
  BlPathPart part;
} Stretch;

typedef struct {
  BlReader *reader;
  BlPath *path;
  BlRuns *runs;
  GHashTable *lives; /* process → GArray of Stretch, for the window */
  BlSpan window;
  uint32_t *share_of; /* by process: one more than its place among the shares */
  uint32_t process;
  int64_t time_ns;
  GPtrArray *bursts; /* of each node, or NULL */
  int64_t burst_start_ns;
} Walk;

static void add_stretch(GArray *life, BlSpan span, BlPathPart part) {
  Stretch stretch = {span.from_ns, span.to_ns, .part = part};
  if (bl_span_length(span) > 0)
    g_array_append_val(life, stretch);
}

static void add_wait(GArray *life, const BlRun *run, const BlActorList *actor_list, const BlActor *process) {
  const BlActor *waker = &actor_list->actors[run->waking.peer];
  Stretch stretch = {run->wait.from_ns, run->wait.to_ns, .part = BL_PART_OTHER};
  bool has_asked_afar =
      run->last_send.time_ns != BL_UNKNOWN && !run->last_send.peer && bl_role_is_request(run->last_send.role);
  if (run->wake == BL_WAKE_MESSAGE || run->wake == BL_WAKE_EXIT) {
    stretch.waker = waker->id;
    stretch.woken_ns = run->wake == BL_WAKE_EXIT ? waker->end_ns : run->waking.sent_ns;
    stretch.part = waker->node == process->node ? BL_PART_RUNNABLE : BL_PART_NETWORK;
  } else if (run->wake == BL_WAKE_TIMER) {
    stretch.part = BL_PART_TIMER;
  } else if (run->wake == BL_WAKE_BUFFER || (run->wake == BL_WAKE_OUTSIDE && has_asked_afar)) {
    stretch.part = BL_PART_NETWORK;
  }
  if (bl_span_length(run->wait) > 0)
    g_array_append_val(life, stretch);
}

static GArray *read_life(Walk *walk) {
  const BlActor *process = &walk->path->actor_list->actors[walk->process];
  GArray *life = g_array_new(FALSE, FALSE, sizeof(Stretch));
  bool has_states = bl_figures_busy_ns(&process->figures) != BL_UNKNOWN;
  bl_runs_open(walk->runs, process, walk->window);
  for (const BlRun *run; has_states && (run = bl_runs_next(walk->runs));) {
    add_wait(life, run, walk->path->actor_list, process);
    add_stretch(life, run->queue, BL_PART_RUNNABLE);
    int64_t from_ns = run->running.from_ns;
    for (guint i = 0; i < run->collections->len; i++) {
      BlSpan collection = g_array_index(run->collections, BlSpan, i);
      add_stretch(life, (BlSpan){from_ns, collection.from_ns}, BL_PART_RUNNING);
      add_stretch(life, collection, BL_PART_GC);
      from_ns = collection.to_ns;
    }
    add_stretch(life, (BlSpan){from_ns, run->running.to_ns}, BL_PART_RUNNING);
  }
  return life;
}

/* The last that starts before the walk's time, or NULL. */
static const Stretch *find_stretch(Walk *walk) {
  GArray *life = g_hash_table_lookup(walk->lives, GUINT_TO_POINTER(walk->process));
  if (!life)
    g_hash_table_insert(walk->lives, GUINT_TO_POINTER(walk->process), life = read_life(walk));
  guint low = bl_rows_count_before(life, walk->time_ns);
  return low > 0 ? &g_array_index(life, Stretch, low - 1) : NULL;
}

static void go_back(Walk *walk, int64_t to_ns, BlPathPart part) {
  BlPath *path = walk->path;
  BlPathPiece piece = {
      {MAX(to_ns, MAX(path->span.from_ns, walk->burst_start_ns)), walk->time_ns}, walk->process, part};
  int64_t length_ns = bl_span_length(piece.span);
  if (length_ns <= 0)
    return;
  walk->time_ns = piece.span.from_ns;
  if (!walk->share_of[walk->process])
    walk->share_of[walk->process] =
        g_array_append_vals(path->shares, &(BlPathShare){.process = walk->process}, 1)->len;
  BlPathShare *share = &g_array_index(path->shares, BlPathShare, walk->share_of[walk->process] - 1);
  share->of[part] += length_ns;
  share->total_ns += length_ns;
  path->whole.of[part] += length_ns;
  path->whole.total_ns += length_ns;
  BlPathPiece *later =
      path->pieces->len ? &g_array_index(path->pieces, BlPathPiece, path->pieces->len - 1) : NULL;
  if (later && later->process == piece.process && later->part == part &&
      later->span.from_ns == piece.span.to_ns)
    later->span.from_ns = piece.span.from_ns;
  else if (path->pieces->len < BL_MOST_PATH_PIECES)
    g_array_append_val(path->pieces, piece);
}

/* False at the birth of a process whose parent is not in the recording. */
static bool take_step(Walk *walk, bool may_hop) {
  const BlActor *process = &walk->path->actor_list->actors[walk->process];
  if (walk->time_ns <= process->start_ns) {
    walk->process = process->parent;
    return process->parent && may_hop;
  }
  const Stretch *stretch = find_stretch(walk);
  if (!stretch || stretch->to_ns < walk->time_ns) {
    go_back(walk, MAX(MAX(stretch ? stretch->to_ns : 0, process->start_ns), walk->window.from_ns),
            BL_PART_OTHER);
  } else if (stretch->waker && may_hop &&
             (walk->time_ns == stretch->to_ns || stretch->woken_ns <= walk->time_ns)) {
    go_back(walk, stretch->woken_ns, stretch->part);
    walk->process = stretch->waker;
  } else {
    go_back(walk, stretch->from_ns, stretch->waker ? BL_PART_OTHER : stretch->part);
  }
  return true;
}

/* False if the process's node was not traced just before the walk's time. */
static bool find_burst(Walk *walk) {
  GArray *bursts = walk->bursts->pdata[walk->path->actor_list->actors[walk->process].node];
  guint count = bl_rows_count_before(bursts, walk->time_ns);
  BlSpan burst = count > 0 ? g_array_index(bursts, BlSpan, count - 1) : (BlSpan){0};
  walk->burst_start_ns = burst.from_ns;
  return burst.to_ns >= walk->time_ns;
}

static void walk_back(Walk *walk) {
  BlPath *path = walk->path;
  const BlRecording *recording = bl_reader_get_recording(walk->reader);
  int64_t window_ns = recording->duration_ns / (recording->records / RECORDS_IN_A_WINDOW + 1) + 1;
  walk->window.from_ns = walk->time_ns;
  for (int hops = 0; walk->time_ns > path->span.from_ns && bl_reader_is_ok(walk->reader);) {
    if (walk->time_ns <= walk->window.from_ns) {
      walk->window = (BlSpan){MAX(walk->time_ns - window_ns, path->span.from_ns), walk->time_ns};
      g_hash_table_remove_all(walk->lives);
    }
    int64_t before_ns = walk->time_ns;
    path->begins_at_a_pause = walk->bursts && !find_burst(walk);
    if (path->begins_at_a_pause || !take_step(walk, hops < MOST_HOPS_IN_NO_TIME))
      break;
    hops = walk->time_ns < before_ns ? 0 : hops + 1;
  }
  path->span.from_ns = walk->time_ns;
}

static int compare_shares(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlPathShare *)b)->total_ns, ((const BlPathShare *)a)->total_ns);
}

BlPath *bl_path_find(BlReader *reader, BlActorList *actor_list, BlPathQuery query) {
  BlPathStart start = bl_path_start_find(reader, actor_list, query);
  BlPath *path = g_atomic_rc_box_new(BlPath);
  *path = (BlPath){bl_actor_list_ref(actor_list),
                   query,
                   start.process ? NULL : start.text,
                   start.process ? start.text : NULL,
                   .span = start.span,
                   .shares = g_array_new(FALSE, FALSE, sizeof(BlPathShare)),
                   .pieces = g_array_new(FALSE, FALSE, sizeof(BlPathPiece))};
  if (path->obstacle)
    return path;
  g_autoptr(BlRuns) runs = bl_runs_new(reader, actor_list);
  g_autoptr(GHashTable) lives = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  g_autofree uint32_t *share_of = g_new0(uint32_t, actor_list->limit);
  g_autoptr(GPtrArray) bursts = bl_bursts_find_all(reader);
  walk_back(
      &(Walk){reader, path, runs, lives, .share_of = share_of, start.process, start.span.to_ns, bursts});
  g_array_sort(path->shares, compare_shares);
  return path;
}

BlPath *bl_path_new(BlActorList *actor_list, char *origin, GArray *pieces) {
  BlPath *path = g_atomic_rc_box_new(BlPath);
  *path = (BlPath){bl_actor_list_ref(actor_list), .origin = origin, .is_of_a_request = true,
                   .shares = g_array_new(FALSE, FALSE, sizeof(BlPathShare)), .pieces = pieces};
  for (guint i = 0; i < pieces->len; i++) {
    const BlPathPiece *piece = &g_array_index(pieces, BlPathPiece, i);
    path->span = i ? bl_span_join(path->span, piece->span) : piece->span;
    path->whole.of[piece->part] += bl_span_length(piece->span);
    path->whole.total_ns += bl_span_length(piece->span);
  }
  return path;
}

static void clear_path(gpointer data) {
  BlPath *path = data;
  bl_actor_list_unref(path->actor_list);
  g_free(path->obstacle);
  g_free(path->origin);
  g_array_unref(path->shares);
  g_array_unref(path->pieces);
}

BlPath *bl_path_ref(BlPath *path) {
  return g_atomic_rc_box_acquire(path);
}

void bl_path_unref(BlPath *path) {
  g_atomic_rc_box_release_full(path, clear_path);
}

static int compare_to_piece(const void *time, const void *element) {
  BlSpan span = ((const BlPathPiece *)element)->span;
  return *(const int64_t *)time >= span.to_ns ? -1 : *(const int64_t *)time < span.from_ns;
}

const BlPathPiece *bl_path_piece_at(const BlPath *path, int64_t time_ns) {
  return path->pieces->len
             ? bsearch(&time_ns, path->pieces->data, path->pieces->len, sizeof(BlPathPiece), compare_to_piece)
             : NULL;
}

char *bl_path_describe(const BlPath *path) {
  if (path->obstacle)
    return g_strdup(path->obstacle);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "The path to %s is %s long, from %s to %s, through %s.", path->origin,
                  bl_format_duration(path->whole.total_ns).text,
                  bl_format_instant(path->span.from_ns, bl_span_length(path->span)).text,
                  bl_format_instant(path->span.to_ns, bl_span_length(path->span)).text,
                  bl_format_plural(path->shares->len, "process", "processes").text);
  if (path->begins_at_a_pause)
    g_string_append(text, " What came before is unknown, since this burst began there.");
  if (path->pieces->len == BL_MOST_PATH_PIECES)
    g_string_append_printf(text, " Only its last %s steps are kept, and the sums are of all.",
                           bl_format_count(BL_MOST_PATH_PIECES).text);
  return g_string_free(text, FALSE);
}
