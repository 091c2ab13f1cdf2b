#include "core/import/text/json.h"

#include "core/base/limits.h"

#include <inttypes.h>
#include <math.h>

/* The parser recurses without a bound of its own. */
enum { DEEPEST = 200 };

/* Gives the end of the object that starts here, or NULL with the reason. */
static const char *find_end(const char *at, const char *end, const char **fault) {
  int depth = 0;
  for (bool is_in_text = false; at < end && depth <= DEEPEST; at++) {
    if (*at == '"')
      is_in_text = !is_in_text;
    else if (is_in_text)
      at += *at == '\\' && at + 1 < end;
    else if (*at == '{' || *at == '[')
      depth++;
    else if ((*at == '}' || *at == ']') && --depth == 0)
      return at + 1;
  }
  *fault = depth > DEEPEST ? "is nested too deeply" : "is cut short";
  return NULL;
}

static char *describe(const char *file, const char *object, const char *fault) {
  int64_t line = 1;
  for (; file < object; file++)
    line += *file == '\n';
  return g_strdup_printf("the JSON that starts on line %" PRId64 " %s", line, fault);
}

char *bl_json_read_objects(const BlImport *import, BlJsonFunc take, gpointer data) {
  g_autoptr(GByteArray) file = g_byte_array_new();
  bl_input_read_array(import->input, file, BL_MAX_LOG_BYTES + 1);
  const char *start = (const char *)file->data;
  for (size_t done = 0; done < file->len && !g_cancellable_is_cancelled(import->cancellable);) {
    const char *object = memchr(start + done, '{', file->len - done);
    const char *fault = "is not valid";
    const char *end = object ? find_end(object, start + file->len, &fault) : NULL;
    g_autoptr(JsonParser) parser = json_parser_new();
    if (!object)
      break;
    if (end && !g_utf8_validate_len(object, (gsize)(end - object), NULL))
      return describe(start, object, "is not UTF-8 text; save the file as UTF-8");
    if (!end || !json_parser_load_from_data(parser, object, end - object, NULL) ||
        !json_parser_get_root(parser) || !JSON_NODE_HOLDS_OBJECT(json_parser_get_root(parser)))
      return describe(start, object, fault);
    take(json_node_get_object(json_parser_get_root(parser)), data);
    done = (size_t)(end - start);
  }
  return NULL;
}

static JsonNode *get_member(JsonObject *object, const char *name, JsonNodeType type) {
  JsonNode *node = object ? json_object_get_member(object, name) : NULL;
  return node && json_node_get_node_type(node) == type ? node : NULL;
}

JsonNode *bl_json_get_value(JsonObject *object, const char *name) {
  return get_member(object, name, JSON_NODE_VALUE);
}

JsonObject *bl_json_get_object(JsonObject *object, const char *name) {
  JsonNode *node = get_member(object, name, JSON_NODE_OBJECT);
  return node ? json_node_get_object(node) : NULL;
}

const char *bl_json_get_text(JsonObject *object, const char *name) {
  JsonNode *node = bl_json_get_value(object, name);
  return node ? json_node_get_string(node) : NULL;
}

JsonArray *bl_json_get_array(JsonObject *object, const char *name) {
  JsonNode *node = get_member(object, name, JSON_NODE_ARRAY);
  return node ? json_node_get_array(node) : NULL;
}

double bl_json_as_number(JsonNode *node) {
  GType type = node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_value_type(node) : G_TYPE_INVALID;
  return type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double(node) : NAN;
}

bool bl_json_head_has(const uint8_t *head, size_t size, const char *key) {
  g_autofree char *text = g_strndup((const char *)head, size);
  g_autofree char *pattern = g_strdup_printf("^(\\xef\\xbb\\xbf)?\\s*[[{].*\"%s\"\\s*:", key);
  return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

void bl_json_visit_array(JsonObject *object, const char *name, BlJsonFunc take, gpointer data) {
  JsonNode *node = get_member(object, name, JSON_NODE_ARRAY);
  for (guint i = 0; node && i < json_array_get_length(json_node_get_array(node)); i++) {
    JsonNode *element = json_array_get_element(json_node_get_array(node), i);
    if (JSON_NODE_HOLDS_OBJECT(element))
      take(json_node_get_object(element), data);
  }
}
