#include "core/term/label.h"

#include "core/term/cookie.h"
#include "core/term/items.h"

enum { MAX_ELEMENTS = 6, MAX_DEPTH = 2 };

/* Which atoms a label keeps, beside bare and leading ones. */
typedef enum { KEEP_NO_OTHERS, KEEP_STANDARD_REASONS, KEEP_ALL } Keep;

const char *const bl_standard_reasons[] = {"normal",
                                           "shutdown",
                                           "kill",
                                           "killed",
                                           "noproc",
                                           "noconnection",
                                           "nodedown",
                                           "timeout",
                                           "closed",
                                           "tcp_closed",
                                           "badarg",
                                           "badarith",
                                           "undef",
                                           "function_clause",
                                           "if_clause",
                                           "system_limit",
                                           "timeout_value",
                                           "calling_self",
                                           "reached_max_restart_intensity",
                                           "nxdomain",
                                           "eacces",
                                           "eaddrinuse",
                                           "eaddrnotavail",
                                           "eagain",
                                           "ebadf",
                                           "ebusy",
                                           "econnaborted",
                                           "econnrefused",
                                           "econnreset",
                                           "eexist",
                                           "ehostdown",
                                           "ehostunreach",
                                           "einval",
                                           "eio",
                                           "eisdir",
                                           "emfile",
                                           "emsgsize",
                                           "enetdown",
                                           "enetunreach",
                                           "enfile",
                                           "enobufs",
                                           "enoent",
                                           "enomem",
                                           "enospc",
                                           "enotconn",
                                           "enotdir",
                                           "eperm",
                                           "epipe",
                                           "erofs",
                                           "etimedout",
                                           NULL};

static bool is_kept(BlTerm term, Keep keep) {
  for (const char *const *reason = bl_standard_reasons; keep == KEEP_STANDARD_REASONS && *reason; reason++)
    if (bl_term_is(term, *reason))
      return true;
  return keep == KEEP_ALL;
}

static bool needs_quotes(BlAtom atom) {
  if (atom.length == 0 || !g_ascii_islower(atom.text[0]))
    return true;
  for (size_t i = 1; i < atom.length; i++)
    if (!g_ascii_isalnum(atom.text[i]) && atom.text[i] != '_' && atom.text[i] != '@')
      return true;
  return false;
}

static bool append_atom(GString *label, BlTerm term) {
  BlAtom atom;
  if (!bl_term_atom(term, &atom) || bl_looks_like_cookie(atom.text, atom.length))
    return false;
  if (needs_quotes(atom)) {
    g_autofree char *text = bl_term_dup_atom(term);
    g_string_append_c(label, '\'');
    g_string_append(label, text);
    g_string_append_c(label, '\'');
  } else {
    g_string_append_len(label, atom.text, (gssize)atom.length);
  }
  return true;
}

static const char *outline_of(BlTerm term) {
  switch (term.bytes[0]) {
  case BL_TAG_TUPLE:
    return "{}";
  case BL_TAG_NIL:
    return "[]";
  case BL_TAG_LIST:
  case BL_TAG_STRING:
    return "[…]";
  case BL_TAG_MAP:
    return "#{…}";
  case BL_TAG_BINARY:
  case BL_TAG_BITS:
    return "<<…>>";
  case BL_TAG_RECORD:
    return "#_{…}";
  default:
    return "_";
  }
}

static void append_shape(GString *label, BlTerm term, int depth, Keep keep) {
  if (append_atom(label, term))
    return;
  BlTerm elements[MAX_ELEMENTS];
  uint32_t arity = depth < MAX_DEPTH ? bl_term_tuple(term, elements, MAX_ELEMENTS) : 0;
  if (arity == 0) {
    g_string_append(label, depth == 0 ? outline_of(term) : "_");
    return;
  }
  for (uint32_t i = 0; i < MIN(arity, MAX_ELEMENTS); i++) {
    g_string_append_c(label, i == 0 ? '{' : ',');
    if (i > 0 && bl_term_is_atom(elements[i]) && !is_kept(elements[i], keep))
      g_string_append_c(label, '_');
    else
      append_shape(label, elements[i], depth + 1, keep);
  }
  g_string_append(label, arity > MAX_ELEMENTS ? ",…}" : "}");
}

void bl_label_term(GString *label, BlTerm term) {
  append_shape(label, term, 0, KEEP_NO_OTHERS);
}

void bl_label_name(GString *label, BlTerm name) {
  append_shape(label, name, 0, KEEP_ALL);
}

void bl_label_reason(GString *label, BlTerm reason) {
  BlTerm pair[2];
  BlTerm module;
  if (bl_term_tuple(reason, pair, 2) != 2 || bl_term_list(pair[1], NULL, 0) <= 0 ||
      (pair[0].bytes[0] != BL_TAG_MAP && pair[0].bytes[0] != BL_TAG_BINARY &&
       bl_term_list(pair[0], NULL, 0) <= 0)) {
    append_shape(label, reason, 0, KEEP_STANDARD_REASONS);
    return;
  }
  g_string_append_c(label, '{');
  if (!bl_term_map_find(pair[0], "__struct__", &module) || !append_atom(label, module))
    g_string_append(label, outline_of(pair[0]));
  g_string_append(label, ",_}");
}

static void append_request(GString *label, const char *verb, BlTerm request) {
  g_string_append(label, verb);
  BlTerm head;
  uint32_t arity = bl_term_tuple(request, &head, 1);
  if (arity == 0 || !append_atom(label, head))
    bl_label_term(label, request);
  else if (arity <= 10) /* Formatting would take longer than all the rest of a message. */
    g_string_append_c(g_string_append_c(label, '/'), (char)('0' + arity - 1));
  else
    g_string_append_printf(label, "/%u", arity - 1);
}

static bool is_signal(uint32_t arity, BlTerm head) {
  return (arity == 5 && bl_term_is(head, "DOWN")) || (arity == 3 && bl_term_is(head, "EXIT")) ||
         (arity == 4 && bl_term_is(head, "ETS-TRANSFER"));
}

/* Their names are ASCII, and frequent, so they need no conversion. */
static void append_signal(GString *label, BlTerm head) {
  BlAtom atom = {0};
  bl_term_atom(head, &atom);
  g_string_append_c(g_string_append_len(g_string_append_c(label, '\''), atom.text, (gssize)atom.length),
                    '\'');
}

void bl_label_message(GString *label, BlTerm message) {
  BlTerm elements[3];
  BlTerm reference;
  uint32_t arity = bl_term_tuple(message, elements, 3);
  if (arity == 3 && bl_term_is(elements[0], "$gen_call"))
    append_request(label, "call ", elements[2]);
  else if (arity == 2 && bl_term_is(elements[0], "$gen_cast"))
    append_request(label, "cast ", elements[1]);
  else if (arity == 2 && bl_term_reference(elements[0], &reference))
    g_string_append(label, "reply");
  else if (arity > 0 && is_signal(arity, elements[0]))
    append_signal(label, elements[0]);
  else
    bl_label_term(label, message);
}
