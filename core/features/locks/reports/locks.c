#include "core/base/error.h"
#include "core/export/report.h"
#include "core/features/locks/lock-sums.h"

/* The text has each class, and so many of its locks that were waited for. */
enum { LOCKS_TOLD = 3 };

static const BlColumn columns[] = {
    {"kind", NULL, BL_CELL_TEXT},
    {"node", NULL, BL_CELL_TEXT},
    {"locks", "Locks", BL_CELL_COUNT},
    {"tries", "Tries", BL_CELL_COUNT},
    {"collisions", "Collisions", BL_CELL_COUNT},
    {"collision_share", "Share", BL_CELL_SHARE},
    {"wait_ns", "Waited", BL_CELL_DURATION},
    {"histogram", NULL, BL_CELL_TEXT},
    {"class", "Class", BL_CELL_TEXT},
    {"name", "Lock", BL_CELL_NAME},
    {0},
};

static gpointer prepare(BlReader *reader, const BlReportQuery *query, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (recording->contents & BL_HAS_LOCKS)
    return bl_lock_sums_find(reader, query->actor_list);
  bl_fail(error, BL_ERROR_INPUT, "%s cannot be shown. " BL_HOW_TO_COUNT_LOCKS, recording->title);
  return NULL;
}

/* "1024:3 2048:1" is three waits of about 1,024 ns and one of twice that. */
static char *dup_histogram(const BlLockSum *sum) {
  GString *text = g_string_new(NULL);
  for (int slot = 0; slot < BL_LOCK_SLOTS; slot++)
    if (sum->figures[BL_LOCK_FIRST_SLOT + slot] > 0)
      g_string_append_printf(text, "%s%d:%" G_GINT64_FORMAT, text->len ? " " : "", 1 << slot,
                             sum->figures[BL_LOCK_FIRST_SLOT + slot]);
  return g_string_free(text, text->len == 0);
}

static void add_row(BlTable *table, const BlRecording *recording, const BlLockSum *sum) {
  const int64_t *figures = sum->figures;
  g_autofree char *histogram = dup_histogram(sum);
  const BlCell cells[] = {
      {.text = sum->is_class ? "class" : "lock"},
      {.text = bl_recording_node_name(recording, sum->node)},
      {.number = sum->locks},
      {.number = figures[BL_LOCK_TRIES]},
      {.number = figures[BL_LOCK_COLLISIONS]},
      {.mean = (double)figures[BL_LOCK_COLLISIONS] / (double)MAX(figures[BL_LOCK_TRIES], 1)},
      {.number = figures[BL_LOCK_WAIT_NS]},
      {.text = histogram},
      {.text = sum->class},
      {.text = sum->name}};
  bl_table_add_row(table, cells);
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const GPtrArray *sums = query->prepared;
  for (guint i = 0; i < sums->len; i++)
    add_row(table, bl_reader_get_recording(reader), sums->pdata[i]);
}

static void tell(FILE *stream, BlReader *reader, const BlReportQuery *query) {
  const GPtrArray *sums = query->prepared;
  g_autoptr(BlTable) table = bl_table_new(stream, BL_TABLE_TEXT, columns, false);
  for (guint i = 0, told = 0; i < sums->len; i++) {
    const BlLockSum *sum = sums->pdata[i];
    told = sum->is_class ? 0 : told + 1;
    if (sum->is_class || (sum->name && told <= LOCKS_TOLD && sum->figures[BL_LOCK_COLLISIONS] > 0))
      add_row(table, bl_reader_get_recording(reader), sum);
  }
  bl_table_finish(table);
}

const BlReport bl_locks_report = {.name = "locks",
                                  .description =
                                      "tries, collisions and waits of the VM's locks, by class and by lock",
                                  .columns = columns,
                                  .needs_actor_list = true,
                                  .fill = fill,
                                  .prepare = prepare,
                                  .release = (GDestroyNotify)g_ptr_array_unref,
                                  .tell = tell};
