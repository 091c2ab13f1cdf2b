/* OTLP as JSON. Protobuf's JSON allows each name in two spellings, and a number as text. */
#include "core/import/text/json.h"
#include "core/base/hash.h"
#include "core/import/otlp/spans.h"

static JsonNode *get_value(JsonObject *span, const char *name, const char *other_name) {
  JsonNode *value = bl_json_get_value(span, name);
  return value ? value : bl_json_get_value(span, other_name);
}

/* Hex digits may be of either case. */
static uint64_t hash_id(JsonNode *id) {
  const char *text = id ? json_node_get_string(id) : NULL;
  g_autofree char *lower = text && *text ? g_ascii_strdown(text, -1) : NULL;
  return lower ? bl_hash(lower, strlen(lower)) : 0;
}

/* 0 for anything but a time. */
static uint64_t read_time(JsonNode *time) {
  guint64 time_ns = 0;
  if (time && json_node_get_string(time))
    g_ascii_string_to_unsigned(json_node_get_string(time), 10, 0, BL_WALL_CLOCK_MAX_NS, &time_ns, NULL);
  else if (time && json_node_get_double(time) > 0 &&
           json_node_get_double(time) < (double)BL_WALL_CLOCK_MAX_NS)
    time_ns = (guint64)json_node_get_int(time);
  return time_ns;
}

static void read_span(JsonObject *span, gpointer spans) {
  const char *name = bl_json_get_text(span, "name");
  JsonNode *code = bl_json_get_value(bl_json_get_object(span, "status"), "code");
  bl_otlp_spans_add(spans,
                    (BlOtlpSpan){hash_id(get_value(span, "traceId", "trace_id")),
                                 hash_id(get_value(span, "spanId", "span_id")),
                                 hash_id(get_value(span, "parentSpanId", "parent_span_id")), name,
                                 name ? strlen(name) : 0,
                                 read_time(get_value(span, "startTimeUnixNano", "start_time_unix_nano")),
                                 read_time(get_value(span, "endTimeUnixNano", "end_time_unix_nano")),
                                 code && (json_node_get_double(code) == BL_OTLP_STATUS_ERROR ||
                                          g_strcmp0(json_node_get_string(code), "STATUS_CODE_ERROR") == 0)});
}

static void read_scope(JsonObject *scope, gpointer spans) {
  bl_json_visit_array(scope, "spans", read_span, spans);
}

static void read_resource(JsonObject *resource, gpointer spans) {
  bl_json_visit_array(resource, "scopeSpans", read_scope, spans);
  bl_json_visit_array(resource, "scope_spans", read_scope, spans);
}

static void read_traces(JsonObject *traces, gpointer spans) {
  bl_json_visit_array(traces, "resourceSpans", read_resource, spans);
  bl_json_visit_array(traces, "resource_spans", read_resource, spans);
}

static bool import_json(const BlImport *import, GError **error) {
  g_autoptr(BlOtlpSpans) spans = bl_otlp_spans_new(import);
  g_autofree char *damage = bl_json_read_objects(import, read_traces, spans);
  return bl_otlp_spans_finish(spans, damage, error);
}

static bool recognise(const uint8_t *head, size_t size) {
  g_autofree char *text = g_strndup((const char *)head, size);
  return g_regex_match_simple("\\{\\s*\"resource(S|_s)pans\"\\s*:", text, G_REGEX_RAW, 0);
}

const BlImporter bl_otlp_importer = {"otlp", "span", recognise, import_json, .kind = BL_INPUT_LOG};
