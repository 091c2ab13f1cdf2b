#include "core/record/options/match.h"

#include "core/base/error.h"
#include "core/record/options/settings.h"

enum { DEEPEST = 50, FIRST_VARIABLE = 2 };

typedef struct {
  const char *at;
  bool is_elixir;
  bool is_in_guard;
  int depth;
  GPtrArray *variables;
  GStringChunk *texts;
  const char *fault; /* the first, after which nothing more is read */
  const char *fault_at;
} Parser;

static const char *keep(const Parser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);
static const char *keep(const Parser *parser, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_string_chunk_insert(parser->texts, text);
}

static const char *fail(Parser *parser, const char *at, const char *fault) {
  if (!parser->fault) {
    parser->fault = fault;
    parser->fault_at = at;
  }
  parser->at = "";
  return "";
}

/* Gives the first group of a pattern that matches here, or else all of the match; or NULL. */
static const char *take(Parser *parser, const char *pattern) {
  parser->at += strspn(parser->at, " \t\n");
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_ANCHORED, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  int end = 0;
  if (!g_regex_match(regex, parser->at, 0, &match))
    return NULL;
  g_autofree char *text = g_match_info_fetch(match, g_match_info_get_match_count(match) > 1);
  g_match_info_fetch_pos(match, 0, NULL, &end);
  parser->at += end;
  return keep(parser, "%s", text);
}

static void expect(Parser *parser, char closer) {
  if (!take(parser, (char[]){'\\', closer, '\0'}))
    fail(parser, parser->at, keep(parser, "a “%c” is missing", closer));
}

static const char *quote(const Parser *parser, char mark, const char *escaped) {
  g_autoptr(GString) terms = g_string_new(NULL);
  g_autofree char *text = g_strcompress(escaped);
  bl_settings_put_quoted(terms, mark, text);
  return keep(parser, "%s", terms->str);
}

#define IN_DOUBLE_QUOTES "\"((?:[^\"\\\\]|\\\\.)*)\""
#define IN_SINGLE_QUOTES "'((?:[^'\\\\]|\\\\.)*)'"
#define ALIAS "[A-Z]\\w*(?:\\.[A-Z]\\w*)*"
#define NUMBER "-?(?:\\d+(?:_\\d+)*\\.\\d+(?:[eE][-+]?\\d{1,2})?|\\d+(?:_\\d+)*)"

static const char *read_atom(Parser *parser) {
  const char *start = parser->at, *name = NULL;
  if (parser->is_elixir && (name = take(parser, ALIAS)))
    return quote(parser, '\'', keep(parser, "Elixir.%s", name));
  name = take(parser, parser->is_elixir ? "(?|:([\\w@]+[?!]?)|:" IN_DOUBLE_QUOTES "|(true|false|nil)\\b)"
                                        : "(?|([a-z][\\w@]*)|" IN_SINGLE_QUOTES ")");
  if (name && g_regex_match_simple("^(_|\\$(\\d+|_|\\$))$", name, 0, 0))
    return fail(parser, start, "a match specification cannot have this atom");
  return name ? quote(parser, '\'', name) : NULL;
}

/* An atom, a number or a text; or NULL. */
static const char *read_literal(Parser *parser) {
  const char *text = NULL;
  if ((text = take(parser, parser->is_elixir ? "0x([[:xdigit:]]+)" : "16#([[:xdigit:]]+)")))
    return keep(parser, "16#%s", text);
  if ((text = take(parser, NUMBER)))
    return text;
  if ((text =
           take(parser, parser->is_elixir ? IN_DOUBLE_QUOTES : "<<\\s*" IN_DOUBLE_QUOTES "(?:/utf8)?\\s*>>")))
    return keep(parser, "<<%s/utf8>>", quote(parser, '"', text));
  if ((text = take(parser,
                   parser->is_elixir ? "(?|~c" IN_DOUBLE_QUOTES "|" IN_SINGLE_QUOTES ")" : IN_DOUBLE_QUOTES)))
    return quote(parser, '"', text);
  if ((text = take(parser, "<<\\s*(?:\\d{1,3}(?:\\s*,\\s*\\d{1,3})*)?\\s*>>")))
    return text;
  return read_atom(parser);
}

static const char *read_variable(Parser *parser) {
  const char *start = parser->at;
  const char *name = take(parser, parser->is_elixir ? "[a-z_]\\w*[?!]?" : "[A-Z_]\\w*");
  guint place = 0;
  if (!name)
    return fail(parser, start,
                g_str_has_prefix(start, "<<") ? "a binary can only be matched whole, as a constant"
                : *start == '#'               ? "write a record as its tuple"
                : *start                      ? "this is no term"
                                              : "a term is missing");
  if (g_str_equal(name, "_") && !parser->is_in_guard)
    return "'_'";
  if (!g_ptr_array_find_with_equal_func(parser->variables, name, g_str_equal, &place)) {
    if (parser->is_in_guard)
      return fail(parser, start, keep(parser, "the pattern does not bind %s", name));
    place = parser->variables->len;
    g_ptr_array_add(parser->variables, (gpointer)name);
  }
  return keep(parser, "'$%u'", place + FIRST_VARIABLE);
}

static const char *read_term(Parser *parser);
static const char *read_expression(Parser *parser, size_t level);

static const char *read_element(Parser *parser) {
  return parser->is_in_guard ? read_expression(parser, 0) : read_term(parser);
}

/* Elixir's "key: " gives the atom. */
static const char *read_keyword(Parser *parser) {
  const char *key = parser->is_elixir ? take(parser, "([a-z_]\\w*[?!]?):\\s") : NULL;
  return key ? quote(parser, '\'', key) : NULL;
}

/* After the opening bracket. The array holds the elements, and ends with NULL. */
static GPtrArray *read_elements(Parser *parser, char closer) {
  GPtrArray *elements = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  while (!parser->fault && parser->at[strspn(parser->at, " ")] != closer &&
         (elements->len == 0 || take(parser, ","))) {
    const char *key = closer == ']' && !parser->is_in_guard ? read_keyword(parser) : NULL;
    const char *element = read_element(parser);
    g_ptr_array_add(elements, (gpointer)(key ? keep(parser, "{%s,%s}", key, element) : element));
  }
  return elements;
}

static const char *read_sequence(Parser *parser, char closer, int *count) {
  g_autoptr(GPtrArray) elements = read_elements(parser, closer);
  g_autofree char *joined = g_strjoinv(",", (char **)elements->pdata);
  const char *tail = closer == ']' && elements->len > 0 && take(parser, "\\|") ? read_element(parser) : NULL;
  expect(parser, closer);
  *count = (int)elements->len;
  return keep(parser, "%s%s%s", joined, tail ? "|" : "", tail ? tail : "");
}

static const char *read_map(Parser *parser, const char *alias) {
  const char *pairs =
      *alias ? keep(parser, "'__struct__' => %s", quote(parser, '\'', keep(parser, "Elixir.%s", alias))) : "";
  for (bool is_first = true; !parser->fault && !take(parser, "(?=\\})") && (is_first || take(parser, ","));
       is_first = false) {
    const char *key = read_keyword(parser);
    if (!key && (!(key = read_literal(parser)) || !take(parser, ":=|=>")))
      return fail(parser, parser->at, "a map needs a constant key, and then := or =>");
    pairs = keep(parser, "%s%s%s => %s", pairs, *pairs ? "," : "", key, read_term(parser));
  }
  expect(parser, '}');
  return keep(parser, "#{%s}", pairs);
}

static const char *read_term(Parser *parser) {
  const char *text = NULL;
  int count = 0;
  if (++parser->depth > DEEPEST)
    text = fail(parser, parser->at, "it is nested too deeply");
  else if (take(parser, "\\{"))
    text = keep(parser, parser->is_in_guard ? "{{%s}}" : "{%s}", read_sequence(parser, '}', &count));
  else if (take(parser, "\\["))
    text = keep(parser, "[%s]", read_sequence(parser, ']', &count));
  else if (!parser->is_in_guard && (text = take(parser, parser->is_elixir ? "%(" ALIAS "|)\\{" : "#()\\{")))
    text = read_map(parser, text);
  else if (!(text = read_literal(parser)))
    text = read_variable(parser);
  parser->depth--;
  return text;
}

/* Each is written with only what a match specification has had since OTP 25. */
static const struct {
  const char *names;
  guint arity;
  const char *erlang, *elixir; /* \1 is the name, and \2 and \3 are the arguments */
} functions[] = {
    {"is_(?:atom|binary|float|function|integer|list|map|number|pid|port|reference|tuple)|abs|bit_size|hd|"
     "length|map_size|node|round|size|tl|trunc",
     1, "{\\1,\\2}", "{\\1,\\2}"},
    {"self|node", 0, "{\\1}", "{\\1}"},
    {"byte_size", 1, "{'div',{'+',{bit_size,\\2},7},8}", "{'div',{'+',{bit_size,\\2},7},8}"},
    {"tuple_size", 1, "{size,\\2}", "{size,\\2}"},
    {"element|map_get", 2, "{\\1,\\2,\\3}", NULL},
    {"is_map_key", 2, "{\\1,\\2,\\3}", "{\\1,\\3,\\2}"},
    {"elem", 2, NULL, "{element,{'+',\\3,1},\\2}"},
    {"div|rem", 2, NULL, "{'\\1',\\2,\\3}"},
    {"is_nil", 1, NULL, "{'=:=',\\2,nil}"},
};

static const char *read_call(Parser *parser, const char *start, const char *name) {
  g_autoptr(GPtrArray) arguments = read_elements(parser, ')');
  expect(parser, ')');
  for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
    const char *form = parser->is_elixir ? functions[i].elixir : functions[i].erlang;
    if (!form || functions[i].arity != arguments->len ||
        !g_regex_match_simple(keep(parser, "^(%s)$", functions[i].names), name, 0, 0))
      continue;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *form; form++)
      if (*form != '\\')
        g_string_append_c(text, *form);
      else
        g_string_append(text, *++form == '1' ? name : arguments->pdata[*form - '2']);
    return keep(parser, "%s", text->str);
  }
  return fail(parser, start, keep(parser, "a guard here cannot call %s/%u", name, arguments->len));
}

static const char *read_operand(Parser *parser) {
  const char *start = parser->at + strspn(parser->at, " "), *text = NULL;
  if (++parser->depth > DEEPEST) {
    text = fail(parser, start, "it is nested too deeply");
  } else if ((text = take(parser, "not\\b|-(?!\\d)"))) {
    text = keep(parser, "{'%s',%s}", text, read_operand(parser));
  } else if ((text = take(parser, "([a-z]\\w*)\\("))) {
    text = read_call(parser, start, text);
  } else if (take(parser, "\\(")) {
    text = read_expression(parser, 0);
    expect(parser, ')');
  } else {
    text = read_term(parser);
  }
  for (const char *field; parser->is_elixir && (field = take(parser, "\\.([a-z_]\\w*)"));)
    text = keep(parser, "{map_get,%s,%s}", quote(parser, '\'', field), text);
  parser->depth--;
  return text;
}

/* From the loosest to the tightest, in Erlang and in Elixir. */
static const char *const operators[][2] = {
    {"orelse\\b", "or\\b"},
    {"andalso\\b", "and\\b"},
    {"=:=|=/=|==|/=|=<|>=|<|>", "===|!==|==|!=|<=|>=|<|>|in\\b|not\\s+in\\b"},
    {"\\+|-|(?:bor|bxor|bsl|bsr|or|xor)\\b", "\\+|-"},
    {"\\*|(?:div|rem|band|and)\\b", "\\*"},
};

static const char *spell_operator(const Parser *parser, const char *sign) {
  static const char *const spellings[][2] = {{"or", "orelse"}, {"and", "andalso"}, {"===", "=:="},
                                             {"!==", "=/="},   {"!=", "/="},       {"<=", "=<"}};
  for (size_t i = 0; parser->is_elixir && i < G_N_ELEMENTS(spellings); i++)
    if (g_str_equal(sign, spellings[i][0]))
      return spellings[i][1];
  return sign;
}

/* Elixir's `in`, with a list or a range. */
static const char *read_membership(Parser *parser, const char *value) {
  if (!take(parser, "\\[")) {
    const char *least = take(parser, "(-?\\d+)\\.\\."), *most = least ? take(parser, "-?\\d+") : NULL;
    return most ? keep(parser, "{'andalso',{is_integer,%s},{'>=',%s,%s},{'=<',%s,%s}}", value, value, least,
                       value, most)
                : fail(parser, parser->at, "“in” needs a list or a range of numbers");
  }
  g_autoptr(GPtrArray) members = read_elements(parser, ']');
  const char *text = "false";
  expect(parser, ']');
  for (guint i = 0; i < members->len; i++)
    text = keep(parser, "{'orelse',%s,{'=:=',%s,%s}}", text, value, (char *)members->pdata[i]);
  return text;
}

static const char *read_expression(Parser *parser, size_t level) {
  if (level == G_N_ELEMENTS(operators))
    return read_operand(parser);
  const char *left = read_expression(parser, level + 1);
  for (const char *sign; (sign = take(parser, operators[level][parser->is_elixir]));)
    left = g_str_has_suffix(sign, "in")
               ? keep(parser, *sign == 'n' ? "{'not',%s}" : "%s", read_membership(parser, left))
               : keep(parser, "{'%s',%s,%s}", spell_operator(parser, sign), left,
                      read_expression(parser, level + 1));
  return left;
}

/* Each alternative of a guard is a clause of its own, so that one which fails does not end the others. */
static bool finish(Parser *parser, GString *terms, const char *head, const char *option, const char *text,
                   GError **error) {
  parser->is_in_guard = true;
  bool has_guard = take(parser, "when\\b") != NULL;
  g_string_append_printf(terms, "[{%s,[%s", head, has_guard ? read_expression(parser, 0) : "");
  for (const char *sign; has_guard && (sign = take(parser, parser->is_elixir ? "when\\b" : "[,;]"));)
    g_string_append_printf(terms, "%s%s", *sign == ',' ? "," : keep(parser, "]},{%s,[", head),
                           read_expression(parser, 0));
  g_string_append(terms, "]}]");
  if (!take(parser, "$"))
    fail(parser, parser->at,
         has_guard ? "this is no operator" : "only “when” and a guard can follow the pattern");
  g_ptr_array_unref(parser->variables);
  bool is_read =
      !parser->fault || bl_fail(error, BL_ERROR_USAGE, "%s cannot be “%s”: at column %ld, %s.", option, text,
                                g_utf8_pointer_to_offset(text, parser->fault_at) + 1, parser->fault);
  g_string_chunk_free(parser->texts);
  return is_read;
}

static Parser begin(const char *start, bool is_elixir) {
  return (Parser){start, is_elixir, .variables = g_ptr_array_new(), .texts = g_string_chunk_new(1024)};
}

bool bl_match_put_arguments(GString *terms, const char *option, const char *text, const char *start,
                            bool is_elixir, int *arity, GError **error) {
  Parser parser = begin(start + 1, is_elixir);
  return finish(&parser, terms, keep(&parser, "[%s]", read_sequence(&parser, ')', arity)), option, text,
                error);
}

bool bl_match_put_message(GString *terms, const char *text, const char *start, GError **error) {
  bool is_elixir = g_regex_match_simple(
      "^(?:[^\"']|" IN_DOUBLE_QUOTES "|" IN_SINGLE_QUOTES ")*?(:[\\w\"]|%|\\w:\\s)", start, 0, 0);
  Parser parser = begin(start, is_elixir);
  return finish(&parser, terms, read_term(&parser), "--filter", text, error);
}
