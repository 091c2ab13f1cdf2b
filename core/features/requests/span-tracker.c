/* Pairs the ends of spans, and finds the span that each is inside: the innermost that is open in its process,
 * or else the one in which that process was spawned. Spans need not nest, nor end, so an end never closes any
 * but its own. */
#include "core/features/requests/streams.h"
#include "core/ingest/tracker.h"

enum { MOST_OPEN = 1 << 17, DEEPEST = 16, MOST_COMPARED = 32, ENDS_REMEMBERED = 1 << 14 };

typedef struct {
  uint32_t id;
  uint32_t name;
  uint32_t process;
  uint32_t parent;
  uint32_t request; /* the outermost span around it, or itself */
  uint32_t below;   /* the span that was innermost in its process before it */
  uint32_t depth;   /* of its function's calls within it */
  int64_t start_ns;
  BlSpanPayload start;
  GList by_age;
  GList by_key;
} Open;

typedef struct {
  uint32_t innermost;
  uint32_t inherited;
  uint32_t tag;
} Process;

typedef struct {
  const BlTrackerContext *context;
  GHashTable *open;   /* id → Open */
  GHashTable *by_key; /* a key → GQueue of Open, the oldest first */
  GQueue by_age;
  GArray *processes;
  uint32_t last_id;
  uint32_t ended[ENDS_REMEMBERED]; /* keys */
} Spans;

/* In a watch, the first span may be yet to come. */
static gpointer begin(const BlTrackerContext *context) {
  if (context->is_whole && !(context->node->contents & BL_HAS_SPANS))
    return NULL;
  Spans *spans = g_new0(Spans, 1);
  spans->context = context;
  spans->open = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  spans->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  spans->processes = g_array_new(FALSE, TRUE, sizeof(Process));
  return spans;
}

static void free_spans(gpointer state) {
  Spans *spans = state;
  g_hash_table_unref(spans->open);
  g_hash_table_unref(spans->by_key);
  g_array_unref(spans->processes);
  g_free(spans);
}

static void update(gpointer state) {
  Spans *spans = state;
  g_array_set_size(spans->processes, bl_tracker_count_actors(spans->context));
}

static Process *process_of(const Spans *spans, uint32_t actor) {
  return &g_array_index(spans->processes, Process, bl_tracker_index_of(spans->context, actor));
}

static Open *find(const Spans *spans, uint32_t id) {
  return id ? g_hash_table_lookup(spans->open, GUINT_TO_POINTER(id)) : NULL;
}

static void write_span(const Spans *spans, BlTrackWriter *writer, const Open *span, int64_t end_ns,
                       unsigned outcome, uint32_t ender) {
  const uint64_t values[BL_SPANS_COLUMNS] = {(uint64_t)(end_ns - CLAMP(span->start_ns, 0, end_ns)),
                                             span->name,
                                             span->process,
                                             span->id,
                                             span->parent,
                                             outcome,
                                             ender == span->process ? 0 : ender};
  bl_track_writer_append(writer, bl_node_track(&bl_spans_stream, spans->context->node_id),
                         (BlSpan){end_ns, end_ns}, values);
}

/* When a request ends, nothing that it left open is around later spans. */
static void leave_process(const Spans *spans, const Open *span) {
  uint32_t *link = &process_of(spans, span->process)->innermost;
  uint32_t *first = link;
  for (Open *above; *link != span->id && (above = find(spans, *link));)
    link = &above->below;
  if (*link == span->id)
    *(span->parent ? link : first) = span->below;
}

static void forget(Spans *spans, Open *span) {
  GQueue *alike = g_hash_table_lookup(spans->by_key, GUINT_TO_POINTER(span->start.key));
  leave_process(spans, span);
  g_queue_unlink(&spans->by_age, &span->by_age);
  g_queue_unlink(alike, &span->by_key);
  if (alike->length == 0)
    g_hash_table_remove(spans->by_key, GUINT_TO_POINTER(span->start.key));
  g_hash_table_remove(spans->open, GUINT_TO_POINTER(span->id));
}

/* An open span of the same event may never end, so it is taken to lie beside this one. Routers do nest. */
static Open describe(Spans *spans, const BlEvent *event) {
  Process *process = process_of(spans, event->subject);
  int depth = 0;
  for (const Open *around = find(spans, process->innermost); around; around = find(spans, around->below))
    if (++depth == DEEPEST || (around->start.event == event->span.event && event->span.role != BL_SPAN_ROUTE))
      process->innermost = around->below;
  if (event->span.role == BL_SPAN_REQUEST)
    process->innermost = process->inherited = 0;
  const Open *parent = find(spans, process->innermost ? process->innermost : process->inherited);
  uint32_t id = ++spans->last_id;
  Open span = {id,
               event->text,
               event->subject,
               parent ? parent->id : 0,
               parent ? parent->request : id,
               process->innermost,
               .start_ns = event->time_ns,
               .start = event->span};
  Open *request = parent && event->span.role == BL_SPAN_ROUTE ? find(spans, parent->request) : NULL;
  if (request) {
    request->name = span.name;
    span.name = event->span.event;
  }
  return span;
}

static void start(Spans *spans, const BlEvent *event) {
  gpointer key = GUINT_TO_POINTER(event->span.key);
  if (spans->by_age.length == MOST_OPEN) {
    write_span(spans, spans->context->writer, spans->by_age.head->data, event->time_ns, BL_OUTCOME_UNFINISHED,
               0);
    forget(spans, spans->by_age.head->data);
  }
  GQueue *alike = g_hash_table_lookup(spans->by_key, key);
  Open *latest = alike ? alike->tail->data : NULL;
  if (latest && event->span.role == BL_SPAN_FUNCTION && latest->process == event->subject) {
    latest->depth++;
    return;
  }
  Open *span = g_new(Open, 1);
  *span = describe(spans, event);
  span->by_age = span->by_key = (GList){.data = span};
  if (!alike)
    g_hash_table_insert(spans->by_key, key, alike = g_new0(GQueue, 1));
  g_queue_push_tail_link(alike, &span->by_key);
  g_queue_push_tail_link(&spans->by_age, &span->by_age);
  g_hash_table_insert(spans->open, GUINT_TO_POINTER(span->id), span);
  process_of(spans, event->subject)->innermost = span->id;
}

/* The lower, the likelier. A probe goes by its next argument, then by its process, and then oldest first. */
static int64_t rate_start(const Open *span, const BlEvent *end) {
  if (end->span.role == BL_SPAN_PROBE)
    return 2 * (span->start.duration_ns != end->span.duration_ns) + (span->process != end->subject);
  return ABS(end->time_ns - span->start_ns - end->span.duration_ns);
}

static Open *find_start(const Spans *spans, const BlEvent *end) {
  const GQueue *alike = g_hash_table_lookup(spans->by_key, GUINT_TO_POINTER(end->span.key));
  bool is_probe = end->span.role == BL_SPAN_PROBE;
  Open *best = NULL;
  int compared = 0;
  for (const GList *link = !alike     ? NULL
                           : is_probe ? alike->head
                                      : alike->tail;
       link && compared++ < (is_probe ? MOST_OPEN : MOST_COMPARED);
       link = is_probe ? link->next : link->prev) {
    Open *span = link->data;
    if (span->start.event == end->span.event && (!best || rate_start(span, end) < rate_start(best, end)))
      best = span;
    if (best && rate_start(best, end) == 0)
      break;
  }
  return best;
}

/* The program's own figure is the one that its users know, unless it cannot be in nanoseconds. */
static void take_duration(Open *span, const BlEvent *end) {
  enum { LARGEST_RATIO = 200 };
  int64_t elapsed_ns = end->time_ns - span->start_ns;
  if (end->span.role <= BL_SPAN_ROUTE && end->span.duration_ns > elapsed_ns / LARGEST_RATIO &&
      end->span.duration_ns < elapsed_ns + BL_SECOND_NS)
    span->start_ns = end->time_ns - end->span.duration_ns;
}

static unsigned outcome_of(const BlEvent *end) {
  return end->span.has_failed ? BL_OUTCOME_ERROR : BL_OUTCOME_OK;
}

static void stop(Spans *spans, const BlEvent *event) {
  uint32_t *ended = &spans->ended[event->span.key % ENDS_REMEMBERED];
  bool has_ended = *ended == event->span.key + 1;
  Open *span = find_start(spans, event);
  /* An end that lasted far longer than the open span has is that of an earlier one. */
  if (span && has_ended && event->span.role <= BL_SPAN_ROUTE &&
      event->span.duration_ns / 4 > event->time_ns - span->start_ns + 25 * BL_MILLISECOND_NS)
    span = NULL;
  if (!span) {
    write_span(spans, spans->context->writer,
               &(Open){++spans->last_id, event->text, event->subject, .start_ns = event->time_ns},
               event->time_ns, has_ended ? BL_OUTCOME_REPEATED : BL_OUTCOME_UNSTARTED, 0);
  } else if (span->depth-- == 0) {
    *ended = event->span.key + 1;
    take_duration(span, event);
    write_span(spans, spans->context->writer, span, event->time_ns,
               outcome_of(event) | (span->parent && !find(spans, span->parent) ? BL_SPAN_FLAG_NOT_NESTED : 0),
               event->subject);
    forget(spans, span);
  }
}

static void see_span(Spans *spans, BlEvent event) {
  Process *process = process_of(spans, event.subject);
  if (event.span.role == BL_SPAN_PROBE && event.kind != BL_EVENT_SPAN_TAG)
    event.span.key = (event.span.key ? event.span.key : process->tag) ^ event.text * 0x9e3779b9U;
  if (event.kind == BL_EVENT_SPAN_TAG) {
    process->tag = event.span.key;
  } else if (event.kind == BL_EVENT_SPAN_START) {
    start(spans, &event);
  } else if (event.kind == BL_EVENT_SPAN_STOP) {
    stop(spans, &event);
  } else {
    Open span = describe(spans, &event);
    span.start_ns -= event.span.duration_ns;
    write_span(spans, spans->context->writer, &span, event.time_ns,
               span.start_ns < 0 ? BL_OUTCOME_UNSTARTED : outcome_of(&event), 0);
  }
}

static void write_unfinished(const Spans *spans, BlTrackWriter *writer, int64_t now_ns) {
  for (const GList *link = spans->by_age.head; link; link = link->next)
    write_span(spans, writer, link->data, now_ns, BL_OUTCOME_UNFINISHED, 0);
}

/* Their ends will go unseen. */
static void abandon_open(Spans *spans, int64_t now_ns) {
  write_unfinished(spans, spans->context->writer, now_ns);
  while (spans->by_age.tail)
    forget(spans, spans->by_age.tail->data);
}

static void track(gpointer state, const BlEvent *events, size_t count) {
  Spans *spans = state;
  for (const BlEvent *event = events; event < events + count; event++) {
    if (bl_event_is(event, BL_SPAN_KINDS) && event->subject && bl_event_is_timed(event)) {
      see_span(spans, *event);
    } else if (event->kind == BL_EVENT_SPANS_PAUSE) {
      abandon_open(spans, event->time_ns);
    } else if (event->kind == BL_EVENT_SPAWN && event->peer && spans->by_age.length > 0 &&
               spans->context->actor_table->places[event->peer].node == spans->context->node_id) {
      const Process *parent = process_of(spans, event->subject);
      process_of(spans, event->peer)->inherited = parent->innermost ? parent->innermost : parent->inherited;
    }
  }
}

static void write_open(gpointer spans, BlTrackWriter *writer, int64_t now_ns) {
  if (!((const Spans *)spans)->context->is_whole)
    write_unfinished(spans, writer, now_ns);
}

static void finish(gpointer state) {
  const Spans *spans = state;
  write_unfinished(spans, spans->context->writer, spans->context->node->duration_ns);
}

const BlTracker bl_span_tracker = {
    begin, free_spans, update, .track = track, .write_open = write_open, .finish = finish};
