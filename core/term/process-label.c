#include "core/term/process-label.h"

#include "core/term/cookie.h"
#include "core/term/items.h"
#include "core/term/label.h"

#include <inttypes.h>

enum { MOST_BYTES = 4 * BL_LONGEST_PROCESS_LABEL, MOST_ELEMENTS = 50, DEEPEST = 8, STRING_HEADER_BYTES = 3 };

#define ALIAS_PREFIX "Elixir."

static bool is_printable(gunichar character) {
  return g_unichar_validate(character) && (g_unichar_isprint(character) || g_unichar_isspace(character));
}

/* A binary that is not UTF-8 is no text, unless it was only cut within its last character. */
static char *dup_binary_text(BlTerm binary) {
  const char *bytes = (const char *)binary.bytes + BL_BINARY_HEADER_BYTES;
  size_t size = MIN(binary.size - BL_BINARY_HEADER_BYTES, MOST_BYTES);
  const char *end = NULL;
  if (!g_utf8_validate_len(bytes, size, &end) && (size < MOST_BYTES || bytes + size - end > 3))
    return NULL;
  for (const char *at = bytes; at < end; at = g_utf8_next_char(at))
    if (!is_printable(g_utf8_get_char(at)))
      return NULL;
  return g_strndup(bytes, (gsize)(end - bytes));
}

/* NULL unless it is a binary or a list of characters. */
static char *dup_text(BlTerm term) {
  if (term.bytes[0] == BL_TAG_BINARY)
    return dup_binary_text(term);
  g_autoptr(GString) text = g_string_new(NULL);
  bool is_text = term.bytes[0] == BL_TAG_STRING || term.bytes[0] == BL_TAG_LIST;
  for (size_t i = STRING_HEADER_BYTES;
       term.bytes[0] == BL_TAG_STRING && i < term.size && text->len < MOST_BYTES; i++) {
    is_text &= is_printable(term.bytes[i]);
    g_string_append_unichar(text, term.bytes[i]);
  }
  BlItems items = bl_items_of(term);
  for (BlTerm item; is_text && text->len < MOST_BYTES && bl_items_next(&items, &item);) {
    int64_t code = 0;
    if ((is_text = bl_term_integer(item, &code) && code == (gunichar)code && is_printable((gunichar)code)))
      g_string_append_unichar(text, (gunichar)code);
  }
  return is_text ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

static char *dup_atom(BlTerm term) {
  BlAtom atom;
  return bl_term_atom(term, &atom) && bl_looks_like_cookie(atom.text, atom.length) ? g_strdup("_")
                                                                                   : bl_term_dup_atom(term);
}

typedef struct {
  GString *text;
  bool is_elixir;
} Printer;

static void print_atom(const Printer *printer, BlTerm term) {
  g_autofree char *atom = dup_atom(term);
  if (g_str_equal(atom, "_") || g_str_equal(atom, "..."))
    g_string_append(printer->text, *atom == '_' ? "_" : "…");
  else if (!printer->is_elixir)
    bl_label_name(printer->text, term);
  else if (g_str_has_prefix(atom, ALIAS_PREFIX))
    g_string_append(printer->text, atom + strlen(ALIAS_PREFIX));
  else
    g_string_append_printf(printer->text, g_regex_match_simple("^\\w+[?!]?$", atom, 0, 0) ? ":%s" : ":\"%s\"",
                           atom);
}

static void print_term(const Printer *printer, BlTerm term, int depth);

static void print_elements(const Printer *printer, BlTerm term, int depth) {
  BlTerm elements[MOST_ELEMENTS];
  bool is_tuple = term.bytes[0] == BL_TAG_TUPLE;
  int64_t count =
      is_tuple ? bl_term_tuple(term, elements, MOST_ELEMENTS) : bl_term_list(term, elements, MOST_ELEMENTS);
  g_string_append_c(printer->text, is_tuple ? '{' : '[');
  for (int64_t i = 0; i < MIN(count, MOST_ELEMENTS) && printer->text->len < MOST_BYTES; i++) {
    g_string_append(printer->text, i == 0 ? "" : printer->is_elixir ? ", " : ",");
    if (term.bytes[0] == BL_TAG_STRING)
      g_string_append_printf(printer->text, "%u", term.bytes[STRING_HEADER_BYTES + i]);
    else
      print_term(printer, elements[i], depth + 1);
  }
  g_string_append_c(printer->text, is_tuple ? '}' : ']');
}

static void print_term(const Printer *printer, BlTerm term, int depth) {
  g_autofree char *text = dup_text(term);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  int64_t integer = 0;
  double number = 0;
  BlPid pid;
  uint8_t tag = term.bytes[0];
  if (text)
    g_string_append_printf(printer->text,
                           tag == BL_TAG_BINARY && !printer->is_elixir ? "<<\"%s\">>" : "\"%s\"", text);
  else if (bl_term_is_atom(term))
    print_atom(printer, term);
  else if (bl_term_integer(term, &integer))
    g_string_append_printf(printer->text, "%" PRId64, integer);
  else if (bl_term_number(term, &number))
    g_string_append(printer->text, g_ascii_formatd(digits, sizeof digits, "%.15g", number));
  else if (bl_term_pid(term, &pid) && !pid.is_port)
    g_string_append_printf(printer->text, "<0.%" PRIu64 ".%" PRIu32 ">", pid.number, pid.serial);
  else if (depth < DEEPEST && (tag == BL_TAG_TUPLE || tag == BL_TAG_LIST || tag == BL_TAG_STRING))
    print_elements(printer, term, depth);
  else
    bl_label_term(printer->text, term);
}

static bool has_alias(BlTerm label) {
  BlTerm elements[MOST_ELEMENTS];
  BlAtom atom;
  for (uint32_t i = 0, count = bl_term_tuple(label, elements, MOST_ELEMENTS); i < MIN(count, MOST_ELEMENTS);
       i++)
    if (bl_term_atom(elements[i], &atom) && atom.length > strlen(ALIAS_PREFIX) &&
        memcmp(atom.text, ALIAS_PREFIX, strlen(ALIAS_PREFIX)) == 0)
      return true;
  return false;
}

/* {Module, {resource, VirtualHost, Kind, Name}}. Helpers of a queue have its name under another module. */
static bool print_resource(GString *text, BlTerm label) {
  BlTerm pair[2];
  BlTerm resource[4];
  if (bl_term_tuple(label, pair, 2) != 2 || !bl_term_is_tagged(pair[1], 4, "resource"))
    return false;
  bl_term_tuple(pair[1], resource, 4);
  g_autofree char *host = dup_text(resource[1]);
  g_autofree char *kind = dup_atom(bl_term_is(pair[0], "rabbit_amqqueue_process") ? resource[2] : pair[0]);
  g_autofree char *name = dup_text(resource[3]);
  if (host && kind && name)
    g_string_printf(text, g_str_equal(host, "/") ? "%s %s" : "%s %s in %s", kind, name, host);
  return host && kind && name;
}

char *bl_process_label_dup(BlTerm label) {
  g_autofree char *bare = bl_term_is_atom(label) ? dup_atom(label) : dup_text(label);
  g_autoptr(GString) text = g_string_new(NULL);
  if (bare && *bare)
    g_string_append(text, bl_term_is_atom(label) && g_str_has_prefix(bare, ALIAS_PREFIX)
                              ? bare + strlen(ALIAS_PREFIX)
                              : bare);
  else if (!print_resource(text, label))
    print_term(&(Printer){text, has_alias(label)}, label, 0);
  for (char *at = text->str; *at; at++)
    *at = g_ascii_iscntrl(*at) ? ' ' : *at;
  if (g_utf8_strlen(text->str, -1) > BL_LONGEST_PROCESS_LABEL) {
    g_string_truncate(text,
                      (gsize)(g_utf8_offset_to_pointer(text->str, BL_LONGEST_PROCESS_LABEL - 1) - text->str));
    g_string_append(text, "…");
  }
  return g_string_free(g_steal_pointer(&text), FALSE);
}

bool bl_child_id_is_a_name(BlTerm id) {
  BlTerm first = id;
  bl_term_tuple(id, &first, 1);
  return bl_term_is_atom(first) && !bl_term_is(first, "undefined");
}
