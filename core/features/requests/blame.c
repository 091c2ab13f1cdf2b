#include "core/features/requests/blame.h"

#include "core/features/code/libraries.h"
#include "core/features/code/stack-weights.h"

enum { MOST_PIECES_READ = 200 };

/* What some processes did at the times that are blamed. */
typedef struct {
  const BlCode *code;
  BlIntervals *intervals;
  int64_t of[BL_N_PARTS];
  GHashTable *of_function; /* a function → its time: where they waited, and then where their samples were */
  uint32_t wait;           /* the first of those, or 0 */
  int64_t held_ns;
  int64_t behind_ns; /* of a process that is known */
  int64_t deferred_ns;
} Doings;

static uint32_t take_heaviest(const Doings *doings) {
  gpointer heaviest = NULL;
  gpointer most = NULL;
  GHashTableIter each;
  g_hash_table_iter_init(&each, doings->of_function);
  for (gpointer function, time; g_hash_table_iter_next(&each, &function, &time);
       g_hash_table_iter_remove(&each)) {
    heaviest = GPOINTER_TO_SIZE(time) > GPOINTER_TO_SIZE(most) ? function : heaviest;
    most = heaviest == function ? time : most;
  }
  return GPOINTER_TO_UINT(heaviest);
}

static void weigh(const Doings *doings, uint32_t function, int64_t time_ns) {
  gpointer key = GUINT_TO_POINTER(function);
  if (function)
    g_hash_table_insert(
        doings->of_function, key,
        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(doings->of_function, key)) + (gsize)time_ns));
}

static void add_doing(Doings *doings, BlPathPart part, uint32_t function, int64_t length_ns) {
  doings->of[part] += length_ns;
  weigh(doings, function, length_ns);
}

/* What a server did while the request stood in its queue; or the holder, for a pool. */
static void read_queue(Doings *doings, BlLives *lives, uint32_t process, BlSpan span) {
  bl_lives_set_window(lives, span);
  const GArray *stretches = bl_lives_get(lives, process)->stretches;
  for (guint i = 0; i < stretches->len; i++) {
    const BlStretch *stretch = &g_array_index(stretches, BlStretch, i);
    add_doing(doings, stretch->is_wait ? BL_PART_OTHER : stretch->part, stretch->function,
              bl_span_length(bl_span_clip(stretch->span, span)));
  }
}

static void read_pieces(Doings *doings, BlReader *reader, const BlRoutes *routes, const GArray *pieces,
                        const BlBlame *blame) {
  g_autoptr(BlLives) lives = bl_lives_new(reader, routes->roles->actor_list);
  int64_t step_ns = blame->charge.of[blame->part] / MOST_PIECES_READ + 1;
  int64_t passed_ns = step_ns;
  for (guint i = 0; i < pieces->len; i++) {
    const BlRequestPiece *piece = &g_array_index(pieces, BlRequestPiece, i);
    int64_t length_ns = bl_span_length(piece->span);
    if (piece->part != blame->part || routes->roles->of_actor[piece->process] != blame->charge.role)
      continue;
    uint32_t process = piece->is_held ? piece->behind : piece->process;
    bl_intervals_add(doings->intervals, process, piece->span);
    doings->held_ns += piece->is_held ? length_ns : 0;
    doings->behind_ns += piece->behind ? length_ns : 0;
    doings->deferred_ns += piece->is_deferred ? length_ns : 0;
    if (piece->part != BL_PART_QUEUED) {
      add_doing(doings, piece->part, piece->function, length_ns);
    } else if ((passed_ns += length_ns) >= step_ns && !piece->is_held) {
      passed_ns %= step_ns;
      read_queue(doings, lives, process, piece->span);
    }
  }
  bl_intervals_settle(doings->intervals);
}

static void see_sample(uint32_t process, uint32_t stack, const BlWeights *weights, gpointer data) {
  const Doings *doings = data;
  if (stack && (!doings->wait || doings->code->nodes[stack].function == doings->wait) &&
      !g_str_equal(bl_code_function_of(doings->code, stack)->name, BL_TRACING_FRAME))
    weigh(doings, bl_hot_spot_own_function(doings->code, bl_hot_spot_of(doings->code, stack)),
          weights->of[BL_MEASURE_OWN]);
}

/* A short wait may have no sample of its own. Then the others in the same function tell who calls that. */
static uint32_t find_function(Doings *doings, BlReader *reader, bool is_wait) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlProfile *profile =
      bl_recording_find_profile(recording, is_wait ? BL_BLOCKED_PROFILE : BL_CPU_PROFILE);
  uint32_t wait = take_heaviest(doings);
  doings->wait = is_wait ? wait : 0;
  uint32_t function = 0;
  for (int attempt = 0; profile && !function && attempt <= (doings->wait != 0) &&
                        bl_id_set_count(doings->intervals->processes) > 0;
       attempt++) {
    BlProfileQuery query = {attempt ? BL_SPAN_ALL : doings->intervals->extent,
                            doings->intervals->processes,
                            {.index = (uint32_t)(profile - bl_recording_profile(recording, 0))},
                            attempt ? NULL : doings->intervals};
    bl_stack_weights_visit(reader, &query, see_sample, doings);
    function = take_heaviest(doings);
  }
  return function ? function : doings->wait;
}

static char *dup_queue_phrase(const Doings *doings, const BlBlame *blame, const char *who,
                              const char *place) {
  const int64_t *of = doings->of;
  int64_t total_ns = blame->charge.of[BL_PART_QUEUED];
  const char *whose = 2 * doings->behind_ns >= total_ns ? "for another request" : "for other work";
  if (2 * doings->held_ns >= total_ns)
    return g_strdup_printf("in the queue of %s, waiting for what other requests held%s", who, place);
  if (of[BL_PART_GC] > MAX(of[BL_PART_RUNNING], of[BL_PART_OTHER]))
    return g_strdup_printf("in the queue of %s, which was collecting garbage", who);
  if (of[BL_PART_RUNNABLE] > MAX(of[BL_PART_RUNNING], of[BL_PART_OTHER]))
    return g_strdup_printf("in the queue of %s, which was waiting for a scheduler", who);
  return g_strdup_printf("in the queue of %s, which was %s%s %s", who,
                         of[BL_PART_OTHER] > of[BL_PART_RUNNING] ? "waiting" : "computing", place, whose);
}

static char *dup_phrase(const Doings *doings, const BlBlame *blame, const char *who, const char *function) {
  static const char *const doing[BL_N_PARTS] = {[BL_PART_RUNNING] = "computing",
                                                [BL_PART_SERVED] = "computing",
                                                [BL_PART_GC] = "collecting garbage",
                                                [BL_PART_RUNNABLE] = "waiting in a run queue for a scheduler",
                                                [BL_PART_TIMER] = "waiting for a timer",
                                                [BL_PART_PORT] = "waiting for a port",
                                                [BL_PART_NETWORK] = "waiting for another node or the network",
                                                [BL_PART_OTHER] =
                                                    "waiting for something that was not recorded"};
  g_autofree char *place = g_strconcat(function ? " in " : "", function, NULL);
  if (!blame->charge.role || (blame->part == BL_PART_OTHER && !blame->function))
    return g_strdup("spent where no events of processes were recorded");
  return blame->part == BL_PART_QUEUED ? dup_queue_phrase(doings, blame, who, place)
                                       : g_strdup_printf("spent by %s %s%s", who, doing[blame->part], place);
}

BlBlame bl_blame_part(BlReader *reader, const BlRoutes *routes, const BlBreakdown *breakdown, BlCharge charge,
                      BlPathPart part) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  g_autoptr(BlIntervals) intervals = bl_intervals_new();
  g_autoptr(GHashTable) of_function = g_hash_table_new(NULL, NULL);
  Doings doings = {code, intervals, .of_function = of_function};
  BlBlame blame = {charge, .part = part};
  read_pieces(&doings, reader, routes, breakdown->pieces, &blame);
  bool is_wait = part == BL_PART_QUEUED
                     ? doings.of[BL_PART_OTHER] >= doings.of[BL_PART_RUNNING]
                     : part != BL_PART_RUNNING && part != BL_PART_SERVED && part != BL_PART_GC;
  blame.function = part == BL_PART_RUNNABLE ? 0 : find_function(&doings, reader, is_wait);
  blame.is_deferred = 2 * doings.deferred_ns > charge.of[part];
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autofree char *who = g_strconcat(
      bl_charge_name(&charge, routes->roles), charge.role && recording->nodes->len > 1 ? " on " : NULL,
      charge.role ? bl_recording_node(recording, bl_role(routes->roles, charge.role)->node)->name : NULL,
      NULL);
  g_autofree char *phrase =
      dup_phrase(&doings, &blame, who, bl_reader_get_function_name(reader, blame.function));
  blame.phrase = bl_dup_readable(phrase);
  return blame;
}

static double mean_of(const BlBreakdown *breakdown, uint32_t role, BlPathPart part) {
  for (guint i = 0; breakdown && i < breakdown->charges->len; i++)
    if (g_array_index(breakdown->charges, BlCharge, i).role == role)
      return (double)g_array_index(breakdown->charges, BlCharge, i).of[part] / (double)breakdown->requests;
  return 0;
}

BlBlame bl_blame_find(BlReader *reader, const BlRoutes *routes, const BlBreakdown *breakdown,
                      const BlBreakdown *usual) {
  enum { MOST_CHARGES = 32 };
  BlBlame worst = {0};
  double most_ns = -G_MAXDOUBLE;
  for (guint i = 0; i < MIN(breakdown->charges->len, MOST_CHARGES); i++) {
    const BlCharge *charge = &g_array_index(breakdown->charges, BlCharge, i);
    for (BlPathPart part = 0; part < BL_N_PARTS; part++) {
      double excess_ns =
          (double)charge->of[part] / (double)breakdown->requests - mean_of(usual, charge->role, part);
      if (charge->of[part] > 0 && excess_ns > most_ns) {
        most_ns = excess_ns;
        worst = (BlBlame){*charge, .part = part};
      }
    }
  }
  return worst.charge.total_ns > 0 ? bl_blame_part(reader, routes, breakdown, worst.charge, worst.part)
                                   : worst;
}
