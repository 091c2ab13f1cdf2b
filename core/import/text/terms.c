#include "core/import/text/terms.h"

#include <string.h>

enum { MOST_PARTS = 1 << 22 };

typedef struct {
  BlTextTerm *term;
  BlTextTerm *last;
} Bracket;

typedef struct {
  BlLines *lines;
  BlTextTermFunc take;
  gpointer data;
  /* The term that is being read. */
  GPtrArray *parts; /* BlTextTerm; the first is the whole */
  GStringChunk *words;
  GArray *open; /* Bracket */
  bool is_broken;
  int64_t first_line;
  int64_t line_count;
} Parser;

const BlTextTerm *bl_text_term_at(const BlTextTerm *term, guint index) {
  const BlTextTerm *part = term ? term->first : NULL;
  while (part && index-- > 0)
    part = part->next;
  return part;
}

static void end_term(Parser *parser) {
  bool is_whole = !parser->is_broken && parser->open->len == 0 && parser->parts->len > 0;
  if (!is_whole || !parser->take(parser->parts->pdata[0], parser->data))
    bl_lines_skip(parser->lines, parser->first_line, parser->line_count);
  g_ptr_array_set_size(parser->parts, 0);
  g_array_set_size(parser->open, 0);
  g_string_chunk_clear(parser->words);
  parser->is_broken = false;
  parser->line_count = 0;
}

static void add_part(Parser *parser, char bracket, const char *word, size_t length) {
  parser->is_broken |= parser->parts->len == MOST_PARTS || (parser->open->len == 0 && parser->parts->len > 0);
  if (parser->is_broken)
    return;
  BlTextTerm *part = g_new(BlTextTerm, 1);
  *part = (BlTextTerm){.bracket = bracket,
                       .word = g_string_chunk_insert_len(parser->words, word, (gssize)length)};
  g_ptr_array_add(parser->parts, part);
  if (parser->open->len > 0) {
    Bracket *around = &g_array_index(parser->open, Bracket, parser->open->len - 1);
    *(around->last ? &around->last->next : &around->term->first) = part;
    around->last = part;
    around->term->count++;
  }
  if (bracket)
    g_array_append_vals(parser->open, &(Bracket){part, NULL}, 1);
}

static void close_bracket(Parser *parser) {
  parser->is_broken |= parser->open->len == 0;
  if (!parser->is_broken)
    g_array_set_size(parser->open, parser->open->len - 1);
}

static bool is_full_stop(const char *at) {
  return at[0] == '.' && (!at[1] || at[1] == ' ' || at[1] == '%');
}

static const char *pass_word(const char *at) {
  for (char quote = 0; *at && (quote || !(strchr("{}[],% ", *at) || is_full_stop(at))); at++) {
    if (quote && *at == '\\' && at[1])
      at++;
    else if (*at == quote)
      quote = 0;
    else if (!quote && (*at == '\'' || *at == '"'))
      quote = *at;
  }
  return at;
}

static void read_line(Parser *parser, const char *at) {
  for (bool is_counted = false; *(at += strspn(at, " ,|")) && *at != '%'; at++) {
    if (parser->line_count == 0)
      parser->first_line = bl_lines_number(parser->lines);
    parser->line_count += !is_counted || parser->line_count == 0;
    is_counted = true;
    if (is_full_stop(at)) {
      end_term(parser);
    } else if (*at == '{' || *at == '[') {
      add_part(parser, *at, "", 0);
    } else if (*at == '}' || *at == ']') {
      close_bracket(parser);
    } else {
      const char *end = pass_word(at);
      add_part(parser, 0, at, (size_t)(end - at));
      at = end - 1;
    }
  }
}

void bl_text_terms_read(BlLines *lines, BlTextTermFunc take, gpointer data) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GStringChunk) words = g_string_chunk_new(4096);
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Bracket));
  Parser parser = {.lines = lines, .take = take, .data = data, .parts = parts, .words = words, .open = open};
  for (char *line; (line = bl_lines_next(lines));) {
    /* A title has no dot to end it, and must not take the first term with it. */
    if (parser.line_count == 0 && !strchr("{[%", *bl_skip_spaces(line)))
      bl_lines_skip(lines, bl_lines_number(lines), 1);
    else
      read_line(&parser, line);
  }
  if (parser.line_count > 0)
    end_term(&parser);
}
