/* Percept's probe log: each trace record is a binary as Erlang prints it, followed by a dot. */
#include "core/base/limits.h"
#include "core/import/batch.h"
#include "core/import/text/lines.h"
#include "core/import/trace-port/record.h"

enum { LINES_JUDGED = 12 };

typedef struct {
  BlLines *lines;
  BlInterner *interner;
  BlBatch batch;
  GByteArray *record;
  int64_t first_line; /* of the record, or 0 between records */
  bool has_records;
} Reader;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, LINES_JUDGED, "^ *<< *131 *,");
}

static void skip_record(Reader *reader, int64_t last_line) {
  if (reader->first_line)
    bl_lines_skip(reader->lines, reader->first_line, MAX(last_line + 1 - reader->first_line, 1));
  reader->first_line = 0;
}

static bool end_record(Reader *reader) {
  BlEvent event;
  const GByteArray *record = reader->record;
  BlRecordKind kind = record->len > 0 ? bl_record_decode(reader->interner, record->data, record->len, &event)
                                      : BL_RECORD_DAMAGED;
  if (kind == BL_RECORD_EVENT)
    bl_batch_add(&reader->batch, event);
  if (kind != BL_RECORD_DAMAGED)
    reader->first_line = 0;
  return kind != BL_RECORD_DAMAGED;
}

/* Gives what follows the token, or NULL if there is none. */
static char *read_token(Reader *reader, char *at) {
  int64_t line = bl_lines_number(reader->lines);
  if (g_str_has_prefix(at, "<<")) {
    skip_record(reader, line - 1);
    reader->first_line = line;
    reader->has_records = true;
    g_byte_array_set_size(reader->record, 0);
    return at + 2;
  }
  if (*at == ' ' || *at == (reader->first_line ? ',' : '.'))
    return at + 1;
  if (!reader->first_line)
    return *at == '%' ? at + strlen(at) : NULL;
  if (g_str_has_prefix(at, ">>"))
    return end_record(reader) ? at + 2 : NULL;
  guint64 byte = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, &at, 10) : UINT64_MAX;
  if (byte > UINT8_MAX || reader->record->len == BL_MAX_RECORD_BYTES)
    return NULL;
  g_byte_array_append(reader->record, &(guint8){(guint8)byte}, 1);
  return at;
}

static bool import_log(const BlImport *import, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  g_autoptr(BlInterner) interner = bl_interner_new(import->definitions, import->source);
  g_autoptr(GByteArray) record = g_byte_array_new();
  Reader reader = {lines, interner, bl_batch_begin(import), record, 0, false};
  for (char *at = NULL; !reader.batch.error && (at = bl_lines_next(lines));) {
    while (at && *at)
      at = read_token(&reader, at);
    /* What stands above the first record is a title. */
    if (!at && !reader.first_line && reader.has_records)
      reader.first_line = bl_lines_number(lines);
    if (!at)
      skip_record(&reader, bl_lines_number(lines));
  }
  skip_record(&reader, bl_lines_number(lines));
  return bl_batch_end(&reader.batch, error) && bl_lines_finish(lines, error);
}

const BlImporter bl_percept_log_importer = {"percept-log", "trace record as text", recognise, import_log,
                                            .kind = BL_INPUT_EVENTS};
