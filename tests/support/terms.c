#include "tests/support/terms.h"

#include "core/term/term.h"

static void put_byte(GByteArray *out, unsigned value) {
  g_byte_array_append(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_u32(GByteArray *out, uint32_t value) {
  g_byte_array_append(out, (const uint8_t *)&(uint32_t){GUINT32_TO_BE(value)}, 4);
}

static void patch_u32(GByteArray *out, guint at, uint32_t value) {
  memcpy(out->data + at, &(uint32_t){GUINT32_TO_BE(value)}, 4);
}

static void put_atom(GByteArray *out, const char *text, size_t length) {
  put_byte(out, BL_TAG_ATOM);
  put_byte(out, (unsigned)length);
  g_byte_array_append(out, (const uint8_t *)text, (guint)length);
}

static void put_integer(GByteArray *out, int64_t value) {
  if (value >= INT32_MIN && value <= INT32_MAX) {
    put_byte(out, BL_TAG_INTEGER);
    put_u32(out, (uint32_t)value);
    return;
  }
  put_byte(out, BL_TAG_BIG);
  put_byte(out, 8);
  put_byte(out, value < 0);
  g_byte_array_append(out, (const uint8_t *)&(uint64_t){GUINT64_TO_LE((uint64_t)ABS(value))}, 8);
}

static const char *put_identifier(GByteArray *out, const char *text) {
  char *end = NULL;
  uint32_t number = (uint32_t)g_ascii_strtoull(text + 1, &end, 10);
  const char *node = *end == ':' ? end + 1 : "nonode@nohost>";
  if (*text == '&')
    g_byte_array_append(out, (const uint8_t[]){BL_TAG_REFERENCE, 0, 1}, 3);
  else
    put_byte(out, *text == '<' ? BL_TAG_PID : BL_TAG_PORT);
  put_atom(out, node, strcspn(node, ">"));
  put_u32(out, *text == '&' ? 0 : number);
  put_u32(out, *text == '&' ? number : 0);
  if (*text != '<')
    return end;
  put_u32(out, 0);
  return strchr(end, '>') + 1;
}

static const char *put_term(GByteArray *out, const char *text);

static const char *put_container(GByteArray *out, const char *text) {
  bool is_tuple = *text++ == '{';
  if (*text == ']') {
    put_byte(out, BL_TAG_NIL);
    return text + 1;
  }
  put_byte(out, is_tuple ? BL_TAG_TUPLE : BL_TAG_LIST);
  guint count_at = out->len;
  g_byte_array_set_size(out, out->len + (is_tuple ? 1 : 4));
  uint32_t count = 0;
  for (; !strchr("}]|", *text); count++) {
    text = put_term(out, text);
    text += *text == ',';
  }
  if (is_tuple)
    out->data[count_at] = (uint8_t)count;
  else
    patch_u32(out, count_at, count);
  if (*text == '|')
    text = put_term(out, text + 1);
  else if (!is_tuple)
    put_byte(out, BL_TAG_NIL);
  return text + 1;
}

static const char *put_quoted(GByteArray *out, const char *text) {
  const char *end = strchr(text + 1, *text);
  size_t length = (size_t)(end - text - 1);
  if (*text == '\'') {
    put_atom(out, text + 1, length);
  } else {
    put_byte(out, BL_TAG_BINARY);
    put_u32(out, (uint32_t)length);
    g_byte_array_append(out, (const uint8_t *)text + 1, (guint)length);
  }
  return end + 1;
}

static const char *put_term(GByteArray *out, const char *text) {
  char *end = NULL;
  if (strchr("{[", *text))
    return put_container(out, text);
  if (strchr("<#&", *text))
    return put_identifier(out, text);
  if (strchr("'\"", *text))
    return put_quoted(out, text);
  if (*text == '@') {
    int64_t micro = g_ascii_strtoll(text + 1, &end, 10);
    g_autofree char *time = g_strdup_printf("{1700,%d,%d}", (int)(micro / 1000000), (int)(micro % 1000000));
    put_term(out, time);
    return end;
  }
  if (*text == '-' || g_ascii_isdigit(*text)) {
    put_integer(out, g_ascii_strtoll(text, &end, 10));
    return end;
  }
  size_t length = strcspn(text, ",|]} \n");
  put_atom(out, text, length);
  return text + length;
}

GByteArray *test_term(const char *text) {
  GByteArray *out = g_byte_array_new();
  g_assert_cmpstr(put_term(out, text), ==, "");
  return out;
}

GByteArray *test_trace(const char *text) {
  GByteArray *out = g_byte_array_new();
  while (*(text += strspn(text, " \n"))) {
    guint start = out->len;
    g_byte_array_append(out, (const uint8_t[]){0, 0, 0, 0, 0, BL_TERM_VERSION}, 6);
    text = put_term(out, text);
    patch_u32(out, start + 1, out->len - start - 5);
  }
  return out;
}

const char *test_write_trace(const char *name, const char *text) {
  g_autoptr(GByteArray) trace = test_trace(text);
  return test_write(name, trace->data, trace->len);
}

TestRecording test_import_text(const char *text) {
  return test_recording(test_import(test_write_trace("test.trc", text), NULL));
}
