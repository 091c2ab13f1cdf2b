/* Runs each file through its importer, and the events into a new workspace. */
#pragma once

#include "core/load/builder.h"

typedef struct {
  const char *const *paths; /* files, folders or "-" */
  const char *format;       /* NULL to tell by content */
  BlIngestBudget budget;    /* all 0 for the usual */
  BlProgress *progress;     /* may be NULL */
  GCancellable *cancellable;
  int64_t interval_ns;         /* between the rows of a log that has no times; 0 for a second */
  const char *const *offsets;  /* as BlAmendment's */
  BlWorkspace *base;           /* to which the paths, if there are any, add logs; or NULL */
  const char *const *names;    /* for messages, one for each path, which is a file; or NULL */
  const char *title;           /* NULL to follow the paths */
  const char *limit;           /* a sentence on why the recording was cut short, or NULL */
  BlSnapshotListener listener; /* for what can be shown of a large input before it is whole */
  bool is_growing;             /* The paths are the spools of a recording that is under way. */
  bool recovers;               /* The paths are spools that were left, for bl_recovery_save(). */
} BlLoadRequest;

/* `files` is the request's bl_file_list_new(). On failure the target is as it was. */
BlWorkspace *bl_pipeline_run(const BlLoadRequest *request, const GArray *files, const char *target,
                             GError **error);
