/* Erlang terms as text, each ended by a dot, with `%` comments. Nothing is evaluated: a term is a tree of
 * brackets and words, so a bare pid or fun, which Erlang itself cannot read back, is a word too. */
#pragma once

#include "core/import/text/lines.h"

typedef struct BlTextTerm BlTextTerm;

struct BlTextTerm {
  char bracket;     /* '{', '[', or 0 for a word */
  const char *word; /* as it is spelled, quotes included; empty for a tuple or a list */
  BlTextTerm *first;
  BlTextTerm *next;
  guint count;
};

/* Returns false if the term means nothing to the format. It lasts only for the call. */
typedef bool (*BlTextTermFunc)(const BlTextTerm *term, gpointer data);

/* Reads all the lines. Those of a term that is broken or is not understood count as skipped. */
void bl_text_terms_read(BlLines *lines, BlTextTermFunc take, gpointer data);

/* The getters take NULL, and give it for what is not there. */
const BlTextTerm *bl_text_term_at(const BlTextTerm *term, guint index);

static inline bool bl_text_term_is_tuple(const BlTextTerm *term, guint count) {
  return term && term->bracket == '{' && term->count == count;
}

static inline bool bl_text_term_is_list(const BlTextTerm *term) {
  return term && term->bracket == '[';
}

static inline bool bl_text_term_is(const BlTextTerm *term, const char *word) {
  return term && g_str_equal(term->word, word);
}

static inline bool bl_text_term_amount(const BlTextTerm *term, double *amount) {
  return term && bl_parse_amount(term->word, amount);
}
