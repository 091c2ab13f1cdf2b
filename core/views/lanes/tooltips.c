#include "core/views/lanes/tooltips.h"

#include "core/features/code/streams.h"
#include "core/features/messages/streams.h"
#include "core/features/processes/figures.h"
#include "core/features/scheduling/cause.h"
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/streams.h"
#include "core/views/lanes/sampled.h"

enum { MESSAGES_LISTED = 4, SAMPLED_NODES_LISTED = 6 };

BlText bl_name_scheduler(uint64_t number) {
  BlText name = {"Dirty scheduler"};
  if (number != BL_DIRTY_SCHEDULER)
    g_snprintf(name.text, sizeof name.text, "Scheduler %u", (unsigned)number);
  return name;
}

static void add_span(GString *text, BlSpan span) {
  g_string_append_printf(text, "\n%s to %s", bl_format_exact(span.from_ns).text,
                         bl_format_exact(span.to_ns).text);
}

static void add_time(GString *text, const char *name, int64_t time_ns, int64_t whole_ns) {
  if (time_ns > 0)
    g_string_append_printf(text, "\n%s %s (%s)", name, bl_format_exact(time_ns).text,
                           bl_format_share(time_ns, whole_ns).text);
}

static void add_actor(GString *text, const char *before, BlReader *reader, uint64_t id) {
  const BlActor *actor = bl_reader_get_actor(reader, id);
  g_autofree char *title = actor ? bl_actor_dup_full_title(actor) : NULL;
  if (title)
    g_string_append_printf(text, "%s%s", before, title);
}

/* The one row that covers all of `span`, if there is such a row. */
static bool find_only_row(BlReader *reader, BlTrack track, BlSpan span, BlRow *row) {
  g_autoptr(GArray) rows = bl_track_dup_rows(reader, track, span, 1);
  if (rows && rows->len == 1)
    *row = g_array_index(rows, BlRow, 0);
  return rows && rows->len == 1;
}

static void add_one_state(GString *text, BlReader *reader, const BlActor *actor, const BlRow *row) {
  static const char *const names[BL_N_STATES] = {
      "Gone", "State unknown for", "Waiting", "Runnable", "Active", "Running"};
  BlState state = bl_flags_state(row->values[BL_STATES_FLAGS]);
  g_autofree char *function =
      bl_dup_readable(bl_reader_get_function_name(reader, row->values[BL_STATES_FUNCTION]));
  const char *name = row->values[BL_STATES_FLAGS] & BL_FLAG_BLOCKED ? "Blocked" : names[state];
  g_string_append_printf(text, "\n%s %s",
                         row->values[BL_STATES_FLAGS] & BL_FLAG_IN_GC ? "Collecting garbage" : name,
                         bl_format_exact(bl_span_length(row->span)).text);
  BlStoredCause cause = bl_cause_of_row(row);
  if (state == BL_STATE_RUNNABLE && cause.is_inferred)
    g_string_append(text, " (inferred)");
  if (function)
    g_string_append_printf(text, " in %s", function);
  add_actor(text, ", waiting for ", reader, row->values[BL_STATES_AWAITED]);
  if (row->values[BL_STATES_SCHEDULER])
    g_string_append_printf(text, " · %s", bl_name_scheduler(row->values[BL_STATES_SCHEDULER] - 1).text);
  if (row->values[BL_STATES_MIGRATED_FROM])
    g_string_append_printf(text, ", migrated from %u", (unsigned)row->values[BL_STATES_MIGRATED_FROM]);
  add_span(text, row->span);
  if (state == BL_STATE_WAITING)
    bl_cause_find(reader, actor, row->span, &cause);
  g_autofree char *description = bl_cause_describe(reader, &cause);
  if (state == BL_STATE_WAITING && cause.cause == BL_CAUSE_SUSPENSION)
    g_string_append(text, "\nSuspended");
  else if (description)
    g_string_append_printf(text, "\n%s %s%s", state == BL_STATE_WAITING ? "Ended by" : "After", description,
                           state == BL_STATE_WAITING && cause.waker ? "\nClick to go there" : "");
}

static void add_state_times(GString *text, BlReader *reader, const BlActor *actor, const BlFigures *figures,
                            BlSpan span) {
  int64_t whole_ns = bl_span_length(span);
  add_span(text, span);
  add_time(text, figures->of[BL_FIGURE_RUNNING_NS] < 0 ? "Active" : "Running", bl_figures_busy_ns(figures),
           whole_ns);
  add_time(text, "Collecting garbage", figures->of[BL_FIGURE_GC_NS], whole_ns);
  add_time(text, actor->is_runnable_inferred ? "Runnable (partly inferred)" : "Runnable",
           figures->of[BL_FIGURE_RUNNABLE_NS], whole_ns);
  add_time(text, "Waiting", figures->of[BL_FIGURE_WAITING_NS], whole_ns);
  add_time(text, "of which blocked", bl_actor_blocked_ns(reader, actor, span), whole_ns);
}

static void add_message_counts(GString *text, const BlFigures *figures) {
  if (figures->of[BL_FIGURE_SENT] > 0 || figures->of[BL_FIGURE_RECEIVED] > 0)
    g_string_append_printf(text, "\nSent %s, received %s", bl_format_count(figures->of[BL_FIGURE_SENT]).text,
                           bl_format_count(figures->of[BL_FIGURE_RECEIVED]).text);
}

static void add_messages(GString *text, BlReader *reader, const GArray *messages) {
  for (guint i = 0; i < messages->len; i++) {
    const BlRow *message = &g_array_index(messages, BlRow, i);
    const char *label = bl_reader_spell_label(reader, message->values[BL_MESSAGES_LABEL]);
    bool is_receive = message->values[BL_MESSAGES_IS_RECEIVE];
    g_string_append_printf(text, "\n%s: %s %s (%s%s B)", bl_format_exact(message->span.to_ns).text,
                           is_receive ? "received" : "sent", label,
                           message->values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_CUT ? "at least " : "",
                           bl_format_count((int64_t)message->values[BL_MESSAGES_SIZE]).text);
    add_actor(text, is_receive ? " from " : " to ", reader, message->values[BL_MESSAGES_PEER]);
  }
}

static void add_samples(GString *text, BlReader *reader, const BlActor *actor, BlSpan span) {
  span = bl_range_for_figures(bl_reader_get_recording(reader), span);
  BlTotals totals = {0};
  if (actor)
    totals = bl_track_total(reader, bl_actor_track(actor, &bl_samples_stream), span);
  else
    bl_stream_total_by_owner(reader, &bl_samples_stream, span, bl_totals_add_part, &totals);
  g_string_append_printf(text, "\n%s", bl_format_plural((int64_t)totals.of[0], "sample", "samples").text);
}

void bl_describe_actor(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near) {
  const BlActor *actor = bl_reader_get_actor(reader, row->hit.id);
  if (!actor)
    return;
  add_actor(text, "", reader, actor->id);
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (recording->nodes->len > 1)
    g_string_append_printf(text, " on %s", bl_recording_node(recording, actor->node)->name);
  if (bl_recording_is_foreign(recording)) {
    add_span(text, span);
    add_samples(text, reader, actor, span);
    return;
  }
  BlFigures figures = bl_actor_figures(reader, actor, bl_range_for_figures(recording, span));
  BlRow only;
  if (!bl_actor_lives_in(actor, span))
    g_string_append(text, actor->start_ns >= span.to_ns ? "\nNot yet started" : "\nExited");
  else if (find_only_row(reader, bl_actor_track(actor, &bl_states_stream), span, &only))
    add_one_state(text, reader, actor, &only);
  else
    add_state_times(text, reader, actor, &figures, span);
  g_autoptr(GArray) messages =
      bl_span_length(near) > 0
          ? bl_track_dup_rows(reader, bl_actor_track(actor, &bl_messages_stream), near, MESSAGES_LISTED)
          : NULL;
  if (messages)
    add_messages(text, reader, messages);
  else
    add_message_counts(text, &figures);
}

static void add_mean(GString *text, const char *name, double mean) {
  if (mean >= 0)
    g_string_append_printf(text, "\n%s: %s", name, bl_format_mean(mean).text);
}

void bl_describe_sum(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near) {
  BlFigures sum = bl_figures_unknown();
  double blocked_ns = 0;
  for (guint i = 0; i < row->members->len && bl_reader_is_ok(reader); i++) {
    const BlActor *actor = bl_reader_get_actor(reader, g_array_index(row->members, uint32_t, i));
    if (!actor || !bl_actor_lives_in(actor, span))
      continue;
    BlFigures figures = bl_actor_figures(reader, actor, span);
    bl_figures_add(&sum, &figures);
    blocked_ns += (double)MAX(bl_actor_blocked_ns(reader, actor, span), 0);
  }
  double length_ns = (double)bl_span_length(span);
  g_string_append_printf(text, "%s, on average", row->title);
  add_span(text, span);
  add_mean(text, sum.of[BL_FIGURE_RUNNING_NS] < 0 ? "Active" : "Running",
           (double)bl_figures_busy_ns(&sum) / length_ns);
  add_mean(text, "Runnable", (double)sum.of[BL_FIGURE_RUNNABLE_NS] / length_ns);
  add_mean(text, "Waiting", (double)sum.of[BL_FIGURE_WAITING_NS] / length_ns);
  add_mean(text, "of which blocked", blocked_ns > 0 ? blocked_ns / length_ns : -1);
}

void bl_describe_scheduler(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near) {
  g_string_append(text, row->title);
  BlRow only;
  if (row->scheduler != BL_DIRTY_SCHEDULER &&
      bl_sampled_describe(text, reader, row->node, row->scheduler, span)) {
    add_span(text, span);
    return;
  }
  if (row->scheduler != BL_DIRTY_SCHEDULER &&
      find_only_row(reader, bl_scheduler_track(row->node, row->scheduler), span, &only)) {
    const char *idle = only.values[BL_SCHEDULER_IS_AWAKE] ? "Awake" : "Idle";
    g_string_append_printf(text, "\n%s %s", only.values[BL_SCHEDULER_PROCESS] ? "Running" : idle,
                           bl_format_exact(bl_span_length(only.span)).text);
    add_actor(text, ": ", reader, only.values[BL_SCHEDULER_PROCESS]);
    add_span(text, only.span);
    return;
  }
  BlSchedulerUse use = bl_scheduler_use(reader, row->node, row->scheduler, span);
  add_span(text, span);
  add_time(text, "Running traced processes", use.running_ns, use.range_ns);
  add_time(text, "Awake", use.active_ns, use.range_ns);
  if (use.running_ns <= 0 && use.active_ns <= 0)
    g_string_append(text, "\nIdle");
}

void bl_describe_load(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near) {
  if (bl_recording_is_foreign(bl_reader_get_recording(reader))) {
    add_span(g_string_append(text, "All threads"), span);
    add_samples(text, reader, NULL, span);
    return;
  }
  BlConcurrency concurrency = bl_concurrency_measure(reader, span);
  g_string_append(text, "On average");
  add_span(text, span);
  uint32_t nodes = bl_reader_get_recording(reader)->nodes->len;
  uint32_t sampled = 0;
  for (uint32_t node = 0; node < nodes && sampled < SAMPLED_NODES_LISTED; node++)
    sampled += bl_sampled_describe(text, reader, node, 0, span);
  for (unsigned column = 0; sampled < MIN(nodes, SAMPLED_NODES_LISTED) && column < BL_LOAD_UNTRACED; column++)
    add_mean(text, bl_concurrency_name(column), concurrency.mean[column]);
  if (concurrency.untraced_ns > 0)
    add_time(text, "Not traced", concurrency.untraced_ns, bl_span_length(span));
}
