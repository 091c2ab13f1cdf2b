/* Labels for terms that come as the shell prints them. */
#include "core/term/cookie.h"
#include "core/term/label.h"

enum { MAX_ELEMENTS = 6, MAX_DEPTH = 2 };

/* Gives the comma or the bracket that ends the term, or the end of the text. */
static const char *pass_term(const char *at) {
  for (int open = 0; *at && (open > 0 || !strchr(",}]", *at)); at++) {
    if (*at == '\'' || *at == '"') {
      for (char quote = *at; at[1] && *++at != quote;)
        at += *at == '\\' && at[1];
    } else {
      open += (strchr("{[<", *at) != NULL) - (open > 0 && strchr("}]>", *at) && at[-1] != '=');
    }
  }
  return at;
}

static void append_term(GString *label, const char *at, int depth, bool is_leading) {
  g_autofree char *text = g_strstrip(g_strndup(at, (gsize)(pass_term(at) - at)));
  if (*text == '{' && text[1] != '}' && depth < MAX_DEPTH) {
    int count = 0;
    for (const char *mark = text; (*mark == ',' || count == 0) && count <= MAX_ELEMENTS; count++) {
      g_string_append_c(label, *mark);
      if (count == MAX_ELEMENTS)
        g_string_append(label, "…");
      else
        append_term(label, mark + 1, depth + 1, count == 0);
      mark = pass_term(mark + 1);
    }
    g_string_append_c(label, '}');
    return;
  }
  if (depth == 1 && is_leading && g_str_has_prefix(text, "#{")) { /* as an Elixir exception is */
    g_string_append(label, "#{…}");
    return;
  }
  bool is_atom = g_regex_match_simple("^([a-z][\\w@]*|'[^'\\\\]*')$", text, G_REGEX_RAW, 0) &&
                 !bl_looks_like_cookie(text + 1, MAX(strlen(text), 2) - 2);
  g_string_append(label, is_atom && (is_leading || g_strv_contains(bl_standard_reasons, text)) ? text : "_");
}

void bl_label_printed_reason(GString *label, const char *text) {
  append_term(label, text, 0, true);
}
