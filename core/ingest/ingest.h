/* From events to a workspace: importers push events in any order, and bl_ingest_write() sorts, tracks
 * and stores them. Memory grows with the processes, but not with the events. */
#pragma once

#include "core/base/progress.h"
#include "core/base/staged-file.h"
#include "core/model/definitions.h"
#include "core/model/recording.h"

#include <gio/gio.h>

/* Tests shrink these, so that small inputs take the paths that large ones do. */
typedef struct {
  size_t run_events;
  size_t lookahead_events;
  size_t open_track_bytes;
  size_t segment_moves; /* changes of stack */
} BlIngestBudget;

#define BL_INGEST_BUDGET ((BlIngestBudget){1 << 14, 1 << 17, 96 << 20, 1 << 14})

typedef struct BlIngest BlIngest;

BlIngest *bl_ingest_new(const char *spill_folder, BlIngestBudget budget, BlProgress *progress,
                        GError **error);
void bl_ingest_free(BlIngest *ingest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlIngest, bl_ingest_free)

BlDefinitions *bl_ingest_get_definitions(BlIngest *ingest);
GPtrArray *bl_ingest_get_warnings(BlIngest *ingest);
BlRecording *bl_ingest_get_recording(BlIngest *ingest); /* whole once it has been written */
int64_t bl_ingest_get_records(const BlIngest *ingest);

/* Names only group and order the files of a wrap set, and appear in warnings. */
uint32_t bl_ingest_add_source(BlIngest *ingest, const char *name);

/* Takes a BlIngest, and has the shape that importers call. */
bool bl_ingest_push(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error);

/* With no record at all it has no nodes, and is only fit to have logs added. The caller commits the file. */
bool bl_ingest_write(BlIngest *ingest, const char *title, const BlStagedFile *file, GCancellable *cancellable,
                     GError **error);
