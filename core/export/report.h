/* The tables that `beamline report` prints and the window exports. */
#pragma once

#include "core/export/table.h"
#include "core/features/code/profile-query.h"
#include "core/features/processes/critical-path.h"
#include "core/features/registry.h"
#include "core/findings/findings.h"
#include "core/views/flags.h"

typedef struct {
  BlSpan range;
  BlActorList *actor_list; /* NULL for a report that does not need it */
  const GArray *actors;    /* uint32_t: whom to report on, in this order; NULL for everyone */
  BlProfileOptions profile;
  /* For the reports that need them. */
  const BlFindings *findings;
  const BlPath *path;
  const GArray *bookmarks;
  const BlFlags *flags;   /* NULL in the window */
  const char *order;      /* as bl_table_sort() takes it; NULL for the report's own */
  int64_t most_rows;      /* 0 for all */
  bool hides_vm;          /* Text leaves out the VM's own processes, in a report that is by process. */
  gconstpointer prepared; /* by the report itself */
} BlReportQuery;

typedef enum {
  BL_REPORT_ON_NONE,
  BL_REPORT_ON_FINDINGS,
  BL_REPORT_ON_PATH,
  BL_REPORT_ON_BOOKMARKS
} BlReportInput;

typedef struct BlReport {
  const char *name;
  const char *description;
  const BlColumn *columns;
  const char *order; /* of its text, as bl_table_sort() takes it; NULL if it is filled in a useful one */
  bool is_single;
  bool needs_actor_list;
  bool is_by_process;
  void (*fill)(BlTable *table, BlReader *reader, const BlReportQuery *query);
  BlCodeNeed need; /* A recording with no calls at all gives an empty table. */
  BlReportInput input;
  const BlFlag *flags; /* its own options; ends with an empty one, and may be NULL */
  /* Does the part of the work that can fail, before anything is written. May be NULL. */
  gpointer (*prepare)(BlReader *reader, const BlReportQuery *query, GError **error);
  GDestroyNotify release;
  /* Writes the text format, in place of a table. May be NULL. */
  void (*tell)(FILE *stream, BlReader *reader, const BlReportQuery *query);
} BlReport;

bool bl_report_write(const BlReport *report, BlReader *reader, const BlReportQuery *query,
                     BlTableFormat format, const char *path, GError **error);

/* With the headings that text shows for this recording. `profile` may be NULL. */
BlColumn *bl_report_dup_columns(const BlReport *report, const BlRecording *recording,
                                const BlProfile *profile);

/* For the reports themselves: walks the query's processes, or its ports. `position` starts at 0. */
const BlActor *bl_report_next_actor(BlReader *reader, const BlReportQuery *query, bool is_port,
                                    uint32_t *position);

/* The caller clears it. */
BlProfileQuery bl_report_dup_profile_query(const BlReportQuery *query);

/* The three cells that say whose row it is. */
/* clang-format off */
#define BL_PROCESS_COLUMNS {"node", NULL, BL_CELL_TEXT}, {"pid", "Pid", BL_CELL_TEXT}, {"name", "Name", BL_CELL_NAME}
#define BL_PROCESS_CELLS(reader, actor) \
  {.text = bl_recording_node(bl_reader_get_recording(reader), (actor)->node)->name}, {.text = (actor)->pid}, \
  {.text = (actor)->name}
/* clang-format on */
