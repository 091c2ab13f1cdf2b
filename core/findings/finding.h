/* One thing that is wrong, and the detectors that find such things. */
#pragma once

#include "core/base/units.h"
#include "core/findings/range-summary.h"

typedef enum { BL_SEVERITY_INFO, BL_SEVERITY_WARNING, BL_SEVERITY_CRITICAL, BL_N_SEVERITIES } BlSeverity;

extern const char *const bl_severity_names[BL_N_SEVERITIES];

typedef struct BlDetector BlDetector;
enum { BL_MOST_DETECTORS = 64 };

typedef struct {
  const BlDetector *detector;
  BlSeverity severity;
  uint32_t node;
  uint32_t process;  /* 0 if it is about a node, or about many */
  BlIdSet *involved; /* the processes that are part of the cause; empty for a whole node */
  uint32_t function; /* that it is about, or 0 */
  uint32_t series;   /* that shows it, or 0 */
  BlSpan span;
  int64_t cost_ns;          /* an estimate of the elapsed time lost */
  bool is_of_work;          /* That time is spent computing, so tracing has stretched it. */
  bool costs_no_time;       /* Its cost only places it among the others. */
  bool is_evidence_too;     /* It is left out where another serious finding about its processes names its
                               functions. */
  bool names_all_functions; /* of those involved, and not only of those like its process */
  bool comes_last;          /* among the serious ones, since another may be its cause */
  char *subject;
  const char *request; /* the name of the route that it is about, interned; or NULL */
  const char *pid;     /* the actor list's, or NULL */
  char *message;
  GPtrArray *evidence; /* sentences; ends with NULL */
  const char *advice;
} BlFinding;

void bl_finding_free(BlFinding *finding);

/* What a detector concludes with. */
typedef struct {
  const BlRangeSummary *summary;
  const BlDetector *detector;
  GPtrArray *found; /* BlFinding, of its own kind */
} BlDetection;

/* All but `kind`, `title` and `conclude` may be NULL. */
struct BlDetector {
  const char *kind;
  const char *title;
  /* Kinds of finding that this can be the cause of, between spaces. */
  const char *symptoms;
  /* What to record, if the node's recording cannot show this. */
  const char *(*explain_lack)(const BlNodeSummary *node);
  /* The processes are seen in parts, on several threads, and each part has its own state. `see` is given a
   * process at a time. It must not rely on the summary's sums. `merge` adds the state of the next part. */
  gpointer (*begin)(const BlRangeSummary *summary);
  void (*see)(gpointer state, const BlRangeSummary *summary, const BlProcessRun *process_run);
  void (*merge)(gpointer state, const BlRangeSummary *summary, gpointer next);
  void (*conclude)(gpointer state, BlDetection *detection);
  GDestroyNotify end;
  bool is_of_memory;
  bool is_of_dumps; /* so nobody is told to record for it, and its lack is an empty text */
  bool is_by_burst; /* It needs every event of a stretch, so it looks at each burst by itself. */
  bool is_of_waits; /* It is seen in those who wait, which may be on another node than its subject. */
  int rank;         /* Findings are weighed in this order, so a cause has a lower one than its symptoms. */
};

/* For a detector's `merge`: moves the entries of `next` into the table. Where both have a key, it calls `add`
 * instead, which may be NULL if they never do. */
void bl_findings_merge_tables(GHashTable *table, GHashTable *next,
                              void (*add)(gpointer into, gpointer from, const BlRangeSummary *summary),
                              const BlRangeSummary *summary);

/* Its severity follows its cost, and its subject is the process or else the node. Each is then the caller's
 * to change. */
BlFinding *bl_detection_add(BlDetection *detection, uint32_t node, uint32_t process, BlSpan span,
                            int64_t cost_ns);

/* For a kind that is serious, or not, by a rule of its own. */
void bl_finding_grade(BlFinding *finding, BlSpan range, bool is_serious);

/* Makes it about all the processes of a role. */
void bl_finding_widen(BlFinding *finding, const BlRangeSummary *summary, uint32_t role);

void bl_finding_set_subject(BlFinding *finding, const char *subject);
void bl_finding_say(BlFinding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void bl_finding_show(BlFinding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "inventory <0.80.0>", with its node if there are several. The text lasts as long as the range summary. */
const char *bl_summary_name_process(const BlRangeSummary *summary, uint32_t process);

/* Likewise for its only member, or "worker:run/1 (12 processes)". */
const char *bl_summary_name_role(const BlRangeSummary *summary, uint32_t id);

/* What several kinds lack. */
const char *bl_explain_lack_of_runs(const BlNodeSummary *node);
const char *bl_explain_lack_of_messages(const BlNodeSummary *node); /* or of states */
const char *bl_explain_lack_of_lives(const BlNodeSummary *node);
const char *bl_explain_lack_of_stacks(const BlNodeSummary *node);
