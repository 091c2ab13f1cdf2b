#include "core/features/memory/findings/forecast.h"
#include "core/findings/hot-spots.h"

static const char *const advice[BL_N_HOLDER_KINDS] = {
    [BL_HOLDER_PROCESS] =
        "Find what it adds to its state and never removes, and give that a bound or an expiry.",
    [BL_HOLDER_ROLE] =
        "Find what each adds to its state and never removes, and give that a bound or an expiry.",
    [BL_HOLDER_BINARIES] =
        ("A part of a binary keeps all of it alive, so store binary:copy/1 of small parts. If they are "
         "garbage, let the process hibernate or lower its fullsweep_after. Otherwise bound what it keeps."),
    [BL_HOLDER_TABLE] = "Delete its old rows, or give it a bound.",
    [BL_HOLDER_PERSISTENT_TERMS] =
        "Keys are being added and never erased. Keep such data in ETS, with a bound.",
    [BL_HOLDER_ATOMS] =
        "Atoms are never freed. Do not make them from data: use binaries, or binary_to_existing_atom/1.",
};

static int64_t growth_within(const GArray *points, BlSpan span) {
  return bl_points_value_at(points, span.to_ns) - bl_points_value_at(points, span.from_ns);
}

/* Garbage fills the room that a heap already has, and binaries count once for each reference. So the heap's
 * blocks, or the node's binaries, have to grow too. The blocks that a new process was first seen with do not
 * count. */
static BlTrend find_trend(const BlHolder *holder, const BlNodeMemory *memory) {
  const GArray *part = holder->used ? holder->used : holder->sizes;
  const GArray *whole = holder->kind == BL_HOLDER_BINARIES ? memory->of[BL_MEMORY_BINARIES] : holder->sizes;
  BlTrend trend = bl_trend_find(part);
  if (!trend.to || whole->len == 0)
    return trend;
  const BlTimedValue *points = (const BlTimedValue *)part->data;
  BlSpan seen = {MAX(trend.span.from_ns, points[points[0].value == 0].time_ns), trend.span.to_ns};
  return growth_within(whole, seen) > MAX(growth_within(part, seen), 0) / 2 ? trend : (BlTrend){0};
}

static bool is_serious(BlTrend trend, int64_t total_bytes) {
  double growth = (double)bl_trend_growth(trend);
  return growth >= BL_GROWTH_WARNING_BYTES && bl_span_length(trend.span) >= BL_GROWTH_LEAST_NS &&
         (growth >= BL_GROWTH_WARNING_SHARE * (double)total_bytes ||
          bl_trend_per_second(trend) * BL_GROWTH_DOUBLING_SECONDS >= (double)total_bytes);
}

static BlFinding *report(BlDetection *detection, const BlHolder *holder, BlTrend trend, const char *phrase) {
  const BlRangeSummary *summary = detection->summary;
  const BlNodeMemory *memory = bl_holders_node(summary->holders, holder->node);
  int64_t total_bytes = MAX(bl_points_last(memory->of[BL_MEMORY_TOTAL]), trend.to);
  BlFinding *finding = bl_detection_add_growth(
      detection, holder->node, holder->kind == BL_HOLDER_TABLE ? 0 : holder->process, trend.span,
      (double)bl_trend_growth(trend) / (double)total_bytes, is_serious(trend, total_bytes));
  if (holder->role)
    bl_finding_widen(finding, summary, holder->role);
  bl_finding_set_subject(finding, holder->name);
  finding->series = memory->series[holder->kind == BL_HOLDER_TABLE      ? BL_MEMORY_TABLES
                                   : holder->kind == BL_HOLDER_BINARIES ? BL_MEMORY_BINARIES
                                                                        : BL_MEMORY_TOTAL];
  bl_finding_say(finding, "Memory keeps growing in %s: from %s to %s in %s, or %s a second.", phrase,
                 bl_format_bytes(trend.from).text, bl_format_bytes(trend.to).text,
                 bl_format_duration(bl_span_length(trend.span)).text,
                 bl_format_bytes((int64_t)bl_trend_per_second(trend)).text);
  if (holder->kind == BL_HOLDER_TABLE) {
    bl_finding_show(finding, "It went from %s to %s objects%s%s.",
                    bl_format_count(bl_points_value_at(holder->counts, trend.span.from_ns)).text,
                    bl_format_count(bl_points_last(holder->counts)).text,
                    holder->process ? ", and is owned by " : "",
                    holder->process ? bl_summary_name_process(summary, holder->process) : "");
    finding->pid = holder->process ? summary->actor_list->actors[holder->process].pid : NULL;
  }
  bl_finding_forecast(finding, summary, BL_MEMORY_RESIDENT, bl_trend_per_second(trend), "its limit");
  finding->advice = advice[holder->kind];
  return finding;
}

/* A role is not named for what one of its members holds, nor a member for a small part of its role's. */
static bool is_told_by_another(const BlRangeSummary *summary, const BlHolder *holder) {
  for (guint i = 0; holder->kind <= BL_HOLDER_BINARIES && i < summary->holders->list->len; i++) {
    const BlHolder *other = summary->holders->list->pdata[i];
    const BlHolder *role = holder->role ? holder : other;
    const BlHolder *member = holder->role ? other : holder;
    if (other->kind <= BL_HOLDER_BINARIES &&
        (other->kind == BL_HOLDER_BINARIES) == (holder->kind == BL_HOLDER_BINARIES) && member->process &&
        role->role == bl_summary_role_of(summary, member->process) &&
        (member->growth_bytes >= role->growth_bytes / 2) == (holder == role))
      return true;
  }
  return false;
}

/* Binaries that no process holds are most often in a table, whose own size leaves them out. */
static void judge_loose_binaries(BlDetection *detection, uint32_t node, int64_t explained_bytes) {
  const BlRangeSummary *summary = detection->summary;
  BlTrend trend = bl_trend_find(bl_holders_node(summary->holders, node)->of[BL_MEMORY_BINARIES]);
  const BlHolder *table = NULL;
  int64_t most_added = 0;
  if (bl_trend_growth(trend) < MAX(BL_GROWTH_LEAST_BYTES, 2 * explained_bytes))
    return;
  for (guint i = 0; i < summary->holders->list->len; i++) {
    const BlHolder *holder = summary->holders->list->pdata[i];
    int64_t added = holder->kind == BL_HOLDER_TABLE && holder->node == node
                        ? bl_trend_growth(bl_trend_find(holder->counts))
                        : 0;
    table = added > most_added ? holder : table;
    most_added = MAX(most_added, added);
  }
  g_autofree char *phrase =
      table ? g_strconcat("binaries that are probably in the table ", table->name, NULL) : NULL;
  BlHolder loose = {BL_HOLDER_BINARIES, (char *)"binaries", .node = node};
  BlFinding *finding = report(detection, table ? table : &loose, trend, table ? phrase : "binaries");
  bl_finding_show(finding, "No process that was seen holds them%s.",
                  table ? ", and that table keeps gaining objects"
                        : ", so they may be in mailboxes, in the queues of ports or in NIFs");
  finding->series = bl_holders_node(summary->holders, node)->series[BL_MEMORY_BINARIES];
}

/* Loading code makes atoms too, with some hundreds of bytes of code for each. */
static void judge_atoms(BlDetection *detection, uint32_t node) {
  const BlNodeMemory *memory = bl_holders_node(detection->summary->holders, node);
  BlTrend trend = bl_trend_find(memory->of[BL_COUNT_ATOMS]);
  int64_t made = bl_trend_growth(trend);
  if (made < BL_GROWTH_ATOMS ||
      growth_within(memory->of[BL_MEMORY_CODE], trend.span) >= made * BL_CODE_BYTES_PER_ATOM)
    return;
  BlFinding *finding =
      bl_detection_add_growth(detection, node, 0, trend.span, (double)made / (double)trend.to,
                              bl_span_length(trend.span) >= BL_GROWTH_LEAST_NS);
  bl_finding_set_subject(finding, "atoms");
  finding->series = memory->series[BL_COUNT_ATOMS];
  g_auto(BlHotSpots) spots = bl_hot_spots_find(detection->summary, BL_CPU_PROFILE, NULL, trend.span);
  const BlHotSpot *maker = NULL;
  for (guint i = spots.list->len; i-- > 0;)
    if (g_str_has_suffix(
            detection->summary->code->functions[g_array_index(spots.list, BlHotSpot, i).function].function,
            "to_atom"))
      maker = &g_array_index(spots.list, BlHotSpot, i);
  bl_finding_say(finding, "The table of atoms keeps growing: from %s to %s in %s, or %s a second%s%s.",
                 bl_format_count(trend.from).text, bl_format_count(trend.to).text,
                 bl_format_duration(bl_span_length(trend.span)).text,
                 bl_format_count((int64_t)bl_trend_per_second(trend)).text, maker ? ", by " : "",
                 maker ? bl_hot_spot_name(detection->summary, *maker) : "");
  bl_finding_forecast(finding, detection->summary, BL_COUNT_ATOMS, bl_trend_per_second(trend), "its limit");
  finding->advice = advice[BL_HOLDER_ATOMS];
}

static void conclude_node(BlDetection *detection, uint32_t node) {
  const BlRangeSummary *summary = detection->summary;
  int64_t binary_bytes = 0;
  for (guint i = 0; i < summary->holders->list->len; i++) {
    const BlHolder *holder = summary->holders->list->pdata[i];
    if (holder->node != node || holder->kind > BL_HOLDER_PERSISTENT_TERMS ||
        holder->growth_bytes < BL_GROWTH_LEAST_BYTES)
      continue;
    /* A long mailbox hides the binaries in it, and is a finding of its own. */
    if (holder->kind == BL_HOLDER_BINARIES ||
        (holder->kind == BL_HOLDER_PROCESS && bl_points_last(holder->counts) >= BL_BACKLOG_MESSAGES))
      binary_bytes =
          holder->kind == BL_HOLDER_BINARIES ? MAX(binary_bytes, holder->growth_bytes) : BL_TIME_MAX / 2;
    BlTrend trend = find_trend(holder, bl_holders_node(summary->holders, node));
    g_autofree char *phrase = bl_holder_dup_phrase(holder, summary->actor_list);
    if (bl_trend_growth(trend) >= BL_GROWTH_LEAST_BYTES && !is_told_by_another(summary, holder))
      report(detection, holder, trend, phrase);
  }
  judge_loose_binaries(detection, node, binary_bytes);
  judge_atoms(detection, node);
}

static void conclude(gpointer state, BlDetection *detection) {
  for (uint32_t node = 0; node < detection->summary->recording->nodes->len; node++)
    conclude_node(detection, node);
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->has_holders ? NULL : "who holds memory, which beamline record samples";
}

const BlDetector bl_growth_detector = {
    .kind = "memory_growth",
    .is_of_memory = true,
    .title = "Memory growth",
    .rank = 66,
    .symptoms = "gc_pressure",
    .explain_lack = explain_lack,
    .conclude = conclude,
};
