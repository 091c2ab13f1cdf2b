#include "core/import/otlp/spans.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/units.h"
#include "core/base/warnings.h"

enum { MOST_NAMES = 2000, LONGEST_NAME_BYTES = 200 };

struct BlOtlpSpans {
  const BlImport *import;
  GHashTable *names;
  GHashTable *ids; /* the hash of a trace's id and a span's → the span's id in the log */
  GArray *parents; /* such a hash for each span, or 0 */
  int64_t untimed;
};

BlOtlpSpans *bl_otlp_spans_new(const BlImport *import) {
  return g_memdup2(&(BlOtlpSpans){import, g_hash_table_new(g_str_hash, g_str_equal),
                                  g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                  0},
                   sizeof(BlOtlpSpans));
}

void bl_otlp_spans_free(BlOtlpSpans *spans) {
  g_hash_table_unref(spans->names);
  g_hash_table_unref(spans->ids);
  g_array_unref(spans->parents);
  g_free(spans);
}

/* Some programs name a span by its URL, whose query is left out. */
static const char *keep_name(const BlOtlpSpans *spans, const BlOtlpSpan *span) {
  g_autofree char *name =
      g_utf8_make_valid(span->name ? span->name : "", (gssize)MIN(span->name_length, LONGEST_NAME_BYTES));
  char *query = strchr(name, '?');
  if (query && memchr(name, '/', (size_t)(query - name)) && strchr(query, '='))
    *query = '\0';
  bool has_room = g_hash_table_size(spans->names) < MOST_NAMES || g_hash_table_contains(spans->names, name);
  char *kept = g_string_chunk_insert_const(spans->import->log->texts, !has_room ? "(others)"
                                                                      : *name   ? name
                                                                                : "(no name)");
  g_hash_table_add(spans->names, kept);
  return kept;
}

/* An exporter that retries sends a span twice. */
void bl_otlp_spans_add(BlOtlpSpans *spans, BlOtlpSpan span) {
  BlLog *log = spans->import->log;
  gpointer key = GSIZE_TO_POINTER(bl_hash_with(span.trace, span.id));
  if (span.start_ns > span.end_ns || span.end_ns > BL_WALL_CLOCK_MAX_NS ||
      (span.start_ns == 0 && span.end_ns > BL_WALL_CLOCK_MAX_NS / 10) || span.end_ns == 0) {
    spans->untimed++;
    return;
  }
  if (span.id && g_hash_table_contains(spans->ids, key))
    return;
  BlLogSpan row = {(int64_t)span.end_ns, (int64_t)(span.end_ns - span.start_ns), keep_name(spans, &span),
                   log->spans->len + 1, .has_failed = span.has_failed};
  g_hash_table_insert(spans->ids, key, GUINT_TO_POINTER(row.id));
  g_array_append_val(log->spans, row);
  g_array_append_vals(spans->parents, &(uint64_t){span.parent ? bl_hash_with(span.trace, span.parent) : 0},
                      1);
}

/* A span whose parent is in another file is a request here. */
bool bl_otlp_spans_finish(BlOtlpSpans *spans, const char *damage, GError **error) {
  const BlImport *import = spans->import;
  const char *name = bl_input_name(import->input);
  BlLog *log = import->log;
  for (guint i = 0; i < log->spans->len; i++) {
    BlLogSpan *row = &g_array_index(log->spans, BlLogSpan, i);
    row->parent = GPOINTER_TO_UINT(
        g_hash_table_lookup(spans->ids, GSIZE_TO_POINTER(g_array_index(spans->parents, uint64_t, i))));
    row->parent = row->parent == row->id ? 0 : row->parent;
  }
  log->records = log->spans->len;
  log->source.clock = BL_CLOCK_WALL;
  log->source.contents = BL_HAS_SPANS;
  if (g_cancellable_set_error_if_cancelled(import->cancellable, error))
    return false;
  if (damage && log->records == 0)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", name, damage);
  if (damage)
    bl_warn(import->warnings, "truncated", 1, "Only %s of %s could be read: %s.",
            bl_format_plural(log->records, "span", "spans").text, name, damage);
  if (spans->untimed > 0)
    bl_warn(import->warnings, "no_timestamps", spans->untimed,
            "%s has %s with no start or no end, which are left out.", name,
            bl_format_plural(spans->untimed, "span", "spans").text);
  return true;
}
