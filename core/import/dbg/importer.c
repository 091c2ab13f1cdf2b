/* The text that dbg prints for each trace message. A record starts with its process in brackets, and may go
 * on over several lines. It is made into the term that it was, and read as a trace file's would be. */
#include "core/import/batch.h"
#include "core/import/text/lines.h"
#include "core/import/trace-port/record.h"
#include "core/term/put.h"
#include "core/term/scan.h"

/* A shell's prompt may stand before it. */
#define START "^[%#\\s]*(?:\\S*>\\s*)*\\((?=(?:#Port)?<(\\d+)\\.[\\d.]+>\\) \\S)"
#define TIMESTAMP "(Timestamp:"

enum { MOST_ELEMENTS = 9, LONGEST_RECORD = 16 << 20 };

typedef struct {
  BlBatch batch;
  BlLines *lines;
  BlInterner *interner;
  GString *text; /* of the record, after its first bracket */
  int64_t first_line;
  GByteArray *term;
  uint8_t count; /* of its elements */
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  g_autoptr(GRegex) start = g_regex_new(START, 0, 0, NULL);
  bl_lines_keep_layout(lines);
  for (char *line; (line = bl_lines_next(lines));)
    if (g_regex_match(start, g_strdelimit(line, "\t", ' '), 0, NULL))
      return true;
  return false;
}

static const char *add_term(Reading *reading, const char *at) {
  reading->count++;
  return at ? bl_scan_term(at, reading->term) : NULL;
}

static const char *add_call(Reading *reading, const char *at) {
  reading->count++;
  return at ? bl_scan_call(at, reading->term) : NULL;
}

static const char *pass(const char *at, const char *words) {
  return at && g_str_has_prefix(at, words) ? at + strlen(words) : NULL;
}

static const char *add_tag(Reading *reading, const char *at, const char *words, const char *tag) {
  if ((at = pass(at, words))) {
    bl_put_word(reading->term, tag);
    reading->count++;
  }
  return at;
}

/* NULL unless it is "To ! Message". */
static const char *add_send(Reading *reading, const char *at) {
  g_autoptr(GByteArray) destination = g_byte_array_new();
  at = add_tag(reading, bl_scan_term(at, destination), " ! ", "send");
  if (!at)
    return NULL;
  at = add_term(reading, at);
  g_byte_array_append(reading->term, destination->data, destination->len);
  reading->count++;
  return at;
}

/* Any record that dbg has no words for is its tag and its terms. */
static const char *add_data(Reading *reading, const char *at) {
  const char *rest = NULL;
  if ((rest = add_tag(reading, at, "<< ", "receive")))
    return add_term(reading, rest);
  if ((rest = add_send(reading, at)))
    return rest;
  if ((rest = add_tag(reading, at, "call ", "call")) ||
      (rest = add_tag(reading, at, "returning to ", "return_to")))
    return g_str_has_prefix(rest, "undefined") && rest[strlen("undefined")] != ':' ? add_term(reading, rest)
                                                                                   : add_call(reading, rest);
  if ((rest = add_tag(reading, at, "returned from ", "return_from")))
    return add_term(reading, pass(add_call(reading, rest), " ->"));
  if ((rest = add_tag(reading, at, "spawn ", "spawn")))
    return add_call(reading, pass(add_term(reading, rest), " as "));
  do
    at = add_term(reading, at);
  while (at && at[0] == ' ' && at[1] != '(' && reading->count < MOST_ELEMENTS);
  return at;
}

static bool read_record(Reading *reading) {
  GByteArray *term = g_byte_array_set_size(reading->term, 0);
  const char *stamp = g_strrstr(reading->text->str, TIMESTAMP);
  g_byte_array_append(term, (uint8_t[]){BL_TERM_VERSION, BL_TAG_TUPLE, 0}, 3);
  bl_put_word(term, stamp ? "trace_ts" : "trace");
  reading->count = 1;
  const char *at = pass(add_term(reading, reading->text->str), ") ");
  at = at ? add_data(reading, at) : NULL;
  /* What a match specification added. */
  if (pass(at, " (") && at + 1 != stamp) {
    guint size = term->len;
    if (bl_scan_term(at + 2, term))
      reading->count++;
    else
      g_byte_array_set_size(term, size);
  }
  if (!at || (stamp && !add_term(reading, stamp + strlen(TIMESTAMP))))
    return false;
  term->data[2] = reading->count;
  BlEvent event;
  if (bl_record_decode(reading->interner, term->data, term->len, &event) != BL_RECORD_EVENT || !event.subject)
    return false;
  bl_batch_add(&reading->batch, event);
  return true;
}

/* Those before a line that is quoted in a mail or kept in a comment. A map starts with # too. */
static const char *skip_marks(const char *line) {
  while (*line && (strchr(">% ", *line) || g_str_has_prefix(line, "# ")))
    line++;
  return line;
}

static void end_record(Reading *reading) {
  if (reading->text->len > 0 && !read_record(reading))
    bl_lines_skip(reading->lines, reading->first_line, 1);
  g_string_truncate(reading->text, 0);
}

static bool import_text(const BlImport *import, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  g_autoptr(BlInterner) interner = bl_interner_new(import->definitions, import->source);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GByteArray) term = g_byte_array_new();
  g_autoptr(GRegex) start = g_regex_new(START, 0, 0, NULL);
  g_autofree char *own_node = NULL;
  Reading reading = {bl_batch_begin(import), lines, interner, text, .term = term};
  /* A line can start with a map. */
  bl_lines_keep_layout(lines);
  for (char *line; !reading.batch.error && (line = bl_lines_next(lines));) {
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (!g_regex_match(start, g_strdelimit(line, "\t", ' '), 0, &match)) {
      if (text->len > 0 && text->len < LONGEST_RECORD)
        g_string_append_printf(text, "\n%s", skip_marks(line));
      continue;
    }
    end_record(&reading);
    g_autofree char *node = g_match_info_fetch(match, 1);
    own_node = own_node ? own_node : g_strdup(node);
    g_match_info_fetch_pos(match, 0, NULL, &end);
    reading.first_line = bl_lines_number(lines);
    /* One file is one node. */
    if (g_str_equal(node, own_node))
      g_string_assign(text, line + end);
    else
      bl_lines_skip(lines, reading.first_line, 1);
  }
  end_record(&reading);
  return bl_batch_end(&reading.batch, error) && bl_lines_finish(lines, error);
}

const BlImporter bl_dbg_importer = {"dbg", "trace message", recognise, import_text, .kind = BL_INPUT_EVENTS};
