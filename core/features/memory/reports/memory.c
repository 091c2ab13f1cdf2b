#include "core/export/report.h"
#include "core/features/memory/holders.h"

static const BlColumn columns[] = {
    {"kind", "Kind", BL_CELL_TEXT},
    {"bytes", "Size", BL_CELL_BYTES},
    {"growth_bytes", "Growth", BL_CELL_BYTES_CHANGE},
    {"estimated", NULL, BL_CELL_FLAG},
    {"node", NULL, BL_CELL_TEXT},
    {"pid", "Pid", BL_CELL_TEXT},
    {"name", "Name", BL_CELL_NAME},
    {"owner", "Owner", BL_CELL_NAME},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(BlRoles) roles = bl_roles_new(query->actor_list);
  g_autoptr(BlHolders) holders = bl_holders_find(reader, roles, query->range);
  BlProfileQuery chosen = bl_report_dup_profile_query(query);
  for (guint i = 0; i < holders->list->len && bl_reader_is_ok(reader); i++) {
    const BlHolder *holder = holders->list->pdata[i];
    if (query->actors && !bl_id_set_has(chosen.processes, holder->process))
      continue;
    const BlCell cells[] = {
        {.text = bl_holder_kind_names[holder->kind]},
        {.number = holder->bytes},
        {.number = bl_recording_node(bl_reader_get_recording(reader), holder->node)->facts.slogan
                       ? INT64_MIN
                       : holder->growth_bytes},
        {.number = holder->is_estimate},
        {.text = bl_recording_node(bl_reader_get_recording(reader), holder->node)->name},
        {.text = holder->process ? query->actor_list->actors[holder->process].pid : NULL},
        {.text = holder->name},
        {.text = holder->owner},
    };
    bl_table_add_row(table, cells);
  }
  bl_profile_query_clear(&chosen);
}

const BlReport bl_memory_report = {.name = "memory",
                                   .description = "who holds memory, the largest growth first",
                                   .columns = columns,
                                   .needs_actor_list = true,
                                   .fill = fill};
