#include "core/import/tables/flat.h"

void bl_flat_add(BlStackFile *file, uint32_t profile, uint32_t process, uint32_t function, double calls,
                 double own) {
  BlGraphFigures figures = {profile,
                            process,
                            0,
                            function,
                            {[BL_MEASURE_OWN] = own, [BL_MEASURE_TOTAL] = -1, [BL_MEASURE_CALLS] = calls}};
  bl_stack_file_add_to_graph(file, &figures);
}

uint32_t bl_flat_profile(BlStackFile *file, const char *name, guint number, BlUnit unit) {
  g_autofree char *numbered = g_strdup_printf("%s %u", name, number);
  return bl_stack_file_profile(file, number > 1 ? numbered : name, BL_SHAPE_GRAPH, unit);
}
