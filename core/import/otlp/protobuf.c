/* OTLP as protobuf: one message, or several with a length of four bytes before each, as a collector's file
 * exporter writes them. */
#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/varint.h"
#include "core/import/otlp/spans.h"
#include "core/term/term.h"
#include "resources/otlp.pb-c.h"

enum {
  LENGTH_BYTES = 4,
  FIRST_FIELD = 1 << 3 | 2,
  SECOND_FIELD = 2 << 3 | 2,
  TRACE_ID_BYTES = 16,
  SPAN_ID_BYTES = 8
};

static uint64_t hash_id(ProtobufCBinaryData id) {
  return id.len > 0 ? bl_hash(id.data, id.len) : 0;
}

static void read_scope(BlOtlpSpans *spans, const Otlp__Scope *scope) {
  for (size_t i = 0; i < scope->n_spans; i++) {
    const Otlp__Span *span = scope->spans[i];
    bl_otlp_spans_add(spans, (BlOtlpSpan){hash_id(span->trace_id), hash_id(span->span_id),
                                          hash_id(span->parent_span_id), (const char *)span->name.data,
                                          span->name.len, span->start_ns, span->end_ns,
                                          span->status && span->status->code == BL_OTLP_STATUS_ERROR});
  }
}

static bool read_message(BlOtlpSpans *spans, const uint8_t *bytes, size_t size) {
  Otlp__Traces *traces = otlp__traces__unpack(NULL, size, bytes);
  if (!traces)
    return false;
  for (size_t resource = 0; resource < traces->n_resources; resource++)
    for (size_t scope = 0; scope < traces->resources[resource]->n_scopes; scope++)
      read_scope(spans, traces->resources[resource]->scopes[scope]);
  otlp__traces__free_unpacked(traces, NULL);
  return true;
}

static bool import_protobuf(const BlImport *import, GError **error) {
  g_autoptr(BlOtlpSpans) spans = bl_otlp_spans_new(import);
  g_autoptr(GByteArray) file = g_byte_array_new();
  bl_input_read_array(import->input, file, BL_MAX_LOG_BYTES + 1);
  bool is_whole = file->len > 0;
  if (is_whole && file->data[0] == FIRST_FIELD) {
    is_whole = read_message(spans, file->data, file->len);
  } else {
    for (size_t at = 0, size = 0; is_whole && at < file->len; at += LENGTH_BYTES + size)
      is_whole = file->len - at >= LENGTH_BYTES &&
                 (size = bl_read_u32(file->data + at)) <= file->len - at - LENGTH_BYTES &&
                 read_message(spans, file->data + at + LENGTH_BYTES, size);
  }
  return bl_otlp_spans_finish(spans, is_whole ? NULL : "its protobuf is cut short or damaged", error);
}

/* Passes a field's tag and length, and with `skips` its bytes too. NULL if it is not there. */
static const uint8_t *pass_field(const uint8_t *at, const uint8_t *end, uint8_t tag, bool skips) {
  uint64_t size = 0;
  at = at && at < end && *at == tag ? bl_varint_get(at + 1, end, &size) : NULL;
  return at && skips ? (size <= (uint64_t)(end - at) ? at + size : NULL) : at;
}

/* The format has no signature, so this follows the way to the ids of the first span. */
static bool recognise(const uint8_t *head, size_t size) {
  const uint8_t *end = head + size;
  const uint8_t *at = pass_field(size > LENGTH_BYTES && head[0] != FIRST_FIELD ? head + LENGTH_BYTES : head,
                                 end, FIRST_FIELD, false);
  for (int level = 0; level < 2; level++) {
    const uint8_t *after = pass_field(at, end, FIRST_FIELD, true);
    at = pass_field(after ? after : at, end, SECOND_FIELD, false);
  }
  return at && end - at > TRACE_ID_BYTES + 3 && at[0] == FIRST_FIELD && at[1] == TRACE_ID_BYTES &&
         at[TRACE_ID_BYTES + 2] == SECOND_FIELD && at[TRACE_ID_BYTES + 3] == SPAN_ID_BYTES;
}

const BlImporter bl_otlp_protobuf_importer = {"otlp-protobuf", "span", recognise, import_protobuf,
                                              .kind = BL_INPUT_LOG};
