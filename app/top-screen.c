#include "app/top-screen.h"

#include "core/export/table.h"
#include "core/features/counters/series-plots.h"
#include "core/findings/findings.h"
#include "core/findings/hot-spots.h"

#include <math.h>

enum { MOST_ROWS = 60, BAR_WIDTH = 10, BARS_IN_A_LINE = 4, LONGEST_NAME = 44 };

#define RECENT_NS (2 * BL_SECOND_NS)

/* A section while it is being written. */
typedef struct {
  FILE *stream;
  char *text;
  size_t size;
  BlTable *table;
} Draft;

/* `columns` is NULL for plain lines. */
static void begin(Draft *draft, const BlColumn *columns) {
  draft->stream = open_memstream(&draft->text, &draft->size);
  draft->table = columns ? bl_table_new(draft->stream, BL_TABLE_TEXT, columns, false) : NULL;
}

static void end(Draft *draft, GArray *sections, guint usual_lines) {
  if (draft->table)
    bl_table_finish(draft->table);
  g_clear_pointer(&draft->table, bl_table_free);
  fclose(draft->stream);
  BlTopSection section = {g_strsplit(g_strchomp(draft->text), "\n", -1), usual_lines};
  free(draft->text);
  if (g_strv_length(section.lines) > 1)
    g_array_append_val(sections, section);
  else
    g_strfreev(section.lines);
}

static char *dup_shortened(const char *text) {
  return g_utf8_strlen(text, -1) > LONGEST_NAME
             ? g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(text, LONGEST_NAME - 1) - text), text)
             : g_strdup(text);
}

/* NAN if it has none. */
static double read_recent(BlReader *reader, const BlSeries *series) {
  int64_t end_ns = bl_reader_get_recording(reader)->duration_ns;
  g_autoptr(BlPlot) plot = bl_series_plot(reader, series, (BlSpan){MAX(end_ns - RECENT_NS, 0), end_ns}, 1);
  return bl_column_has_value(&plot->whole) ? bl_column_mean(&plot->whole) : NAN;
}

static double find_recent(BlReader *reader, uint32_t source, BlMetric metric, const char *subject) {
  const GArray *all = bl_reader_get_recording(reader)->series;
  for (guint i = 0; i < all->len; i++) {
    const BlSeries *series = &g_array_index(all, BlSeries, i);
    if (series->source == source && series->metric == metric &&
        (!subject || g_strcmp0(series->subject, subject) == 0))
      return read_recent(reader, series);
  }
  return NAN;
}

static BlCell count_of(double value) {
  return (BlCell){.number = isnan(value) ? BL_UNKNOWN : llround(value)};
}

static void add_nodes(GArray *sections, BlReader *reader) {
  static const BlColumn columns[] = {{"node", "Node", BL_CELL_TEXT},
                                     {"busy", "Busy", BL_CELL_SHARE},
                                     {"queued", "Queued", BL_CELL_COUNT},
                                     {"processes", "Processes", BL_CELL_COUNT},
                                     {"total", "Memory", BL_CELL_BYTES},
                                     {"heaps", "Heaps", BL_CELL_BYTES},
                                     {"binary", "Binaries", BL_CELL_BYTES},
                                     {"ets", "ETS", BL_CELL_BYTES},
                                     {0}};
  const BlRecording *recording = bl_reader_get_recording(reader);
  Draft draft;
  begin(&draft, columns);
  for (uint32_t id = recording->nodes->len; id < bl_recording_count_sources(recording); id++) {
    double busy = find_recent(reader, id, BL_METRIC_SCHEDULERS_BUSY, NULL) /
                  find_recent(reader, id, BL_METRIC_SCHEDULERS_ONLINE, NULL);
    bl_table_add_row(draft.table,
                     (const BlCell[]){{.text = bl_recording_source(recording, id)->name},
                                      {.mean = isnan(busy) ? -1 : busy},
                                      count_of(find_recent(reader, id, BL_METRIC_RUN_QUEUES, NULL)),
                                      count_of(find_recent(reader, id, BL_METRIC_PROCESSES, NULL)),
                                      count_of(find_recent(reader, id, BL_METRIC_MEMORY, "total")),
                                      count_of(find_recent(reader, id, BL_METRIC_MEMORY, "processes")),
                                      count_of(find_recent(reader, id, BL_METRIC_MEMORY, "binary")),
                                      count_of(find_recent(reader, id, BL_METRIC_MEMORY, "ets"))});
  }
  end(&draft, sections, 5);
}

/* Those of several nodes would fill the screen. */
static void add_schedulers(GArray *sections, BlReader *reader) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  Draft draft;
  begin(&draft, NULL);
  fputs("Schedulers", draft.stream);
  for (guint i = 0, shown = 0; recording->logs->len == 1 && i < recording->series->len; i++) {
    const BlSeries *series = &g_array_index(recording->series, BlSeries, i);
    uint32_t number = bl_series_find_scheduler(series, BL_METRIC_SCHEDULER_BUSY);
    double percent = number ? read_recent(reader, series) : NAN;
    if (!isnan(percent))
      fprintf(draft.stream, "%s%2u[%-*.*s%3.0f%%]", shown++ % BARS_IN_A_LINE ? " " : "\n", number, BAR_WIDTH,
              (int)lround(CLAMP(percent, 0, 100) * BAR_WIDTH / 100), "||||||||||", percent);
  }
  end(&draft, sections, 3);
}

/* The lines after the first are indented. */
static void write_wrapped(FILE *stream, const char *sentence, int columns) {
  g_auto(GStrv) words = g_strsplit(sentence, " ", -1);
  g_autoptr(GString) line = g_string_new(words[0]);
  for (guint i = 1; words[0] && words[i]; i++) {
    if (g_utf8_strlen(line->str, -1) + 1 + g_utf8_strlen(words[i], -1) > columns) {
      bl_write_line(stream, "%s", line->str);
      g_string_assign(line, " ");
    }
    g_string_append_printf(line, " %s", words[i]);
  }
  bl_write_line(stream, "%s", line->str);
}

static void add_findings(GArray *sections, const BlFindings *findings, int columns) {
  Draft draft;
  begin(&draft, NULL);
  fputs("Findings\n", draft.stream);
  for (guint i = 0; i < findings->serious; i++) {
    const BlFinding *finding = bl_findings_get(findings, i);
    g_autofree char *sentence =
        g_strconcat(bl_severity_names[finding->severity], ": ", finding->message, NULL);
    write_wrapped(draft.stream, sentence, columns);
  }
  if (findings->serious == 0)
    write_wrapped(draft.stream, bl_findings_verdict(findings), columns);
  end(&draft, sections, 6);
}

static void add_routes(GArray *sections, const BlRoutes *routes) {
  static const BlColumn columns[] = {{"rate", "Each s", BL_CELL_COUNT}, {"p50", "p50", BL_CELL_DURATION},
                                     {"p99", "p99", BL_CELL_DURATION},  {"errors", "Errors", BL_CELL_COUNT},
                                     {"route", "Route", BL_CELL_NAME},  {0}};
  Draft draft;
  begin(&draft, columns);
  for (guint i = 0; i < MIN(routes->list->len, MOST_ROWS); i++) {
    const BlRoute *route = routes->list->pdata[i];
    if (route->latency.count > 0 && route->kind != BL_ROUTE_OF_SPANS && !route->is_of_the_vm)
      bl_table_add_row(draft.table, (const BlCell[]){count_of(route->per_second),
                                                     {.number = route->latency.p50_ns},
                                                     {.number = route->latency.p99_ns},
                                                     {.number = route->outcomes[BL_OUTCOME_ERROR]},
                                                     {.text = route->name}});
  }
  end(&draft, sections, 4);
}

static void add_functions(GArray *sections, const BlRangeSummary *summary) {
  enum { MOST_FUNCTIONS = 8 };
  static const BlColumn columns[] = {
      {"share", "CPU", BL_CELL_SHARE}, {"function", "Hot function", BL_CELL_NAME}, {0}};
  g_auto(BlHotSpots) spots = bl_hot_spots_find(summary, BL_CPU_PROFILE, NULL, summary->range);
  Draft draft;
  begin(&draft, columns);
  for (guint i = 0; i < MIN(spots.list->len, MOST_FUNCTIONS); i++) {
    BlHotSpot spot = g_array_index(spots.list, BlHotSpot, i);
    bl_table_add_row(draft.table,
                     (const BlCell[]){{.mean = (double)spot.weight_ns / (double)MAX(spots.total_ns, 1)},
                                      {.text = bl_hot_spot_name(summary, spot)}});
  }
  end(&draft, sections, 4);
}

static void add_processes(GArray *sections, BlReader *reader, BlTopOrder order) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(GArray) rows = bl_reader_dup_top(reader, BL_SPAN_ALL);
  const BlColumn columns[] = {{"reductions", "Reductions/s", BL_CELL_COUNT},
                              {"memory", "Memory", BL_CELL_BYTES},
                              {"mailbox", "Mailbox", BL_CELL_COUNT},
                              {"pid", "Pid", BL_CELL_TEXT},
                              {"node", recording->logs->len > 1 ? "Node" : NULL, BL_CELL_TEXT},
                              {"name", "Process", BL_CELL_NAME},
                              {"function", "Current function", BL_CELL_NAME},
                              {0}};
  bl_top_sort(rows, order);
  Draft draft;
  begin(&draft, columns);
  for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++) {
    const BlTopRow *row = &g_array_index(rows, BlTopRow, i);
    g_autofree char *name = dup_shortened(row->name);
    bl_table_add_row(draft.table,
                     (const BlCell[]){{.number = row->reductions},
                                      {.number = row->memory},
                                      {.number = row->mailbox},
                                      {.text = row->pid},
                                      {.text = bl_recording_source(recording, row->source)->name},
                                      {.text = name},
                                      {.text = row->function}});
  }
  end(&draft, sections, 6);
}

static void clear_section(gpointer section) {
  g_strfreev(((BlTopSection *)section)->lines);
}

GArray *bl_top_screen_new(BlReader *reader, BlTopOrder order, int columns) {
  GArray *sections = g_array_new(FALSE, FALSE, sizeof(BlTopSection));
  g_array_set_clear_func(sections, clear_section);
  BlSpan range = bl_recording_axis(bl_reader_get_recording(reader));
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlFindings) findings = bl_findings_find(reader, actor_list, range);
  g_autoptr(BlRangeSummary) summary = bl_summary_new(reader, actor_list, range);
  add_nodes(sections, reader);
  add_schedulers(sections, reader);
  add_findings(sections, findings, columns);
  if (findings->survey.routes)
    add_routes(sections, findings->survey.routes);
  add_functions(sections, summary);
  add_processes(sections, reader, order);
  return sections;
}
