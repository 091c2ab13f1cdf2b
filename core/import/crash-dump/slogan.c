#include "core/import/crash-dump/slogan.h"

#include "core/term/label.h"

#define OF_THE_VM                                                                                            \
  "^(\\w+: Cannot (re)?allocate \\d+ bytes of memory \\(of type \"\\w+\"[\\w ,]*\\)\\.?|"                    \
  "no more index entries in \\w+ \\(max=\\d+\\))$"
#define OF_AN_APPLICATION                                                                                    \
  "\\{(application_start_failure|application_terminated),\\s*('[\\w.]{1,80}'|\\w{1,80}),\\s*"

enum { LONGEST_PROSE = 200 };

char *bl_slogan_dup_reduced(const char *slogan) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(slogan, -1));
  if (g_regex_match_simple(OF_THE_VM, valid, 0, 0))
    return g_steal_pointer(&valid);
  /* A name in brackets comes before the reason, as in "Kernel pid terminated (logger) (killed)". */
  g_auto(GStrv) parts =
      g_regex_split_simple("^([^{[(\"<#%']*(?:\\(\\w+\\) (?=\\())?)[(\"]*(.*)", valid, G_REGEX_DOTALL, 0);
  if (g_strv_length(parts) < 3)
    return g_strdup("");
  g_autofree char *prose = g_utf8_substring(parts[1], 0, MIN(g_utf8_strlen(parts[1], -1), LONGEST_PROSE));
  GString *text = g_string_new(g_strchomp(prose));
  if (!*parts[2])
    return g_string_free(text, FALSE);
  g_auto(GStrv) application = g_regex_split_simple("^" OF_AN_APPLICATION, parts[2], 0, 0);
  bool is_of_application = g_strv_length(application) == 4;
  bool is_text = valid[strlen(parts[1])] == '"' && *parts[2] != '{';
  g_string_append(text, text->len ? " (" : "(");
  if (is_of_application)
    g_string_append_printf(text, "{%s,%s,", application[1], application[2]);
  char *term = is_of_application ? application[3] : parts[2];
  term[*term == '{' ? strlen(term) : strcspn(term, ")")] = '\0';
  bl_label_printed_reason(text, is_text ? "" : term);
  return g_string_free(g_string_append(text, is_of_application ? "})" : ")"), FALSE);
}
