/* Follows the call stack of each process of one node, and stores every change. */
#include "core/features/code/streams.h"
#include "core/features/code/tracking/call-stack.h"
#include "core/features/code/tracking/stack-sums.h"
#include "core/features/code/tracking/unwanted-calls.h"
#include "core/ingest/tracker.h"

typedef struct Stacks Stacks;

typedef struct {
  BlCallStack stack; /* first, so that its callback finds the rest */
  Stacks *tracker;
  BlStackOwner owner;
  /* The span that is open. */
  int64_t since_ns;
  uint64_t flags;
  uint32_t depth;
  bool has_span;
  bool is_out;
  bool is_in_gc;
  bool is_listed;
  uint64_t records_left;
  GArray *unwanted;
} Process;

struct Stacks {
  BlTrackerContext context;
  BlStackSums *sums;
  const BlIdSet *unwanted_functions; /* NULL if there are none */
  int64_t now_ns;
  uint32_t suspend;
  uint32_t garbage_collect;
  GPtrArray *processes; /* by index; NULL for one that makes no call */
  GPtrArray *listed;    /* those that have had an event since the last pause */
};

static BlTrack track_of(const Process *process) {
  return (BlTrack){&bl_stacks_stream, process->owner.id, process->tracker->context.node_id};
}

static void move(Process *process, uint32_t stack, uint32_t depth, BlStackEntry entry) {
  Stacks *tracker = process->tracker;
  const BlCallNode *nodes = process->stack.tree->nodes;
  if (process->has_span)
    bl_track_writer_append(tracker->context.writer, track_of(process),
                           (BlSpan){process->since_ns, tracker->now_ns},
                           (const uint64_t[]){process->owner.stack, process->flags});
  bl_stack_sums_move(tracker->sums, &process->owner, tracker->now_ns, stack, entry == BL_ENTRY_CALL);
  process->since_ns = tracker->now_ns;
  process->flags = (uint64_t)(depth - nodes[stack].depth) << BL_STACKS_FOLDED_SHIFT | entry;
  process->depth = depth;
  process->has_span = true;
}

static void note_push(BlCallStack *stack, BlStackEntry entry) {
  move((Process *)stack, bl_call_stack_top(stack), stack->depth, entry);
}

static void free_process(gpointer data) {
  Process *process = data;
  if (!process)
    return;
  bl_call_stack_clear(&process->stack);
  g_clear_pointer(&process->unwanted, g_array_unref);
  g_free(process);
}

static gpointer begin(const BlTrackerContext *context) {
  if (!(context->node->contents & BL_HAS_CALLS))
    return NULL;
  BlDefinitions *definitions = context->ingest->definitions;
  Stacks *tracker = g_new(Stacks, 1);
  *tracker = (Stacks){
      .context = *context,
      .sums = bl_stack_sums_new(context->writer, context->node_id, context->ingest->budget.segment_moves),
      .suspend = bl_definitions_intern_named(definitions, BL_FUNCTION_SUSPEND, "", "suspend"),
      .garbage_collect = bl_definitions_intern_named(definitions, BL_FUNCTION_GC, "", "garbage_collect"),
      .processes = g_ptr_array_new_with_free_func(free_process),
      .listed = g_ptr_array_new()};
  return tracker;
}

static void free_tracker(gpointer state) {
  Stacks *tracker = state;
  g_ptr_array_unref(tracker->processes);
  g_ptr_array_unref(tracker->listed);
  bl_stack_sums_free(tracker->sums);
  g_free(tracker);
}

static void update(gpointer state) {
  Stacks *tracker = state;
  const BlTrackerContext *context = &tracker->context;
  const BlDefinitions *definitions = context->ingest->definitions;
  const GArray *ids = bl_actor_table_get_ids(context->actor_table, context->node_id);
  if (bl_id_set_count(bl_definitions_get_unwanted(definitions)) > 0)
    tracker->unwanted_functions = bl_definitions_get_unwanted(definitions);
  g_ptr_array_set_size(tracker->processes, (int)ids->len);
  for (guint i = 0; i < ids->len; i++) {
    const BlActorEntry *member = &context->actor_table->members[g_array_index(ids, uint32_t, i)];
    if (!member->has_calls || tracker->processes->pdata[i])
      continue;
    Process process = {.stack = {.tree = bl_definitions_get_call_tree(definitions), .on_push = note_push},
                       .tracker = tracker,
                       .owner = {.id = g_array_index(ids, uint32_t, i)},
                       .records_left = context->is_whole ? member->seen.trace_records : UINT64_MAX};
    tracker->processes->pdata[i] = g_memdup2(&process, sizeof process);
  }
}

/* Stores the stack as it now is, with a pseudo-function on top while the process does not run its own code.
 */
static void settle(Process *process) {
  const Stacks *tracker = process->tracker;
  uint32_t stack = bl_call_stack_top(&process->stack);
  bool is_paused = stack && (process->is_out || process->is_in_gc);
  if (is_paused)
    stack = bl_call_stack_extend(&process->stack,
                                 process->is_in_gc ? tracker->garbage_collect : tracker->suspend);
  uint32_t depth = process->stack.depth + is_paused;
  if (stack != process->owner.stack || depth != process->depth)
    move(process, stack, depth, is_paused ? BL_ENTRY_CALL : BL_ENTRY_NONE);
}

/* A track that does not end on the empty stack shows that its calls were still under way. */
static void end(Process *process) {
  bl_call_stack_clear(&process->stack);
  if (process->has_span)
    move(process, 0, 0, BL_ENTRY_NONE);
  process->has_span = false;
  bl_track_writer_release(process->tracker->context.writer, track_of(process));
}

static void track_call(Stacks *tracker, BlCallStack *stack, const BlEvent *event) {
  /* A call that is a message to a tool has other uses for these members. */
  uint32_t caller = event->kind == BL_EVENT_CALL ? event->call.caller : 0;
  if (caller == BL_CALLERS_IN_DUMP) {
    bl_call_stack_assume(stack, event->text);
  } else if (caller) {
    uint32_t outermost = stack->depth > 1 ? stack->frames[0].node : 0;
    bl_call_stack_resume(stack, caller == BL_CALLER_UNDEFINED ? 0 : caller);
    if (outermost && stack->depth == 1 && stack->frames[0].node != outermost)
      tracker->context.node->contents |= BL_HAS_CUT_STACKS;
  } else if (!bl_id_set_has(tracker->context.ingest->input_counts->returning_functions, event->function)) {
    tracker->context.node->contents |= BL_HAS_CALLS_WITHOUT_CALLER;
    bl_call_stack_call_blindly(stack, event->function);
    return;
  }
  bl_call_stack_call(stack, event->function);
}

static void apply(Stacks *tracker, Process *process, const BlEvent *event) {
  if (bl_event_is(event, BL_RUN_KINDS))
    process->is_out = bl_event_is(event, BL_OUT_KINDS);
  else if (bl_event_is(event, BL_GC_KINDS))
    process->is_in_gc = event->kind == BL_EVENT_GC_START;
  else if (bl_event_is(event, BL_CALL_KINDS))
    process->is_out = process->is_in_gc = false;
  bool is_call = event->kind == BL_EVENT_CALL;
  if (G_UNLIKELY(tracker->unwanted_functions) && (is_call || event->kind == BL_EVENT_RETURN_TO) &&
      bl_unwanted_calls_hide(&process->unwanted, &process->stack, event,
                             is_call && bl_id_set_has(tracker->unwanted_functions, event->function)))
    return;
  if (bl_event_is_call(event))
    track_call(tracker, &process->stack, event);
  else if (event->kind == BL_EVENT_RETURN_TO)
    bl_call_stack_return_to(&process->stack, event->function);
  else if (event->kind == BL_EVENT_RETURN_FROM)
    bl_call_stack_return_from(&process->stack, event->function);
}

static void track_record(Stacks *tracker, Process *process, const BlEvent *event) {
  if (G_UNLIKELY(!process->is_listed)) {
    process->is_listed = true;
    g_ptr_array_add(tracker->listed, process);
  }
  const BlNode *node = tracker->context.node;
  bool is_timed = bl_event_is_timed(event);
  tracker->now_ns = event->time_ns;
  apply(tracker, process, event);
  /* A call whose end cannot be placed is only counted. */
  if (!(node->contents & BL_HAS_RETURNS) || (!is_timed && node->duration_ns != BL_UNKNOWN) ||
      event->kind == BL_EVENT_EXIT)
    process->stack.depth = 0;
  settle(process);
  /* Nothing shows that it went on running past its last record. */
  bool is_last = is_timed && --process->records_left == 0 && !process->is_out;
  if (is_last || event->kind == BL_EVENT_EXIT)
    end(process);
}

/* The calls that are under way end unseen. */
static void pause_tracing(Stacks *tracker, int64_t time_ns) {
  tracker->now_ns = time_ns;
  for (guint i = 0; i < tracker->listed->len; i++) {
    Process *process = tracker->listed->pdata[i];
    process->is_listed = false;
    process->stack.depth = 0;
    g_clear_pointer(&process->unwanted, g_array_unref);
    settle(process);
  }
  g_ptr_array_set_size(tracker->listed, 0);
}

static void track(gpointer state, const BlEvent *events, size_t count) {
  Stacks *tracker = state;
  for (const BlEvent *event = events; event < events + count; event++) {
    Process *process = bl_event_is(event, BL_TRACE_KINDS)
                           ? tracker->processes->pdata[bl_tracker_index_of(&tracker->context, event->subject)]
                           : NULL;
    if (process)
      track_record(tracker, process, event);
    else if (event->kind == BL_EVENT_PAUSE)
      pause_tracing(tracker, event->time_ns);
  }
}

/* The sums of the open segment are left out, so the pages of the code end a little before the timeline. */
static void write_open(gpointer state, BlTrackWriter *writer, int64_t now_ns) {
  const Stacks *tracker = state;
  for (guint i = 0; i < tracker->processes->len; i++) {
    const Process *process = tracker->processes->pdata[i];
    if (process && process->has_span && now_ns > process->since_ns)
      bl_track_writer_append(writer, track_of(process), (BlSpan){process->since_ns, now_ns},
                             (const uint64_t[]){process->owner.stack, process->flags});
  }
}

static void finish(gpointer state) {
  Stacks *tracker = state;
  tracker->now_ns = MAX(tracker->context.node->duration_ns, 0);
  for (guint i = 0; i < tracker->processes->len; i++)
    if (tracker->processes->pdata[i])
      end(tracker->processes->pdata[i]);
  bl_stack_sums_finish(tracker->sums);
}

const BlTracker bl_stack_tracker = {
    begin, free_tracker, update, .track = track, .write_open = write_open, .finish = finish};
