#include "core/record/watch/node-history.h"

#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/record/watch/trigger.h"

/* An agent sends what its threads hold every 10 ms. The lag grows when events are later than that allows for.
 */
#define SHORTEST_LAG_NS (200 * BL_MILLISECOND_NS)
#define LONGEST_LAG_NS (10 * BL_SECOND_NS)

typedef struct {
  BlAgentInfo agent;
  BlSpoolDecoder *decoder;
  GPtrArray *warnings;
  BlVm vm; /* with no address until it has described itself */
  bool has_ended;
} Run;

typedef struct {
  int64_t time_ns;
  char *sentence;
} Alarm;

static void free_run(gpointer data) {
  Run *run = data;
  bl_spool_decoder_free(run->decoder);
  g_ptr_array_unref(run->warnings);
  g_free(run);
}

static void clear_alarm(gpointer alarm) {
  g_free(((Alarm *)alarm)->sentence);
}

BlNodeHistory *bl_node_history_new(BlIngest *ingest, uint32_t source, const char *key) {
  BlNodeHistory *node = g_new(BlNodeHistory, 1);
  *node = (BlNodeHistory){ingest,
                          source,
                          g_strdup(key),
                          NULL,
                          bl_log_new(""),
                          g_ptr_array_new_with_free_func(free_run),
                          g_array_new(FALSE, FALSE, sizeof(Alarm)),
                          .latest_ns = INT64_MIN,
                          .lag_ns = SHORTEST_LAG_NS};
  g_array_set_clear_func(node->alarms, clear_alarm);
  return node;
}

void bl_node_history_free(BlNodeHistory *node) {
  bl_node_history_end_run(node);
  g_ptr_array_unref(node->runs);
  g_array_unref(node->alarms);
  bl_log_free(node->log);
  g_free(node->key);
  g_free(node);
}

static Run *run_at(const BlNodeHistory *node, guint index) {
  return node->runs->pdata[index];
}

static Run *find_running(const BlNodeHistory *node) {
  Run *last = node->runs->len > 0 ? run_at(node, node->runs->len - 1) : NULL;
  return last && !last->has_ended ? last : NULL;
}

bool bl_node_history_can_go_on(const BlNodeHistory *node, const char *key, const BlAgentInfo *agent) {
  for (guint i = 0; agent->has_events && i < node->runs->len; i++)
    if (run_at(node, i)->agent.has_events && run_at(node, i)->agent.creation != agent->creation)
      return false;
  return key && g_strcmp0(node->key, key) == 0;
}

static bool push(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error) {
  BlNodeHistory *node = sink;
  int64_t earliest_ns = INT64_MAX;
  for (size_t i = 0; i < count; i++)
    earliest_ns = MIN(earliest_ns, events[i].time_ns);
  if (earliest_ns < node->watermark_ns) {
    node->has_late_events = true;
    node->lag_ns = CLAMP(2 * (node->latest_ns - earliest_ns), node->lag_ns, LONGEST_LAG_NS);
  }
  return bl_ingest_push(node->ingest, source, events, count, error);
}

void bl_node_history_begin_run(BlNodeHistory *node, const BlAgentInfo *agent) {
  bl_node_history_end_run(node);
  if (node->runs->len > 0)
    bl_spool_decoder_interrupt(run_at(node, node->runs->len - 1)->decoder);
  Run *run = g_new(Run, 1);
  *run = (Run){{NULL, agent->creation, agent->has_events, agent->is_traced}, .warnings = bl_warnings_new()};
  BlImport import = {.source = node->source,
                     .definitions = node->ingest->definitions,
                     .warnings = run->warnings,
                     .emit = push,
                     .sink = node,
                     .log = node->log};
  run->decoder = bl_spool_decoder_new(&import, agent->node);
  g_ptr_array_add(node->runs, run);
}

void bl_node_history_take(BlNodeHistory *node, BlTerm frame) {
  bl_spool_decoder_take(run_at(node, node->runs->len - 1)->decoder, frame);
}

static void mark(BlNodeHistory *node, BlEventKind kind, int64_t time_ns) {
  push(node, node->source, &(BlEvent){time_ns, .scheduler = BL_NO_SCHEDULER, .kind = kind}, 1, NULL);
}

/* Once any run has traced, the tracing has paused wherever none does. */
static void mark_pause(BlNodeHistory *node, const Run *run, int64_t start_ns) {
  int64_t paused_ns = INT64_MIN;
  bool has_traced = false;
  for (guint i = node->runs->len - 1; !has_traced && i-- > 0;) {
    const Run *before = run_at(node, i);
    if (!before->agent.has_events || !before->vm.address || before->vm.extent.to_ns <= node->cut.events_ns)
      continue;
    has_traced = before->agent.is_traced;
    paused_ns =
        has_traced ? before->vm.extent.to_ns : MAX(before->vm.extent.from_ns, node->cut.events_ns + 1);
  }
  if (paused_ns == INT64_MIN || !(has_traced || run->agent.is_traced))
    return;
  mark(node, BL_EVENT_PAUSE, paused_ns);
  if (run->agent.is_traced)
    mark(node, BL_EVENT_RESUME, MAX(start_ns, paused_ns));
}

/* An agent can end between two bursts, and the next begins with one. */
static void end_budget_pause(BlNodeHistory *node, int64_t time_ns) {
  BlEvent ends[] = {
      {time_ns, .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_RESUME, .pause.is_for_budget = true},
      {time_ns, .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_SPANS_RESUME, .pause.is_for_budget = true}};
  BlContents contents = 0;
  for (guint i = 0; i + 1 < node->runs->len; i++)
    contents |= run_at(node, i)->vm.contents;
  if (contents & BL_HAS_BURSTS)
    push(node, node->source, ends, G_N_ELEMENTS(ends), NULL);
}

static void follow_run(BlNodeHistory *node, Run *run) {
  const BlVm *vm = bl_spool_decoder_get_vm(run->decoder);
  if (!vm)
    return;
  if (!run->vm.address && run->agent.has_events) {
    mark_pause(node, run, vm->extent.from_ns);
    end_budget_pause(node, vm->extent.from_ns);
  }
  run->vm = *vm;
  if (vm->extent.to_ns > node->latest_ns) {
    node->latest_ns = vm->extent.to_ns;
    node->heard_us = g_get_monotonic_time();
  }
  bl_spool_decoder_find_unwanted(run->decoder, node->ingest->definitions);
}

/* Its ingest is in memory, so nothing here can fail. */
void bl_node_history_end_run(BlNodeHistory *node) {
  Run *run = find_running(node);
  if (!run)
    return;
  run->has_ended = true;
  bl_spool_decoder_end(run->decoder, NULL);
  follow_run(node, run);
}

static void define_vm(const BlNodeHistory *node) {
  BlVm vm;
  if (bl_node_history_describe(node, node->cut, &vm))
    bl_definitions_add_vm(node->ingest->definitions, vm);
  else
    bl_definitions_remove_vm(node->ingest->definitions, node->source);
}

static int64_t find_last_reading(const BlLog *log) {
  int64_t last_ns = 0;
  for (guint i = 0; i < log->series->len; i++) {
    const GArray *readings = ((const BlLogSeries *)log->series->pdata[i])->readings;
    if (readings->len > 0)
      last_ns = MAX(last_ns, g_array_index(readings, BlReading, readings->len - 1).time_ns);
  }
  return last_ns;
}

char *bl_node_history_flush(BlNodeHistory *node, const GArray *triggers) {
  Run *run = find_running(node);
  if (run) {
    bl_spool_decoder_flush(run->decoder, NULL);
    follow_run(node, run);
  }
  define_vm(node);
  g_autofree char *sentence = bl_triggers_check(triggers, node->log, node->checked_ns);
  node->checked_ns = find_last_reading(node->log);
  if (!sentence)
    return NULL;
  Alarm alarm = {node->checked_ns, g_strconcat(node->log->source.name, " ", sentence, NULL)};
  g_array_append_val(node->alarms, alarm);
  return g_strdup(alarm.sentence);
}

int64_t bl_node_history_find_oldest(const BlNodeHistory *node) {
  guint first = 0;
  while (first + 1 < node->runs->len && !run_at(node, first)->vm.address)
    first++;
  return MAX(node->cut.log_ns, run_at(node, first)->vm.extent.from_ns);
}

int64_t bl_node_history_count_bytes(const BlNodeHistory *node) {
  return bl_sorter_count_bytes(node->ingest->sorter, node->source, INT64_MIN) + bl_log_count_bytes(node->log);
}

BlCut bl_node_history_find_cut(const BlNodeHistory *node, int64_t since_ns, int64_t most_bytes) {
  BlCut cut = {MAX(since_ns, node->cut.events_ns), MAX(since_ns, node->cut.log_ns)};
  int64_t log_bytes = bl_log_count_bytes(node->log);
  if (node->latest_ns <= cut.events_ns && node->latest_ns <= cut.log_ns)
    return cut;
  if (log_bytes > most_bytes) {
    double length_ns = (double)(node->latest_ns - bl_node_history_find_oldest(node));
    cut.log_ns =
        MAX(cut.log_ns, node->latest_ns - (int64_t)(length_ns * (double)most_bytes / (double)log_bytes));
  }
  const BlSorter *sorter = node->ingest->sorter;
  int64_t room = MAX(most_bytes - log_bytes, 0);
  if (bl_sorter_count_bytes(sorter, node->source, cut.events_ns) <= room)
    return cut;
  /* The earliest time at which the events fit, by bisection. */
  for (int64_t fitting_ns = node->latest_ns; cut.events_ns < fitting_ns;) {
    int64_t middle_ns = cut.events_ns + (fitting_ns - cut.events_ns) / 2;
    if (bl_sorter_count_bytes(sorter, node->source, middle_ns) <= room)
      fitting_ns = middle_ns;
    else
      cut.events_ns = middle_ns + 1;
  }
  return cut;
}

static bool has_events_after(const Run *run, BlCut cut) {
  return run->vm.address && run->agent.has_events && run->vm.extent.to_ns > cut.events_ns;
}

/* Those with events, which may be only samples. */
static guint count_runs(const BlNodeHistory *node, BlCut cut, bool only_traced) {
  guint count = 0;
  for (guint i = 0; i < node->runs->len; i++)
    count += has_events_after(run_at(node, i), cut) && (!only_traced || run_at(node, i)->agent.is_traced);
  return count;
}

/* It is as its runs with events have it, if there are any. */
bool bl_node_history_describe(const BlNodeHistory *node, BlCut cut, BlVm *vm) {
  guint traced = count_runs(node, cut, false);
  *vm = (BlVm){.extent = {INT64_MAX, INT64_MIN}, .has_pauses = traced > 1};
  for (guint i = 0; i < node->runs->len; i++) {
    BlVm own = run_at(node, i)->vm;
    if (traced > 0 ? !has_events_after(run_at(node, i), cut) : !own.address || own.extent.to_ns < cut.log_ns)
      continue;
    own.contents = traced > 0 ? own.contents | vm->contents : 0;
    own.extent = bl_span_join(own.extent, vm->extent);
    own.has_pauses |= vm->has_pauses;
    *vm = own;
  }
  vm->extent.from_ns = MAX(vm->extent.from_ns, traced > 0 ? cut.events_ns : cut.log_ns);
  return vm->address != 0;
}

static void warn_once(GPtrArray *warnings, const BlWarning *warning) {
  for (guint i = 0; i < warnings->len; i++)
    if (g_str_equal(((const BlWarning *)warnings->pdata[i])->message, warning->message))
      return;
  bl_warn(warnings, warning->code, warning->count, "%s", warning->message);
}

void bl_node_history_warn(const BlNodeHistory *node, BlCut cut, GPtrArray *warnings) {
  const char *name = node->log->source.name;
  g_autoptr(GPtrArray) own = bl_warnings_new();
  for (guint i = 0; i < node->runs->len; i++) {
    const Run *run = run_at(node, i);
    if (!run->vm.address || run->vm.extent.to_ns < cut.log_ns)
      continue;
    bl_warnings_add_all(own, run->warnings);
    bl_spool_decoder_warn(run->decoder, own);
  }
  for (guint i = 0; i < node->alarms->len; i++)
    if (g_array_index(node->alarms, Alarm, i).time_ns >= cut.log_ns)
      bl_warn(own, "trigger", 1, "%s", g_array_index(node->alarms, Alarm, i).sentence);
  guint traced = count_runs(node, cut, true);
  if (traced > 1)
    bl_warn(own, "gaps", traced, "%s was traced in %s. Between them its processes’ states are unknown.", name,
            bl_format_plural(traced, "stretch", "stretches").text);
  if (cut.events_ns > cut.log_ns && count_runs(node, cut, false) > 0)
    bl_warn(own, "limit", 1,
            "%s has only its last %s in full, since no more fitted; --max-size raises that limit.", name,
            bl_format_duration(MAX(node->latest_ns - cut.events_ns, 0)).text);
  for (guint i = 0; i < own->len; i++)
    warn_once(warnings, own->pdata[i]);
}

void bl_node_history_cut(BlNodeHistory *node, BlCut cut, BlIdSet *needed_addresses) {
  g_autoptr(GHashTable) needed_series = g_hash_table_new(NULL, NULL);
  node->cut = cut;
  node->lag_ns = MAX(node->lag_ns / 2, SHORTEST_LAG_NS);
  while (node->runs->len > 1 && run_at(node, 0)->vm.extent.to_ns < cut.log_ns)
    g_ptr_array_remove_index(node->runs, 0);
  while (node->alarms->len > 0 && g_array_index(node->alarms, Alarm, 0).time_ns < cut.log_ns)
    g_array_remove_index(node->alarms, 0);
  for (guint i = 0; i < node->runs->len; i++)
    bl_spool_decoder_list_needs(run_at(node, i)->decoder, needed_addresses, needed_series);
  bl_log_forget(node->log, cut.log_ns, needed_series);
}

void bl_node_history_keep(BlNodeHistory *node, const BlIdSet *kept_addresses) {
  for (guint i = 0; i < node->runs->len; i++)
    bl_spool_decoder_forget(run_at(node, i)->decoder, kept_addresses);
  define_vm(node);
}

int64_t bl_node_history_advance(BlNodeHistory *node) {
  const Run *running = find_running(node);
  BlVm vm;
  if (count_runs(node, node->cut, false) == 0 || !bl_node_history_describe(node, node->cut, &vm))
    return INT64_MAX;
  int64_t settled_ns = running && running->agent.has_events ? node->latest_ns - node->lag_ns : INT64_MAX;
  node->watermark_ns = MAX(node->watermark_ns, MIN(vm.extent.to_ns, settled_ns));
  return node->watermark_ns;
}
