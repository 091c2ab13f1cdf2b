#include "core/export/report.h"

static const BlColumn columns[] = {
    {"name", "Profile", BL_CELL_TEXT},
    {"shape", "Shape", BL_CELL_TEXT},
    {"unit", "Unit", BL_CELL_TEXT},
    {"samples", "Samples", BL_CELL_AMOUNT},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const BlProfile *profile = NULL;
  for (uint32_t i = 0; (profile = bl_recording_profile(bl_reader_get_recording(reader), i)); i++) {
    const BlCell cells[] = {{.text = profile->name},
                            {.text = bl_shape_names[profile->shape]},
                            {.text = bl_unit_names[profile->unit]},
                            {.mean = profile->samples}};
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_profiles_report = {.name = "profiles",
                                     .description = "the kinds of event that --profile can choose",
                                     .columns = columns,
                                     .fill = fill};
