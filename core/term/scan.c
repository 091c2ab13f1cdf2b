#include "core/term/scan.h"

#include "core/term/put.h"

enum { DEEPEST = 200, MOST_NUMBERS = 6 };

static const char *scan(const char *at, GByteArray *bytes, int depth);

static const char *pass_blanks(const char *at) {
  return at + strspn(at, " \n");
}

static const char *scan_quoted(const char *at, GString *text) {
  char quote = *at++;
  for (; *at && *at != quote; at++)
    g_string_append_c(text, *(at += *at == '\\' && at[1]));
  return *at ? at + 1 : NULL;
}

static const char *scan_atom(const char *at, GByteArray *bytes) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (*at == '\'')
    at = scan_quoted(at, text);
  else
    for (; g_ascii_isalnum(*at) || *at == '_' || *at == '@' || (uint8_t)*at >= 0x80; at++)
      g_string_append_c(text, *at);
  bl_put_atom(bytes, text->str, text->len);
  return at;
}

/* "m:f" */
static const char *scan_names(const char *at, GByteArray *bytes) {
  at = scan_atom(pass_blanks(at), bytes);
  return at && *at == ':' ? scan_atom(at + 1, bytes) : NULL;
}

/* What follows the opening bracket. The shell's "..." is an atom. */
static const char *scan_items(const char *at, char closer, GByteArray *bytes, int depth, uint32_t *count) {
  for (*count = 0; *(at = pass_blanks(at)) != closer; ++*count) {
    size_t parting = *count == 0 ? 0 : g_str_has_prefix(at, "=>") ? 2 : *at == ',' || *at == '|';
    if ((*count > 0 && !parting) || !(at = scan(at + parting, bytes, depth + 1)))
      return NULL;
  }
  return at + 1;
}

static const char *scan_list(const char *at, char closer, GByteArray *bytes, int depth) {
  guint start = bytes->len;
  uint32_t count = 0;
  bl_put_byte(bytes, BL_TAG_LIST);
  bl_put_u32(bytes, 0);
  at = scan_items(at, closer, bytes, depth, &count);
  bl_set_u32(bytes->data + start + 1, count);
  bl_put_byte(count ? bytes : g_byte_array_set_size(bytes, start), BL_TAG_NIL);
  return at;
}

static const char *scan_braces(const char *at, bool is_map, GByteArray *bytes, int depth) {
  guint start = bytes->len;
  uint32_t count = 0;
  bl_put_byte(bytes, is_map ? BL_TAG_MAP : BL_TAG_LARGE_TUPLE);
  bl_put_u32(bytes, 0);
  at = scan_items(at, '}', bytes, depth, &count);
  if (is_map && count % 2 == 1)
    bl_put_byte(bytes, BL_TAG_NIL);
  bl_set_u32(bytes->data + start + 1, is_map ? (count + 1) / 2 : count);
  if (!is_map && count <= UINT8_MAX)
    g_byte_array_remove_range(bytes, start + 1, 3)->data[start] = BL_TAG_TUPLE;
  return at;
}

/* From the "<" of a pid, a port or a reference. */
static const char *scan_identifier(const char *at, uint8_t tag, GByteArray *bytes) {
  uint32_t numbers[MOST_NUMBERS] = {0};
  int count = 0;
  for (char *end = NULL; count < MOST_NUMBERS && *at == (count ? '.' : '<') && g_ascii_isdigit(at[1]);
       at = end)
    numbers[count++] = (uint32_t)g_ascii_strtoull(at + 1, &end, 10);
  g_autofree char *node =
      numbers[0] ? g_strdup_printf("node%u@unknown", numbers[0]) : g_strdup("nonode@nohost");
  int length = tag == BL_TAG_PID ? 2 : tag == BL_TAG_PORT ? 1 : 3;
  bl_put_byte(bytes, tag);
  if (tag == BL_TAG_REFERENCE)
    g_byte_array_append(bytes, (uint8_t[]){0, 3}, 2);
  bl_put_word(bytes, node);
  if (tag == BL_TAG_REFERENCE)
    bl_put_u32(bytes, 0);
  for (int i = 1; i <= length; i++)
    bl_put_u32(bytes, numbers[i]);
  if (tag != BL_TAG_REFERENCE)
    bl_put_u32(bytes, 0);
  return count > 1 && *at == '>' ? at + 1 : NULL;
}

/* Its line breaks depend on where it was printed, so they are left out. */
static const char *scan_opaque(const char *at, const char *ending, GByteArray *bytes) {
  g_autoptr(GString) text = g_string_new(NULL);
  while (at && *at && !g_str_has_prefix(at, ending)) {
    if (*at == '"')
      at = scan_quoted(at, text);
    else
      at = pass_blanks((g_string_append_c(text, *at), at + 1));
  }
  bl_put_binary(bytes, text->str, text->len);
  return at && *at ? at + strlen(ending) : NULL;
}

static const char *scan_string(const char *at, GByteArray *bytes) {
  g_autoptr(GString) text = g_string_new(NULL);
  at = scan_quoted(at, text);
  guint length = (guint)MIN(text->len, UINT16_MAX);
  g_byte_array_append(bytes, (uint8_t[]){BL_TAG_STRING, (uint8_t)(length >> 8), (uint8_t)length}, 3);
  g_byte_array_append(bytes, (const uint8_t *)text->str, length);
  return at && g_str_has_prefix(at, "...") ? at + 3 : at;
}

static const char *scan_number(const char *at, GByteArray *bytes) {
  char *end = NULL;
  int64_t integer = g_ascii_strtoll(at, &end, 10);
  if (end[0] != '.' || !g_ascii_isdigit(end[1])) {
    bl_put_integer(bytes, integer);
    return end;
  }
  union {
    double real;
    uint64_t bits;
  } number = {g_ascii_strtod(at, &end)};
  bl_put_byte(bytes, BL_TAG_FLOAT);
  bl_put_u32(bytes, (uint32_t)(number.bits >> 32));
  bl_put_u32(bytes, (uint32_t)number.bits);
  return end;
}

static const char *scan(const char *at, GByteArray *bytes, int depth) {
  at = pass_blanks(at);
  if (depth > DEEPEST)
    return NULL;
  if (*at == '{' || g_str_has_prefix(at, "#{"))
    return scan_braces(strchr(at, '{') + 1, *at == '#', bytes, depth);
  if (*at == '[')
    return scan_list(at + 1, ']', bytes, depth);
  if (g_str_has_prefix(at, "<<") || g_str_has_prefix(at, "#Fun<"))
    return scan_opaque(at + 2, *at == '<' ? ">>" : ">", bytes);
  if (*at == '<' || g_str_has_prefix(at, "#Port<") || g_str_has_prefix(at, "#Ref<"))
    return scan_identifier(strchr(at, '<'),
                           *at == '<'     ? BL_TAG_PID
                           : at[1] == 'P' ? BL_TAG_PORT
                                          : BL_TAG_REFERENCE,
                           bytes);
  if (*at == '"')
    return scan_string(at, bytes);
  if (g_ascii_isdigit(at[*at == '-']))
    return scan_number(at, bytes);
  if (g_str_has_prefix(at, "fun ")) {
    bl_put_byte(bytes, BL_TAG_EXPORT);
    at = scan_names(at + strlen("fun "), bytes);
    return at && *at == '/' && g_ascii_isdigit(at[1]) ? scan_number(at + 1, bytes) : NULL;
  }
  if (g_str_has_prefix(at, "...")) {
    bl_put_word(bytes, "...");
    return at + 3;
  }
  return *at == '\'' || g_ascii_islower(*at) || (uint8_t)*at >= 0x80 ? scan_atom(at, bytes) : NULL;
}

const char *bl_scan_term(const char *text, GByteArray *bytes) {
  return scan(text, bytes, 0);
}

const char *bl_scan_call(const char *text, GByteArray *bytes) {
  g_byte_array_append(bytes, (uint8_t[]){BL_TAG_TUPLE, 3}, 2);
  const char *at = scan_names(text, bytes);
  if (!at)
    return NULL;
  if (*at == '/' && g_ascii_isdigit(at[1]))
    return scan_number(at + 1, bytes);
  return *at == '(' ? scan_list(at + 1, ')', bytes, 0) : NULL;
}
