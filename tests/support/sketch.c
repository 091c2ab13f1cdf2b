#include "tests/support/sketch.h"

#include "core/base/hash.h"
#include "core/load/builder.h"

#define START_NS (1700000000 * BL_SECOND_NS)
#define NODE "app@host"

struct TestSketch {
  BlIngest *ingest;
  BlDefinitions *definitions;
  BlLog *log;
  double duration_ms;
  uint32_t source; /* of the latest node, like its name */
  uint32_t node;
  uint32_t processes;
  uint64_t messages;
  GHashTable *requests; /* a process → the number of its last one */
};

static int64_t to_time(double ms) {
  return START_NS + (int64_t)(ms * 1e6 + 0.5);
}

static uint32_t intern(TestSketch *sketch, const char *text) {
  return text ? bl_definitions_intern_text(sketch->definitions, text) : 0;
}

static uint32_t intern_function(TestSketch *sketch, const char *text) {
  g_auto(GStrv) parts = text ? g_strsplit(text, ":", 2) : NULL;
  if (parts && !parts[1])
    return bl_definitions_intern_named(sketch->definitions, BL_FUNCTION_NATIVE, "", text);
  return parts ? bl_definitions_intern_function(
                     sketch->definitions,
                     (BlFunction){intern(sketch, parts[0]), intern(sketch, parts[1]), 1, BL_FUNCTION_ERLANG})
               : 0;
}

static uint32_t intern_pid(TestSketch *sketch, uint32_t number) {
  return bl_definitions_intern_address(
      sketch->definitions, (BlAddress){.number = number, .source = sketch->source, .node = sketch->node});
}

static uint32_t source_of(const TestSketch *sketch, uint32_t process) {
  return bl_definitions_get_address(sketch->definitions, process)->source;
}

/* Each node's recording has its own address for a process. */
static uint32_t intern_peer(TestSketch *sketch, uint32_t subject, uint32_t peer) {
  BlAddress address = *bl_definitions_get_address(sketch->definitions, peer);
  address.source = source_of(sketch, subject);
  return bl_definitions_intern_address(sketch->definitions, address);
}

static void add(TestSketch *sketch, double at_ms, BlEvent event) {
  event.time_ns = to_time(at_ms);
  event.scheduler = event.scheduler ? event.scheduler : BL_NO_SCHEDULER;
  g_assert_true(bl_ingest_push(sketch->ingest, source_of(sketch, event.subject), &event, 1, NULL));
}

TestSketch *sketch_new(uint32_t schedulers, double duration_ms) {
  BlIngest *ingest = bl_ingest_new(NULL, BL_INGEST_BUDGET, NULL, NULL);
  TestSketch *sketch = g_new(TestSketch, 1);
  *sketch = (TestSketch){ingest, ingest->definitions, bl_log_new(NODE), duration_ms,
                         .requests = g_hash_table_new(NULL, NULL)};
  sketch->log->source.clock = BL_CLOCK_WALL;
  sketch->log->source.contents = BL_HAS_NODE_CLOCK;
  sketch_add_node(sketch, NODE, schedulers);
  return sketch;
}

void sketch_add_node(TestSketch *sketch, const char *name, uint32_t schedulers) {
  sketch->source = bl_ingest_add_source(sketch->ingest, name);
  sketch->node = intern(sketch, name);
  bl_definitions_add_vm(sketch->definitions,
                        (BlVm){sketch->source, intern_pid(sketch, 0), .facts = {"25", "nif", {0}},
                               .contents = BL_HAS_GC_TRACED | BL_HAS_MESSAGES_TRACED,
                               .schedulers = schedulers, .extent = {START_NS, to_time(sketch->duration_ms)},
                               .clock_error_ns = BL_UNKNOWN});
}

TestRecording sketch_finish(TestSketch *sketch) {
  g_autoptr(BlIngest) ingest = sketch->ingest;
  g_autoptr(BlLog) log = sketch->log;
  g_autoptr(GPtrArray) logs = g_ptr_array_new();
  if (log->series->len > 0)
    g_ptr_array_add(logs, log);
  g_hash_table_unref(sketch->requests);
  g_free(sketch);
  g_autoptr(BlBuilder) builder = bl_builder_new(ingest, "sketch", NULL, NULL, NULL);
  return test_recording(bl_builder_finish(builder, (BlAmendment){.logs = logs}, NULL));
}

uint32_t sketch_process(TestSketch *sketch, const char *name, const char *entry) {
  uint32_t process = intern_pid(sketch, ++sketch->processes);
  bl_definitions_add_hint(sketch->definitions,
                          (BlHint){process, intern(sketch, name), .entry = intern_function(sketch, entry)});
  add(sketch, 0, (BlEvent){.subject = process, .kind = BL_EVENT_PRESENT, .run.is_traced = true});
  return process;
}

uint32_t sketch_spawn(TestSketch *sketch, uint32_t parent, const char *entry, double at_ms) {
  uint32_t child = intern_pid(sketch, ++sketch->processes);
  add(sketch, at_ms,
      (BlEvent){.subject = child,
                .peer = parent,
                .function = intern_function(sketch, entry),
                .kind = BL_EVENT_SPAWNED});
  return child;
}

void sketch_exit(TestSketch *sketch, uint32_t process, double at_ms, const char *reason) {
  add(sketch, at_ms, (BlEvent){.subject = process, .text = intern(sketch, reason), .kind = BL_EVENT_EXIT});
}

void sketch_run(TestSketch *sketch, SketchRun run) {
  BlEvent event = {.subject = run.process, .scheduler = MAX(run.scheduler, 1), .kind = BL_EVENT_IN};
  add(sketch, run.from_ms, event);
  event.kind = BL_EVENT_OUT;
  event.function = intern_function(sketch, run.where);
  event.run.out_state = run.then ? run.then : BL_OUT_WAITING;
  add(sketch, run.to_ms, event);
}

void sketch_gc(TestSketch *sketch, uint32_t process, double from_ms, double to_ms) {
  add(sketch, from_ms, (BlEvent){.subject = process, .kind = BL_EVENT_GC_START});
  add(sketch, to_ms, (BlEvent){.subject = process, .kind = BL_EVENT_GC_END});
}

void sketch_message(TestSketch *sketch, SketchMessage message) {
  uint64_t number = ++sketch->messages;
  BlEvent event = {.subject = message.to,
                   .text = intern(sketch, message.label),
                   .kind = BL_EVENT_RECEIVE,
                   .message = {.size = message.size ? message.size : 40,
                               .role = message.role,
                               .hash = bl_hash_with(1, number)}};
  bool is_transfer = message.role == BL_ROLE_TRANSFER;
  event.peer = is_transfer ? message.from : 0;
  if (message.received_ms > 0)
    add(sketch, message.received_ms, event);
  if (!message.from || is_transfer)
    return;
  if (bl_role_is_request(message.role))
    g_hash_table_insert(sketch->requests, GUINT_TO_POINTER(message.from), GSIZE_TO_POINTER(number));
  event.kind = BL_EVENT_SEND;
  event.subject = message.from;
  event.peer = intern_peer(sketch, message.from, message.to);
  event.message.tag =
      message.role == BL_ROLE_REPLY
          ? GPOINTER_TO_SIZE(g_hash_table_lookup(sketch->requests, GUINT_TO_POINTER(message.to)))
      : bl_role_is_request(message.role) ? number
                                         : 0;
  add(sketch, message.sent_ms, event);
}

void sketch_series(TestSketch *sketch, BlMetric metric, const char *subject, double first, double last) {
  BlLogSeries *series = bl_log_add_metric(sketch->log, metric, subject);
  for (int ms = 0; ms < sketch->duration_ms; ms += 10)
    g_array_append_vals(series->readings,
                        &(BlReading){to_time(ms), first + (last - first) * ms / sketch->duration_ms}, 1);
}

void sketch_samples(TestSketch *sketch, uint32_t process, const char *profile, const char *stack,
                    double from_ms, double to_ms) {
  enum { PERIOD_MS = 4, MOST_FRAMES = 8 };
  g_auto(GStrv) names = g_strsplit(stack, " ", MOST_FRAMES);
  uint32_t frames[MOST_FRAMES];
  guint count = g_strv_length(names);
  for (guint i = 0; i < count; i++)
    frames[i] = intern_function(sketch, names[i]);
  bl_definitions_intern_profile(sketch->definitions, BL_CPU_PROFILE, BL_SHAPE_STACKS, BL_UNIT_NS);
  BlEvent event = {
      .subject = process,
      .text = bl_definitions_intern_stack(sketch->definitions, frames, count),
      .kind = BL_EVENT_SAMPLE,
      .sample = {bl_definitions_intern_profile(sketch->definitions, profile, BL_SHAPE_STACKS, BL_UNIT_NS),
                 PERIOD_MS * 1e6, BL_MEASURE_OWN}};
  for (int ms = (int)from_ms + PERIOD_MS; ms <= to_ms; ms += PERIOD_MS)
    add(sketch, ms, event);
}

void sketch_heap(TestSketch *sketch, uint32_t process, double first_bytes, double last_bytes) {
  for (int ms = 0; ms < sketch->duration_ms; ms += 50) {
    uint32_t words = (uint32_t)((first_bytes + (last_bytes - first_bytes) * ms / sketch->duration_ms) / 8);
    add(sketch, ms,
        (BlEvent){.subject = process, .kind = BL_EVENT_MEMORY, .memory = {words, words, 1, 0, 1}});
  }
  sketch_series(sketch, BL_METRIC_MEMORY, "processes", first_bytes, last_bytes);
  sketch_series(sketch, BL_METRIC_MEMORY, "total", first_bytes + 2e7, last_bytes + 2e7);
}

uint32_t sketch_port(TestSketch *sketch, uint32_t owner, const char *driver) {
  uint32_t port =
      bl_definitions_intern_address(sketch->definitions, (BlAddress){.number = ++sketch->processes,
                                                                     .source = sketch->source,
                                                                     .node = sketch->node,
                                                                     .kind = BL_ADDRESS_PORT});
  add(sketch, 0,
      (BlEvent){.subject = port, .peer = owner, .text = intern(sketch, driver), .kind = BL_EVENT_OPEN});
  return port;
}
