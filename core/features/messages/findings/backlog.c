#include "core/base/warnings.h"
#include "core/features/messages/findings/mailboxes.h"
#include "core/features/messages/streams.h"
#include "core/findings/finding.h"
#include "core/findings/samples.h"

enum { QUARTERS = 4 };

typedef struct {
  int first;
  int last;
  double from;
  double to;
  bool recurs;
} Rise;

static double mean_between(const BlSlicedSeries *series, int first, int limit) {
  double sum = 0;
  for (int slice = first; slice < limit; slice++)
    sum += series->of[slice];
  return sum / (limit - first);
}

/* A batch that is handed over at once is no rise, and neither is a level that only wavers. */
static bool is_steady(const BlSlicedSeries *series, const Rise *rise) {
  int length = rise->last + 1 - rise->first;
  double before = rise->from - (rise->to - rise->from);
  for (int quarter = 0; quarter < QUARTERS && length >= QUARTERS; quarter++) {
    double mean = mean_between(series, rise->first + length * quarter / QUARTERS,
                               rise->first + length * (quarter + 1) / QUARTERS);
    if (mean - before < (rise->to - rise->from) / 16)
      return false;
    before = mean;
  }
  return length >= QUARTERS;
}

static int count_teeth(const BlSlicedSeries *series, const Rise *rise) {
  int teeth = 0;
  bool is_high = false;
  for (int slice = 0; slice < BL_SLICES; slice++) {
    double height = (series->of[slice] - rise->from) / (rise->to - rise->from);
    teeth += !is_high && height > 0.5;
    is_high = is_high ? height > 0.2 : height > 0.5;
  }
  return teeth;
}

/* The largest rise from a low to a later high. */
static bool find_rise(const BlSlicedSeries *series, double least, Rise *rise) {
  *rise = (Rise){0};
  for (int slice = 0, low = 0; slice < BL_SLICES; slice++) {
    low = series->of[slice] <= series->of[low] ? slice : low;
    if (series->of[slice] - series->of[low] > rise->to - rise->from)
      *rise = (Rise){low, slice, .from = series->of[low], .to = series->of[slice]};
  }
  if (rise->to - rise->from < least)
    return false;
  for (int slice = rise->first; slice < rise->last; slice++)
    rise->first = series->of[slice] <= rise->from + (rise->to - rise->from) / 100 ? slice : rise->first;
  rise->recurs = count_teeth(series, rise) > 1;
  return is_steady(series, rise);
}

static BlFinding *find_earlier(const BlDetection *detection, uint32_t process) {
  for (guint i = 0; process && i < detection->found->len; i++) {
    BlFinding *finding = detection->found->pdata[i];
    if (finding->process == process)
      return finding;
  }
  return NULL;
}

/* The cost is how far behind it fell: the rise's time, by the share of what arrived that was left over. */
static BlFinding *report(BlDetection *detection, uint32_t node, uint32_t process, const Rise *rise,
                         double arrived) {
  BlSpan range = detection->summary->range;
  BlSpan span = bl_slices_span(range, rise->first, rise->last);
  double growth = rise->to - rise->from;
  double left_share = arrived >= growth ? growth / arrived : 1;
  BlFinding *finding =
      bl_detection_add(detection, node, process, span, (int64_t)(left_share * (double)bl_span_length(span)));
  double share = (double)bl_span_length(span) / (double)bl_span_length(range);
  bl_finding_grade(finding, range,
                   !rise->recurs && bl_span_length(span) >= BL_WARNING_LEAST_NS &&
                       (share >= BL_BACKLOG_SHARE || bl_span_length(span) >= BL_BACKLOG_AT_ANY_SHARE_NS));
  bl_finding_show(
      finding, "That is %s more each second.%s",
      bl_format_count((int64_t)MIN(growth * 1e9 / (double)MAX(bl_span_length(span), 1), 1e18)).text,
      rise->recurs ? " It also drained, and rose again." : "");
  if (arrived >= growth)
    bl_finding_show(finding, "It kept up with %s of the %s that came in that time.",
                    bl_format_ratio(1 - left_share).text, bl_format_count((int64_t)arrived).text);
  finding->advice =
      "Work arrives faster than it is done. Make the senders wait or shed load, or share the work among "
      "several processes.";
  return finding;
}

typedef struct {
  BlDetection *detection;
  uint32_t callee;
  int64_t count;
  BlSlicedSeries outstanding;
  int64_t arrived[BL_SLICES];
  uint32_t last_caller;
} Calls;

/* A burst knows only the calls that were made in it, so their number rises at the start of each. */
static void judge_calls(const Calls *calls) {
  const BlRangeSummary *summary = calls->detection->summary;
  Rise rise;
  if (calls->count < BL_BACKLOG_CALLS || calls->callee >= summary->actor_list->limit ||
      summary->nodes[summary->actor_list->actors[calls->callee].node].traced_share < 1 ||
      !find_rise(&calls->outstanding, BL_BACKLOG_CALLS, &rise))
    return;
  double arrived = 0;
  for (int slice = rise.first; slice <= rise.last; slice++)
    arrived += (double)calls->arrived[slice];
  BlFinding *finding = report(calls->detection, summary->actor_list->actors[calls->callee].node,
                              calls->callee, &rise, arrived);
  /* If the callers pile up, this is why. */
  if (calls->last_caller < summary->actor_list->limit)
    bl_id_set_put(finding->involved, calls->last_caller, calls->last_caller != 0);
  bl_finding_say(finding, "%s fell behind: its outstanding calls kept growing, from %s to %s in %s.",
                 bl_summary_name_process(summary, calls->callee), bl_format_count((int64_t)rise.from).text,
                 bl_format_count((int64_t)rise.to).text,
                 bl_format_duration(bl_span_length(finding->span)).text);
}

static bool see_call(const BlRow *row, gpointer data) {
  Calls *calls = data;
  BlSpan range = calls->detection->summary->range;
  if (row->track.owner != calls->callee) {
    judge_calls(calls);
    *calls = (Calls){calls->detection, .callee = row->track.owner};
  }
  BlSpan span = bl_row_span(row);
  calls->count++;
  calls->last_caller = (uint32_t)row->values[BL_CALLS_CALLER];
  bl_slices_add(&calls->outstanding, range, span);
  if (bl_span_contains(range, span.from_ns))
    calls->arrived[MIN(
        (int)((double)(span.from_ns - range.from_ns) * BL_SLICES / (double)bl_span_length(range)),
        BL_SLICES - 1)]++;
  return true;
}

static bool has_set_off_a_trigger(const BlRecording *recording, const BlSeries *series) {
  g_autofree char *quoted = g_strconcat("“", series->name, "”", NULL);
  for (guint i = 0; i < recording->warnings->len; i++) {
    const BlWarning *warning = recording->warnings->pdata[i];
    if (g_str_equal(warning->code, "trigger") && strstr(warning->message, quoted))
      return true;
  }
  return false;
}

/* Through the later half of the range, and at its pace it would not be empty in as long again. */
static bool stays_huge(const BlSlicedSeries *lengths) {
  double least = lengths->of[BL_SLICES / 2];
  for (int slice = BL_SLICES / 2; slice < BL_SLICES; slice++)
    least = MIN(least, lengths->of[slice]);
  double last = lengths->of[BL_SLICES - 1];
  return least >= BL_HUGE_MAILBOX && last > 2 * (lengths->of[BL_SLICES / 2] - last);
}

static BlFinding *report_level(BlDetection *detection, uint32_t node, uint32_t process, const char *name,
                               const BlSlicedSeries *lengths) {
  BlSpan range = detection->summary->range;
  double last = lengths->of[BL_SLICES - 1];
  double peak = bl_slices_peak(lengths);
  double share = CLAMP(peak / (10 * BL_HUGE_MAILBOX), BL_WARNING_SHARE, 1);
  BlFinding *finding =
      bl_detection_add(detection, node, process, range, (int64_t)(share * (double)bl_span_length(range)));
  finding->costs_no_time = true;
  bl_finding_grade(finding, range, true);
  bl_finding_say(finding, "%s has a backlog: its mailbox reached %s messages, and had %s at the end.", name,
                 bl_format_count((int64_t)peak).text, bl_format_count((int64_t)last).text);
  finding->advice =
      "It is far behind, is stuck, or never takes these messages. See where it was, and make the "
      "senders wait or shed load.";
  return finding;
}

typedef struct {
  BlIdSet *involved;
  int left; /* of the messages to look at */
} Callers;

static bool see_request(const BlRow *row, gpointer data) {
  Callers *callers = data;
  if (row->values[BL_MESSAGES_IS_RECEIVE] && row->values[BL_MESSAGES_PEER] &&
      bl_role_is_request(bl_message_role(row->values[BL_MESSAGES_ROLE])))
    bl_id_set_put(callers->involved, (uint32_t)row->values[BL_MESSAGES_PEER], true);
  return --callers->left > 0;
}

/* If the callers pile up, this is why. In bursts, its outstanding calls cannot tell that. */
static void involve_callers(const BlRangeSummary *summary, BlFinding *finding) {
  bl_track_visit(summary->reader,
                 bl_actor_track(&summary->actor_list->actors[finding->process], &bl_messages_stream),
                 summary->range, see_request, &(Callers){finding->involved, BL_BACKLOG_CALLS});
}

static void judge_mailbox(BlDetection *detection, const BlSeries *series, uint32_t id) {
  const BlRangeSummary *summary = detection->summary;
  if (series->metric != BL_METRIC_MAILBOX)
    return;
  BlSlicedSeries lengths = bl_samples_read(summary, series);
  Rise rise;
  bool rises = find_rise(&lengths, BL_BACKLOG_MESSAGES, &rise);
  bool is_trigger = has_set_off_a_trigger(summary->recording, series);
  if (!rises && !is_trigger && !stays_huge(&lengths))
    return;
  uint32_t node = bl_samples_find_node(summary, series)->id;
  uint32_t process = bl_mailbox_find_owner(summary, series);
  const char *owner = *series->subject ? series->subject : summary->nodes[node].node->name;
  const char *name = process ? bl_summary_name_process(summary, process) : owner;
  BlFinding *finding = find_earlier(detection, process);
  if (!finding && rises) {
    finding = report(detection, node, process, &rise, 0);
    bl_finding_say(finding, "%s fell behind: its mailbox kept growing, from %s to %s messages in %s.", name,
                   bl_format_count((int64_t)rise.from).text, bl_format_count((int64_t)rise.to).text,
                   bl_format_duration(bl_span_length(finding->span)).text);
  } else if (!finding) {
    finding = report_level(detection, node, process, name, &lengths);
  }
  if (!process)
    bl_finding_set_subject(finding, owner);
  else if (summary->nodes[node].traced_share < 1)
    involve_callers(summary, finding);
  if (is_trigger)
    bl_finding_show(finding, "This mailbox set off the trigger.");
  if (is_trigger || stays_huge(&lengths))
    bl_finding_grade(finding, summary->range, true);
  finding->series = id;
}

static void conclude(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  Calls calls = {.detection = detection};
  bl_stream_visit(summary->reader, &bl_calls_stream, (BlSpan){summary->range.from_ns, BL_TIME_MAX}, see_call,
                  &calls);
  judge_calls(&calls);
  for (guint i = 0; i < summary->recording->series->len; i++)
    judge_mailbox(detection, &g_array_index(summary->recording->series, BlSeries, i), i + 1);
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->has_samples ? NULL : "the lengths of mailboxes, which beamline record samples";
}

const BlDetector bl_backlog_detector = {
    .kind = "growing_backlog",
    .title = "Growing backlog",
    .rank = 60,
    .symptoms = "process_leak memory_growth serial_bottleneck gc_pressure",
    .explain_lack = explain_lack,
    .conclude = conclude,
};
