#include "core/export/report.h"

extern const BlReport bl_critical_path_report;

static const BlColumn share_columns[] = {
    BL_PROCESS_COLUMNS,
    {"entry", "Entry point", BL_CELL_NAME},
    {"total_ns", "On the path", BL_CELL_DURATION},
    {"running_ns", "Running", BL_CELL_DURATION},
    {"runnable_ns", "Runnable", BL_CELL_DURATION},
    {"gc_ns", "GC", BL_CELL_DURATION},
    {"network_ns", "Network", BL_CELL_DURATION},
    {"timer_ns", "Timer", BL_CELL_DURATION},
    {"other_ns", "Other waits", BL_CELL_DURATION},
    {0},
};

static void fill_shares(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  for (guint i = 0; i < query->path->shares->len; i++) {
    const BlPathShare *share = &g_array_index(query->path->shares, BlPathShare, i);
    const BlActor *process = &query->actor_list->actors[share->process];
    BlCell cells[G_N_ELEMENTS(share_columns)] = {
        BL_PROCESS_CELLS(reader, process), {.text = process->entry}, {.number = share->total_ns}};
    for (int part = 0; part < BL_N_CRITICAL_PARTS; part++)
      cells[G_N_ELEMENTS(share_columns) - 1 - BL_N_CRITICAL_PARTS + part].number = share->of[part];
    bl_table_add_row(table, cells);
  }
}

static void tell_shares(FILE *stream, BlReader *reader, const BlReportQuery *query) {
  const BlPathShare *whole = &query->path->whole;
  g_autofree char *summary = bl_path_describe(query->path);
  bl_write_line(stream, "%s", summary);
  fputc('\n', stream);
  for (int part = 0; part < BL_N_CRITICAL_PARTS; part++)
    fprintf(stream, "%-12s%5s  %s\n", bl_path_part_titles[part],
            bl_format_share(whole->of[part], whole->total_ns).text, bl_format_duration(whole->of[part]).text);
  fputc('\n', stream);
  g_autofree BlColumn *columns =
      bl_report_dup_columns(&bl_critical_path_report, bl_reader_get_recording(reader), NULL);
  g_autoptr(BlTable) table = bl_table_new(stream, BL_TABLE_TEXT, columns, false);
  fill_shares(table, reader, query);
  bl_table_finish(table);
}

static const BlColumn step_columns[] = {
    BL_PROCESS_COLUMNS,
    {"part", "Part", BL_CELL_TEXT},
    {"from_ns", "From", BL_CELL_TIME},
    {"to_ns", "To", BL_CELL_TIME},
    {"duration_ns", "Duration", BL_CELL_DURATION},
    {0},
};

static void fill_steps(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  for (guint i = query->path->pieces->len; i-- > 0;) {
    const BlPathPiece *piece = &g_array_index(query->path->pieces, BlPathPiece, i);
    const BlCell cells[] = {BL_PROCESS_CELLS(reader, &query->actor_list->actors[piece->process]),
                            {.text = bl_path_part_names[piece->part]},
                            {.number = piece->span.from_ns},
                            {.number = piece->span.to_ns},
                            {.number = bl_span_length(piece->span)}};
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_critical_path_report = {.name = "critical-path",
                                          .description = "what the end had to wait for, by process",
                                          .columns = share_columns,
                                          .needs_actor_list = true,
                                          .fill = fill_shares,
                                          .input = BL_REPORT_ON_PATH,
                                          .tell = tell_shares};

const BlReport bl_path_steps_report = {.name = "path-steps",
                                       .description = "the critical path, step by step",
                                       .columns = step_columns,
                                       .needs_actor_list = true,
                                       .fill = fill_steps,
                                       .input = BL_REPORT_ON_PATH};
