#include "core/ingest/stack-tracker.h"

#include "core/ingest/call-stack.h"
#include "core/ingest/stack-sums.h"
#include "core/ingest/strays.h"

typedef struct {
  BlCallStack stack; /* first, so that its callback finds the rest */
  BlStackTracker *tracker;
  BlStackOwner owner;
  /* The span that is open. */
  int64_t since_ns;
  uint64_t flags;
  uint32_t depth;
  bool has_span;
  bool is_out;
  bool is_in_gc;
  uint64_t records_left;
  GArray *strays;
} Process;

struct BlStackTracker {
  BlStackContext context;
  BlStackSums *sums;
  const BlIdSet *stray_functions; /* NULL if there are none */
  int64_t now_ns;
  uint32_t suspend;
  uint32_t garbage_collect;
  uint32_t first_id;
  uint32_t count;
  Process *processes[]; /* NULL for one that makes no call */
};

static BlTrack track_of(const Process *process) {
  return (BlTrack){BL_STREAM_STACKS, process->owner.id, process->tracker->context.node_id};
}

static void move(Process *process, uint32_t stack, uint32_t depth, BlStackEntry entry) {
  BlStackTracker *tracker = process->tracker;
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

BlStackTracker *bl_stack_tracker_new(BlStackContext context) {
  uint32_t first_id = context.cast->first_of_node[context.node_id];
  uint32_t count = context.cast->first_of_node[context.node_id + 1] - first_id;
  BlStackTracker *tracker = g_malloc0(sizeof(BlStackTracker) + count * sizeof(Process *));
  *tracker = (BlStackTracker){
      .context = context,
      .sums = bl_stack_sums_new(context.writer, context.node_id, context.segment_moves),
      .suspend = bl_definitions_intern_named(context.definitions, BL_FUNCTION_SUSPEND, "", "suspend"),
      .garbage_collect =
          bl_definitions_intern_named(context.definitions, BL_FUNCTION_GC, "", "garbage_collect"),
      .first_id = first_id,
      .count = count};
  if (bl_id_set_count(bl_definitions_get_strays(context.definitions)) > 0)
    tracker->stray_functions = bl_definitions_get_strays(context.definitions);
  for (uint32_t i = 0; i < count; i++) {
    const BlMember *member = &context.cast->members[first_id + i];
    if (!member->has_calls)
      continue;
    tracker->processes[i] = g_new(Process, 1);
    *tracker->processes[i] =
        (Process){.stack = {.tree = bl_definitions_get_call_tree(context.definitions), .on_push = note_push},
                  .tracker = tracker,
                  .owner = {.id = first_id + i},
                  .records_left = member->seen.trace_records};
  }
  return tracker;
}

void bl_stack_tracker_free(BlStackTracker *tracker) {
  for (uint32_t i = 0; i < tracker->count; i++) {
    if (tracker->processes[i]) {
      bl_call_stack_clear(&tracker->processes[i]->stack);
      g_clear_pointer(&tracker->processes[i]->strays, g_array_unref);
    }
    g_free(tracker->processes[i]);
  }
  bl_stack_sums_free(tracker->sums);
  g_free(tracker);
}

/* Stores the stack as it now is, with a pseudo-function on top while the process does not run its own code.
 */
static void settle(Process *process) {
  const BlStackTracker *tracker = process->tracker;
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

static void track_call(BlStackTracker *tracker, BlCallStack *stack, const BlEvent *event) {
  /* A call that is a message to a tool has other uses for these members. */
  uint32_t caller = event->kind == BL_EVENT_CALL ? event->size : 0;
  if (caller == BL_CALLERS_IN_DUMP) {
    bl_call_stack_assume(stack, event->text);
  } else if (caller) {
    uint32_t outermost = stack->depth > 1 ? stack->frames[0].node : 0;
    bl_call_stack_resume(stack, caller == BL_CALLER_UNDEFINED ? 0 : caller);
    if (outermost && stack->depth == 1 && stack->frames[0].node != outermost)
      tracker->context.node->contents |= BL_HAS_CUT_STACKS;
  } else if (!bl_id_set_has(tracker->context.census->returning_functions, event->function)) {
    tracker->context.node->contents |= BL_HAS_CALLS_WITHOUT_CALLER;
    bl_call_stack_call_blindly(stack, event->function);
    return;
  }
  bl_call_stack_call(stack, event->function);
}

static void apply(BlStackTracker *tracker, Process *process, const BlEvent *event) {
  if (event->kind >= BL_EVENT_IN && event->kind <= BL_EVENT_OUT_EXITING)
    process->is_out = event->kind >= BL_EVENT_OUT;
  else if (event->kind == BL_EVENT_GC_START || event->kind == BL_EVENT_GC_END)
    process->is_in_gc = event->kind == BL_EVENT_GC_START;
  else if (bl_event_is_call_or_return(event))
    process->is_out = process->is_in_gc = false;
  bool is_call = event->kind == BL_EVENT_CALL;
  if (G_UNLIKELY(tracker->stray_functions) && (is_call || event->kind == BL_EVENT_RETURN_TO) &&
      bl_strays_hide(&process->strays, &process->stack, event,
                     is_call && bl_id_set_has(tracker->stray_functions, event->function)))
    return;
  if (bl_event_is_call(event))
    track_call(tracker, &process->stack, event);
  else if (event->kind == BL_EVENT_RETURN_TO)
    bl_call_stack_return_to(&process->stack, event->function);
  else if (event->kind == BL_EVENT_RETURN_FROM)
    bl_call_stack_return_from(&process->stack, event->function);
}

void bl_stack_tracker_track(BlStackTracker *tracker, const BlEvent *event) {
  Process *process = tracker->processes[event->subject - tracker->first_id];
  if (!process)
    return;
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

void bl_stack_tracker_pause(BlStackTracker *tracker, uint32_t id, int64_t time_ns) {
  Process *process = tracker->processes[id - tracker->first_id];
  if (!process)
    return;
  tracker->now_ns = time_ns;
  process->stack.depth = 0;
  g_clear_pointer(&process->strays, g_array_unref);
  settle(process);
}

void bl_stack_tracker_finish(BlStackTracker *tracker) {
  tracker->now_ns = MAX(tracker->context.node->duration_ns, 0);
  for (uint32_t i = 0; i < tracker->count; i++)
    if (tracker->processes[i])
      end(tracker->processes[i]);
  bl_stack_sums_finish(tracker->sums);
}
