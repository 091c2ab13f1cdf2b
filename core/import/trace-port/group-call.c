#include "core/import/trace-port/group-call.h"

#include "core/base/limits.h"

static uint32_t intern_nodes(BlInterner *interner, BlTerm list) {
  int64_t count = CLAMP(bl_term_list(list, NULL, 0), 0, BL_MAX_NODES);
  g_autofree BlTerm *nodes = g_new(BlTerm, count + 1);
  g_autoptr(GString) lines = g_string_new(NULL);
  bl_term_list(list, nodes, (uint32_t)count);
  for (int64_t i = 0; i < count; i++) {
    g_autofree char *name = bl_term_dup_atom(nodes[i]);
    if (name)
      g_string_append_printf(lines, "%s\n", name);
  }
  return bl_intern_text(interner, lines->str);
}

void bl_group_call_read(BlInterner *interner, BlTerm call, BlEvent *event) {
  static const char *const names[BL_N_GROUP_CALLS] = {"new_s_group", "delete_s_group", "add_nodes",
                                                      "remove_nodes"};
  BlTerm parts[3];
  BlTerm arguments[2];
  bl_term_tuple(call, parts, 3);
  int64_t count = bl_term_list(parts[2], arguments, 2);
  for (BlGroupCall kind = 0; kind < BL_N_GROUP_CALLS; kind++) {
    if (!bl_term_is(parts[1], names[kind]) || count != (kind == BL_GROUP_DELETE ? 1 : 2))
      continue;
    event->kind = BL_EVENT_GROUP_CALL;
    event->group.call = kind;
    event->text = bl_term_is_atom(arguments[0]) ? bl_intern_atom(interner, arguments[0])
                                                : bl_intern_name_label(interner, arguments[0]);
    event->group.nodes = count == 2 ? intern_nodes(interner, arguments[1]) : bl_intern_text(interner, "");
  }
}
