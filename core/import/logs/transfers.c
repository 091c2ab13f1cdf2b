/* Percept2's and Devo's logs of migrations, of messages between schedulers, and of traffic between nodes. */
#include "core/import/text/terms.h"

#include "core/base/limits.h"

#include <math.h>
#include <string.h>

#define NUMBER " *[-+.e\\d]+ *"

enum { LINES_JUDGED = 8 };

typedef struct {
  BlLog *log;
  GHashTable *queues; /* a pid, as a uint64_t → its latest */
  int64_t latest_ns;
} Reader;

static bool read_time(const BlTextTerm *term, double unit_ns, int64_t *time_ns) {
  double amount = 0;
  bool is_time =
      bl_text_term_amount(bl_text_term_at(term, 0), &amount) && amount * unit_ns <= BL_WALL_CLOCK_MAX_NS;
  *time_ns = is_time ? llround(amount * unit_ns) : 0;
  return is_time;
}

/* BL_UNKNOWN for anything but a whole number up to `most`. */
static int64_t read_count(const BlTextTerm *term, guint index, int64_t most) {
  double amount = 0;
  bool is_count = bl_text_term_amount(bl_text_term_at(term, index), &amount) && amount == floor(amount);
  return is_count && amount <= (double)most ? MIN((int64_t)amount, most) : BL_UNKNOWN;
}

static void add_between_schedulers(BlLog *log, BlTransfer transfer) {
  log->source.schedulers = MAX(log->source.schedulers, MAX(transfer.flow.from, transfer.flow.to));
  g_array_append_val(log->transfers, transfer);
}

/* {Secs, {pid, {0, Number, Serial}}, Queue} */
static bool take_migration(const BlTextTerm *term, gpointer data) {
  Reader *reader = data;
  const BlTextTerm *pid = bl_text_term_at(bl_text_term_at(term, 1), 1);
  int64_t number = read_count(pid, 1, UINT32_MAX);
  int64_t serial = read_count(pid, 2, UINT32_MAX);
  int64_t queue = read_count(term, 2, BL_MAX_SCHEDULERS);
  int64_t time_ns = 0;
  if (!bl_text_term_is_tuple(term, 3) || !read_time(term, 1e9, &time_ns) || number < 0 || serial < 0 ||
      queue < 1)
    return false;
  uint64_t key = (uint64_t)serial << 32 | (uint64_t)number;
  uint32_t before = GPOINTER_TO_UINT(g_hash_table_lookup(reader->queues, &key));
  g_hash_table_insert(reader->queues, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(queue));
  if (before != queue)
    add_between_schedulers(
        reader->log,
        (BlTransfer){time_ns, {before, (uint32_t)queue, 1, 0}, (uint32_t)number, (uint32_t)serial, true});
  reader->log->records++;
  return true;
}

/* {Secs, From, To, Bytes} */
static bool take_exchange(const BlTextTerm *term, gpointer data) {
  Reader *reader = data;
  int64_t from = read_count(term, 1, BL_MAX_SCHEDULERS);
  int64_t to = read_count(term, 2, BL_MAX_SCHEDULERS);
  int64_t bytes = read_count(term, 3, BL_TIME_MAX);
  int64_t time_ns = 0;
  if (!bl_text_term_is_tuple(term, 4) || !read_time(term, 1e9, &time_ns) || from < 1 || to < 1 || bytes < 0)
    return false;
  add_between_schedulers(reader->log,
                         (BlTransfer){time_ns, .flow = {(uint32_t)from, (uint32_t)to, 1, bytes}});
  reader->log->records++;
  return true;
}

static uint32_t read_node(BlLog *log, const BlTextTerm *ends, guint index) {
  const BlTextTerm *name = bl_text_term_at(ends, index);
  if (!bl_text_term_is_tuple(ends, 2) || name->bracket)
    return BL_NO_NODE;
  g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(name->word), "'\"", ' '));
  return bl_log_name_node(log, bare);
}

/* {Ms, [{{From, To}, Count, Bytes}, ...]} */
static bool take_interval(const BlTextTerm *term, gpointer data) {
  Reader *reader = data;
  BlLog *log = reader->log;
  int64_t time_ns = 0;
  if (!bl_text_term_is_tuple(term, 2) || !read_time(term, 1e6, &time_ns) ||
      !bl_text_term_is_list(bl_text_term_at(term, 1)))
    return false;
  guint kept = log->transfers->len;
  for (const BlTextTerm *item = bl_text_term_at(term, 1)->first; item; item = item->next) {
    BlTransfer transfer = {time_ns,
                           .flow = {read_node(log, item->first, 0), read_node(log, item->first, 1),
                                    read_count(item, 1, BL_TIME_MAX), read_count(item, 2, BL_TIME_MAX)}};
    if (transfer.flow.from == BL_NO_NODE || transfer.flow.to == BL_NO_NODE || transfer.flow.count < 0 ||
        transfer.flow.bytes < 0) {
      g_array_set_size(log->transfers, kept);
      return false;
    }
    g_array_append_val(log->transfers, transfer);
  }
  int64_t step_ns = MIN(time_ns - reader->latest_ns, BL_TIME_MAX / 4);
  if (step_ns > 0 && (log->records < 2 || step_ns < log->source.interval_ns))
    log->source.interval_ns = step_ns;
  reader->latest_ns = time_ns;
  log->records++;
  return true;
}

static bool read_terms(const BlImport *import, BlTextTermFunc take, BlContents contents, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  g_autoptr(GHashTable) queues = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  import->log->source.contents = contents;
  bl_text_terms_read(lines, take, &(Reader){import->log, queues, 0});
  return bl_lines_finish(lines, error);
}

static bool import_migrations(const BlImport *import, GError **error) {
  return read_terms(import, take_migration, BL_HAS_LOGGED_MIGRATIONS, error);
}

static bool import_exchanges(const BlImport *import, GError **error) {
  return read_terms(import, take_exchange, BL_HAS_LOGGED_EXCHANGES, error);
}

static bool import_traffic(const BlImport *import, GError **error) {
  return read_terms(import, take_interval, BL_HAS_TRAFFIC, error);
}

static bool recognise_migrations(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, LINES_JUDGED, "^\\{" NUMBER ", *\\{ *pid *,");
}

static bool recognise_exchanges(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, LINES_JUDGED,
                               "^\\{" NUMBER "," NUMBER "," NUMBER "," NUMBER "\\}");
}

static bool recognise_traffic(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, LINES_JUDGED, "^\\{" NUMBER ", *($|\\[ *($|\\]|\\{ *\\{))");
}

const BlImporter bl_migrations_importer = {"migrations", "migration", recognise_migrations, import_migrations,
                                           .kind = BL_INPUT_LOG};
const BlImporter bl_exchanges_importer = {"inter-scheduler", "message between schedulers",
                                          recognise_exchanges, import_exchanges, .kind = BL_INPUT_LOG};
const BlImporter bl_traffic_importer = {"inter-node", "interval of traffic", recognise_traffic,
                                        import_traffic, .kind = BL_INPUT_LOG};
