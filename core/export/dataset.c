#include "core/export/dataset.h"

#include "core/base/error.h"
#include "core/export/output.h"
#include "core/export/parquet.h"
#include "core/features/registry.h"
#include "core/model/origin.h"

#include <errno.h>
#include <inttypes.h>

/* The day is UTC's. Hive's own word stands for none. */
static char *dup_partition(const BlRecording *recording) {
  enum { LONGEST_TITLE = 40, HASH_DIGITS = 12 };
  int64_t start_ns = bl_recording_find_start(recording);
  g_autoptr(GDateTime) start =
      start_ns == BL_UNKNOWN ? NULL : g_date_time_new_from_unix_utc(start_ns / BL_SECOND_NS);
  g_autofree char *day = start ? g_date_time_format(start, "%F") : g_strdup("__HIVE_DEFAULT_PARTITION__");
  g_autofree char *identity = g_strdup_printf("%s %" PRId64 " %" PRId64 " %" PRId64, recording->title,
                                              start_ns, recording->duration_ns, recording->records);
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
  g_autofree char *title = g_strcanon(g_strndup(recording->title, LONGEST_TITLE),
                                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');
  return g_strdup_printf("date=%s/recording=%s_%.*s", day, title, HASH_DIGITS, hash);
}

static bool write_table(const char *folder, const char *table, const char *partition, BlReader *reader,
                        GError **error) {
  g_autofree char *text = g_strconcat("SELECT * FROM ", table, NULL);
  g_autofree char *parent = g_build_filename(folder, table, partition, NULL);
  g_autofree char *path = g_build_filename(parent, "data.parquet", NULL);
  if (g_mkdir_with_parents(parent, 0777) != 0)
    return bl_fail_to_write(error, parent, g_strerror(errno));
  g_autoptr(BlSql) sql = bl_sql_start(reader, bl_all_streams(), text, error);
  g_autoptr(BlOutput) output = sql ? bl_output_open(path, error) : NULL;
  if (!output)
    return false;
  g_autofree BlSqlType *types = bl_sql_dup_declared_types(sql);
  BlParquet *parquet = bl_parquet_begin(output->stream, bl_sql_get_columns(sql), types);
  for (const BlSqlValue *values; !ferror(output->stream) && (values = bl_sql_next(sql));)
    bl_parquet_add_row(parquet, values);
  bl_parquet_end(parquet);
  return bl_sql_check(sql, error) && bl_output_commit(output, error);
}

bool bl_dataset_add(const char *folder, BlReader *reader, GError **error) {
  g_autofree char *partition = dup_partition(bl_reader_get_recording(reader));
  g_autoptr(GPtrArray) schema = bl_sql_dup_schema(reader, bl_all_streams());
  for (guint i = 0; i < schema->len; i++) {
    g_autofree char *table = g_strndup(schema->pdata[i], strcspn(schema->pdata[i], ":"));
    if (!write_table(folder, table, partition, reader, error))
      return false;
  }
  return bl_reader_check(reader, error);
}
