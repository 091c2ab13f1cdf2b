#include "core/export/report.h"
#include "core/features/what-if/findings/gains.h"
#include "core/model/origin.h"

static const BlColumn finding_columns[] = {
    {"kind", "Kind", BL_CELL_TEXT},
    {"severity", "Severity", BL_CELL_TEXT},
    {"subject", "Subject", BL_CELL_NAME},
    {"node", NULL, BL_CELL_TEXT},
    {"pid", "Pid", BL_CELL_TEXT},
    {"from_ns", "From", BL_CELL_TIME},
    {"to_ns", "To", BL_CELL_TIME},
    {"cost_ns", "Cost", BL_CELL_DURATION},
    {"message", "Message", BL_CELL_TEXT},
    {"evidence", NULL, BL_CELL_TEXTS},
    {"advice", NULL, BL_CELL_TEXT},
    {"gain", NULL, BL_CELL_TEXT},
    {0},
};

static void fill_findings(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(GPtrArray) gains = bl_gains_predict(reader, query->findings);
  for (guint i = 0; i < query->findings->list->len; i++) {
    const BlFinding *finding = bl_findings_get(query->findings, i);
    const BlCell cells[] = {
        {.text = finding->detector->kind},
        {.text = bl_severity_names[finding->severity]},
        {.text = finding->subject},
        {.text = bl_recording_source(bl_reader_get_recording(reader), finding->node)->name},
        {.text = finding->pid},
        {.number = finding->span.from_ns},
        {.number = finding->span.to_ns},
        {.number = finding->costs_no_time ? BL_UNKNOWN : finding->cost_ns},
        {.text = finding->message},
        {.texts = finding->evidence},
        {.text = finding->advice},
        {.text = gains->pdata[i]},
    };
    bl_table_add_row(table, cells);
  }
}

static const BlColumn health_columns[] = {
    {"resource", "Resource", BL_CELL_TEXT},
    {"utilisation", NULL, BL_CELL_MEAN},
    {"saturation", NULL, BL_CELL_MEAN},
    {"errors", NULL, BL_CELL_COUNT},
    {"utilisation_text", "Utilisation", BL_CELL_TEXT},
    {"saturation_text", "Saturation", BL_CELL_TEXT},
    {"errors_text", "Errors", BL_CELL_TEXT},
    {0},
};

static void fill_health(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  for (unsigned i = 0; i < query->findings->health.count; i++) {
    const BlResource *resource = &query->findings->health.resources[i];
    const BlCell cells[] = {
        {.text = resource->name},
        {.mean = resource->value[BL_UTILISATION]},
        {.mean = resource->value[BL_SATURATION]},
        {.number = (int64_t)resource->value[BL_ERRORS]},
        {.text = resource->text[BL_UTILISATION]},
        {.text = resource->text[BL_SATURATION]},
        {.text = resource->text[BL_ERRORS]},
    };
    bl_table_add_row(table, cells);
  }
}

static void tell_findings(FILE *stream, BlReader *reader, const BlReportQuery *query) {
  const BlFindings *findings = query->findings;
  bl_write_line(stream, "%s", bl_findings_verdict(findings));
  for (guint i = 0; i < findings->remarks->len; i++)
    bl_write_line(stream, "%s", (const char *)findings->remarks->pdata[i]);
  if (findings->health.count > 0) {
    fputc('\n', stream);
    g_autoptr(BlTable) table = bl_table_new(stream, BL_TABLE_TEXT, health_columns, false);
    fill_health(table, reader, query);
    bl_table_finish(table);
  }
  if (findings->health.parallelism)
    bl_write_line(stream, "%s", findings->health.parallelism);
  fflush(stream);
  g_autoptr(GPtrArray) gains = bl_gains_predict(reader, findings);
  for (guint i = 0; i < findings->list->len; i++) {
    const BlFinding *finding = bl_findings_get(findings, i);
    g_autofree char *extent = bl_findings_dup_extent(findings, finding);
    fprintf(stream, "\n%u. %s, %s\n", i + 1, finding->detector->kind, bl_severity_names[finding->severity]);
    bl_write_line(stream, "   %s", finding->message);
    bl_write_line(stream, "   %s", extent);
    for (guint line = 0; line < finding->evidence->len; line++)
      bl_write_line(stream, "   - %s", (const char *)finding->evidence->pdata[line]);
    bl_write_line(stream, "   Try: %s", finding->advice);
    if (gains->pdata[i])
      bl_write_line(stream, "   Gain: %s", (const char *)gains->pdata[i]);
  }
  for (guint i = 0; i < findings->lacks->len; i++)
    fprintf(stream, "%s%s\n", i ? "" : "\n", (const char *)findings->lacks->pdata[i]);
  g_autofree char *origin = bl_recording_describe_origin(bl_reader_get_recording(reader));
  if (origin)
    bl_write_line(stream, "%s", origin);
}

const BlReport bl_findings_report = {.name = "findings",
                                     .description = "what is wrong, the most costly first",
                                     .columns = finding_columns,
                                     .needs_actor_list = true,
                                     .fill = fill_findings,
                                     .input = BL_REPORT_ON_FINDINGS,
                                     .tell = tell_findings};

const BlReport bl_health_report = {.name = "health",
                                   .description =
                                       "utilisation, saturation and errors of each kind of resource",
                                   .columns = health_columns,
                                   .needs_actor_list = true,
                                   .fill = fill_health,
                                   .input = BL_REPORT_ON_FINDINGS};
