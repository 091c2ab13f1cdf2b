/* A crowd that sleeps and retries looks like one that only keeps a pace. It is told by the name of the
 * function that sleeps, or by the others being shut out: nearly always just the same few are elsewhere, as
 * the holders of a lock are. Those who keep a pace are elsewhere in numbers that vary by chance. */
#include "core/findings/hot-spots.h"

/* Samples that are further apart than this belong to different rounds of the sampler. */
#define ROUND_GAP_NS (5 * BL_MILLISECOND_NS)

enum { FEWEST_ROUNDS = 10, MOST_HOLDERS = 64 };

static const char retrying[] = "(:|\\.|_|')(random_sleep|retry|retries|retrying|back_?off|acquire|lock|spin|"
                               "try|claim|poll|polling|until|"
                               "wait_for|busy_wait|restart)(_|/|!|\\?)";

/* For each function that is waited in: by how many more of its waits a timer ended than anything else. */
static gpointer begin(const BlRangeSummary *summary) {
  return g_new0(int64_t, summary->code->function_limit + 1);
}

static void see(gpointer timer_leads, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  const BlRun *run = process_run->run;
  if (bl_span_length(run->wait) > 0 && run->function < summary->code->function_limit)
    ((int64_t *)timer_leads)[run->function] += run->wake == BL_WAKE_TIMER ? 1 : -BL_SERIAL_FEEDS_EACH;
}

static void merge(gpointer timer_leads, const BlRangeSummary *summary, gpointer next) {
  for (uint32_t function = 0; function < summary->code->function_limit; function++)
    ((int64_t *)timer_leads)[function] += ((const int64_t *)next)[function];
}

typedef struct {
  int64_t time_ns;
  int64_t weight_ns;
} Sample;

/* The sleeps of one role with one stack. */
typedef struct {
  gint64 key;
  uint32_t role;
  uint32_t stack;
  int64_t slept_ns;
  GArray *samples; /* Sample */
  GHashTable *sleepers;
} Sleeps;

typedef struct {
  const BlRangeSummary *summary;
  const int64_t *timer_leads;
  GHashTable *sleeps;
} Search;

static void free_sleeps(gpointer sleeps) {
  g_array_unref(((Sleeps *)sleeps)->samples);
  g_hash_table_unref(((Sleeps *)sleeps)->sleepers);
  g_free(sleeps);
}

static void see_sample(const BlStackSample *sample, gpointer data) {
  const Search *search = data;
  const BlCode *code = search->summary->code;
  if (search->timer_leads[code->nodes[sample->stack].function] <= 0 &&
      !strstr(bl_code_function_of(code, sample->stack)->function, "sleep"))
    return;
  uint32_t role = bl_summary_role_of(search->summary, sample->process);
  gint64 key = (gint64)role << 32 | sample->stack;
  Sleeps *sleeps = g_hash_table_lookup(search->sleeps, &key);
  if (!sleeps) {
    sleeps = g_memdup2(&(Sleeps){key, role, sample->stack, 0, g_array_new(FALSE, FALSE, sizeof(Sample)),
                                 g_hash_table_new(NULL, NULL)},
                       sizeof *sleeps);
    g_hash_table_insert(search->sleeps, &sleeps->key, sleeps);
  }
  sleeps->slept_ns = bl_add_weights(sleeps->slept_ns, sample->weight_ns);
  Sample kept = {sample->time_ns, sample->weight_ns};
  g_array_append_val(sleeps->samples, kept);
  g_hash_table_add(sleeps->sleepers, GUINT_TO_POINTER(sample->process));
}

/* The function that sleeps, unless it is the process's own loop. */
static bool is_named_as_a_retry(const BlCode *code, uint32_t stack) {
  bool is_plain_sleep = g_str_equal(bl_code_function_of(code, stack)->function, "sleep");
  uint32_t sleeper = is_plain_sleep ? code->nodes[stack].parent : stack;
  uint32_t outer = code->nodes[sleeper].parent;
  return outer && !g_str_equal(bl_code_function_of(code, outer)->module, "proc_lib") &&
         g_regex_match_simple(retrying, bl_code_function_of(code, sleeper)->name, G_REGEX_RAW, 0);
}

static int compare_times(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t count_alive(const BlRangeSummary *summary, const BlIdSet *members, int64_t time_ns) {
  int64_t count = 0;
  for (uint32_t id = 0; (id = bl_id_set_next(members, id));)
    count += bl_actor_lives_in(&summary->actor_list->actors[id], (BlSpan){time_ns, time_ns + 1});
  return count;
}

/* One that never sleeps there and does next to nothing, such as an acceptor, holds nothing. */
static BlIdSet *dup_contenders(const BlRangeSummary *summary, const Sleeps *sleeps) {
  BlIdSet *members = bl_roles_dup_members(summary->roles, sleeps->role);
  for (uint32_t id = 0; (id = bl_id_set_next(members, id));) {
    const int64_t *figures = summary->actor_list->actors[id].figures.of;
    bool is_at_work = figures[BL_FIGURE_RECEIVED] >= FEWEST_ROUNDS ||
                      figures[BL_FIGURE_RUNNING_NS] > bl_span_length(summary->range) / 10;
    bl_id_set_put(members, id, is_at_work || g_hash_table_contains(sleeps->sleepers, GUINT_TO_POINTER(id)));
  }
  return members;
}

/* How many are elsewhere in most rounds; 0 if there is no such number. */
static int count_holders(const BlRangeSummary *summary, const Sleeps *sleeps) {
  enum { MOST_ROUNDS = 500 };
  g_autoptr(BlIdSet) members = dup_contenders(summary, sleeps);
  g_array_sort(sleeps->samples, compare_times);
  const Sample *samples = (const Sample *)sleeps->samples->data;
  int rounds = 0;
  int with_elsewhere[MOST_HOLDERS + 2] = {0};
  for (guint first = 0, end = 1; first < sleeps->samples->len && rounds < MOST_ROUNDS;
       first = end++, rounds++) {
    while (end < sleeps->samples->len && samples[end].time_ns - samples[end - 1].time_ns < ROUND_GAP_NS)
      end++;
    int64_t elsewhere = count_alive(summary, members, samples[first].time_ns) - (end - first);
    with_elsewhere[elsewhere > 0 && elsewhere <= MOST_HOLDERS ? elsewhere : 0]++;
  }
  int with_fewer = with_elsewhere[0];
  for (int holders = 1; rounds >= FEWEST_ROUNDS && holders <= MOST_HOLDERS; holders++) {
    /* One that has let go may not be back yet. But unlike chance, a lock never leaves fewer elsewhere. */
    bool is_a_floor =
        with_fewer <= rounds / 20 && 2 * with_elsewhere[holders] >= rounds &&
        with_elsewhere[holders] + with_elsewhere[holders + 1] >= BL_POLLING_STEADY_SHARE * rounds;
    if (is_a_floor || with_elsewhere[holders] >= BL_POLLING_STEADY_SHARE * rounds)
      return holders;
    with_fewer += with_elsewhere[holders];
  }
  return 0;
}

/* From when so many of the sleepers had been born until only fewer were left. */
static BlSpan find_lives(const BlRangeSummary *summary, const Sleeps *sleeps, guint count) {
  g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(int64_t));
  g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(int64_t));
  GHashTableIter each;
  g_hash_table_iter_init(&each, sleeps->sleepers);
  for (gpointer id; g_hash_table_iter_next(&each, &id, NULL);) {
    const BlActor *actor = &summary->actor_list->actors[GPOINTER_TO_UINT(id)];
    int64_t end_ns = actor->end_ns == BL_UNKNOWN ? BL_TIME_MAX : actor->end_ns;
    g_array_append_val(starts, actor->start_ns);
    g_array_append_val(ends, end_ns);
  }
  g_array_sort(starts, compare_times);
  g_array_sort(ends, compare_times);
  return bl_span_clip(
      (BlSpan){g_array_index(starts, int64_t, count - 1), g_array_index(ends, int64_t, ends->len - count)},
      summary->range);
}

static double count_sleepers(const Sleeps *sleeps, BlSpan span) {
  double slept_ns = 0;
  for (guint i = 0; i < sleeps->samples->len; i++) {
    const Sample *sample = &g_array_index(sleeps->samples, Sample, i);
    slept_ns += bl_span_contains(span, sample->time_ns) ? (double)sample->weight_ns : 0;
  }
  return slept_ns / (double)MAX(bl_span_length(span), 1);
}

static void judge(gpointer key, gpointer value, gpointer data) {
  BlDetection *detection = data;
  const BlRangeSummary *summary = detection->summary;
  const Sleeps *sleeps = value;
  double share = MIN((double)sleeps->slept_ns / (double)MAX(summary->of_role[sleeps->role].lived_ns, 1), 1);
  if (g_hash_table_size(sleeps->sleepers) < BL_POLLING_CROWD || share < BL_POLLING_SHARE)
    return;
  /* One that backs off can outlast the crowd by far. */
  BlSpan span = find_lives(summary, sleeps, 1);
  BlSpan crowded = find_lives(summary, sleeps, BL_POLLING_CROWD);
  double sleepers = count_sleepers(sleeps, crowded);
  if (sleepers < BL_POLLING_CROWD ||
      (double)bl_span_length(crowded) < BL_MENTIONED_SHARE * (double)bl_span_length(span))
    return;
  int holders = count_holders(summary, sleeps);
  if (!holders && !is_named_as_a_retry(summary->code, sleeps->stack))
    return;
  BlHotSpot spot = bl_hot_spot_of(summary->code, sleeps->stack);
  BlFinding *finding = bl_detection_add(detection, bl_role(summary->roles, sleeps->role)->node, 0, span,
                                        (int64_t)(share * (double)bl_span_length(span)));
  bl_finding_widen(finding, summary, sleeps->role);
  bl_finding_set_subject(finding, summary->code->functions[spot.caller ? spot.caller : spot.function].name);
  bl_finding_say(finding, "%s spent %s of their time sleeping between tries for one thing, in %s.",
                 bl_summary_name_role(summary, sleeps->role), bl_format_ratio(share).text,
                 bl_hot_spot_name(summary, spot));
  bl_finding_show(finding, "%s slept there on average, in %s.",
                  bl_format_mean_of(sleepers, "process", "processes").text,
                  bl_code_function_of(summary->code, sleeps->stack)->name);
  if (holders)
    bl_finding_show(finding, "Nearly all the time, only %s got through.",
                    bl_format_plural(holders, "process", "processes").text);
  finding->advice =
      "Let them queue at a process that answers each in its turn, lock less at once, such as one key, "
      "or hold it for a shorter time.";
}

static void conclude(gpointer timer_leads, BlDetection *detection) {
  g_autoptr(GHashTable) sleeps = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_sleeps);
  bl_stack_samples_visit(detection->summary, BL_BLOCKED_PROFILE, NULL, detection->summary->range, see_sample,
                         &(Search){detection->summary, timer_leads, sleeps});
  g_hash_table_foreach(sleeps, judge, detection);
}

const BlDetector bl_polling_detector = {
    .kind = "polling",
    .title = "Polling",
    .rank = 44,
    .symptoms = "process_leak serial_bottleneck",
    .explain_lack = bl_explain_lack_of_stacks,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = g_free,
};
