#include "core/export/report.h"

#include "core/base/error.h"
#include "core/export/output.h"

/* Text leaves out the node where there is only one, and gives a weight once: as a time, if it is one. */
BlColumn *bl_report_dup_columns(const BlReport *report, const BlRecording *recording,
                                const BlProfile *profile) {
  size_t count = 0;
  while (report->columns[count].key)
    count++;
  BlColumn *columns = g_memdup2(report->columns, (count + 1) * sizeof *columns);
  for (size_t i = 0; recording->nodes->len > 1 && i < count; i++)
    if (g_str_equal(columns[i].key, "node") || g_str_equal(columns[i].key, "to_node"))
      columns[i].heading = "Node";
  BlCellType needless = !profile || profile->unit == BL_UNIT_NS ? BL_CELL_AMOUNT : BL_CELL_DURATION;
  for (size_t i = 0; report->need && i < count; i++)
    columns[i].heading = columns[i].type == needless ? NULL : columns[i].heading;
  return columns;
}

static bool write_prepared(const BlReport *report, BlReader *reader, const BlReportQuery *query,
                           BlTableFormat format, const char *path, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlProfile *profile = bl_recording_profile(recording, query->profile.index);
  g_autofree char *obstacle = bl_profile_dup_obstacle(recording, query->profile.index, report->need);
  if (obstacle && profile)
    return bl_fail(error, BL_ERROR_INPUT, "%s", obstacle);
  g_autoptr(BlOutput) output = bl_reader_check(reader, error) ? bl_output_open(path, error) : NULL;
  if (!output)
    return false;
  if (format == BL_TABLE_TEXT && report->tell && !query->order && !query->most_rows) {
    report->tell(output->stream, reader, query);
    return bl_reader_check(reader, error) && bl_output_commit(output, error);
  }
  g_autofree BlColumn *columns = bl_report_dup_columns(report, recording, profile);
  g_autoptr(BlTable) table = bl_table_new(output->stream, format, columns, report->is_single);
  const char *order = query->order || format != BL_TABLE_TEXT ? query->order : report->order;
  if (order && !bl_table_sort(table, order, error))
    return false;
  if (query->most_rows)
    bl_table_limit(table, query->most_rows);
  if (!obstacle)
    report->fill(table, reader, query);
  if (!bl_reader_check(reader, error))
    return false;
  bl_table_finish(table);
  if (query->hides_vm)
    bl_write_line(output->stream, "This leaves out the VM’s own processes, which --all adds.");
  return bl_output_commit(output, error);
}

bool bl_report_write(const BlReport *report, BlReader *reader, const BlReportQuery *query,
                     BlTableFormat format, const char *path, GError **error) {
  BlReportQuery whole = *query;
  whole.hides_vm = query->hides_vm && format == BL_TABLE_TEXT && report->is_by_process && !query->actors &&
                   bl_id_set_count(query->actor_list->of_the_vm) > 0;
  gpointer prepared = report->prepare ? report->prepare(reader, query, error) : NULL;
  whole.prepared = prepared;
  bool is_written =
      (prepared || !report->prepare) && write_prepared(report, reader, &whole, format, path, error);
  if (prepared)
    report->release(prepared);
  return is_written;
}

BlProfileQuery bl_report_dup_profile_query(const BlReportQuery *query) {
  BlIdSet *processes = bl_id_set_new();
  for (guint i = 0; query->actors && i < query->actors->len; i++)
    bl_id_set_put(processes, g_array_index(query->actors, uint32_t, i), true);
  return (BlProfileQuery){query->range, processes, .options = query->profile};
}

const BlActor *bl_report_next_actor(BlReader *reader, const BlReportQuery *query, bool is_port,
                                    uint32_t *position) {
  uint32_t count = query->actors ? query->actors->len : query->actor_list->limit - 1;
  while (*position < count && bl_reader_is_ok(reader)) {
    uint32_t id = query->actors ? g_array_index(query->actors, uint32_t, *position) : *position + 1;
    ++*position;
    if (query->actor_list->actors[id].is_port == is_port &&
        !(query->hides_vm && bl_id_set_has(query->actor_list->of_the_vm, id)))
      return &query->actor_list->actors[id];
  }
  return NULL;
}
