#include "core/record/wishes.h"

#define LISTS(wishes)                                                                                        \
  {                                                                                                          \
    &(wishes)->command, &(wishes)->nodes, &(wishes)->addresses, &(wishes)->with, &(wishes)->without,         \
        &(wishes)->calls, &(wishes)->processes, &(wishes)->filters, &(wishes)->mailboxes, &(wishes)->logs,   \
        &(wishes)->triggers, NULL                                                                            \
  }
#define TEXTS(wishes)                                                                                        \
  {                                                                                                          \
    &(wishes)->folder, &(wishes)->cookie_file, &(wishes)->vm_args, &(wishes)->mode, &(wishes)->backend,      \
        &(wishes)->one_in, &(wishes)->delay, &(wishes)->around, &(wishes)->interval, &(wishes)->duration,    \
        &(wishes)->max_size, &(wishes)->max_rate, &(wishes)->max_memory, &(wishes)->last, NULL               \
  }

BlRecordWishes bl_record_wishes_copy(const BlRecordWishes *wishes) {
  BlRecordWishes copy = *wishes;
  for (char ****list = (char ***[])LISTS(&copy); *list; list++)
    **list = g_strdupv(**list);
  for (char ***text = (char **[])TEXTS(&copy); *text; text++)
    **text = g_strdup(**text);
  return copy;
}

void bl_record_wishes_clear(BlRecordWishes *wishes) {
  for (char ****list = (char ***[])LISTS(wishes); *list; list++)
    g_strfreev(**list);
  for (char ***text = (char **[])TEXTS(wishes); *text; text++)
    g_free(**text);
}

char *bl_record_wishes_dup_gist(BlRecordWishes *wishes) {
  GString *gist = g_string_new(NULL);
  g_string_append_printf(gist, "%d %d %d\n", wishes->has_exact_sizes, wishes->takes_only_new,
                         wishes->uses_sudo);
  for (char ****list = (char ***[])LISTS(wishes); *list; list++) {
    g_autofree char *items = **list ? g_strjoinv(",", **list) : NULL;
    g_string_append_printf(gist, "%s\n", items ? items : "");
  }
  for (char ***text = (char **[])TEXTS(wishes); *text; text++)
    g_string_append_printf(gist, "%s\n", **text ? **text : "");

  return g_string_free(gist, FALSE);
}
