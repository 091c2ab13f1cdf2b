#include "core/export/json.h"

#include <json-glib/json-glib.h>
#include <string.h>

char *bl_json_dup_text(const char *text) {
  g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), text);
  g_autofree char *json = json_to_string(node, FALSE);
  /* json-glib 1.6 leaves U+001F as it is, which JSON forbids. */
  GString *escaped = g_string_new(json);
  g_string_replace(escaped, "\x1f", "\\u001f", 0);
  return g_string_free(escaped, FALSE);
}

void bl_json_write_text(FILE *stream, const char *text) {
  g_autofree char *json = bl_json_dup_text(text);
  fputs(json, stream);
}

void bl_write_amount(FILE *stream, double amount) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  size_t length = strlen(g_ascii_formatd(digits, sizeof digits, amount < 1e6 ? "%.9f" : "%.3f", amount));
  while (digits[length - 1] == '0')
    length--;
  fwrite(digits, 1, length - (digits[length - 1] == '.'), stream);
}
