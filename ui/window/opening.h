/* Loads a recording on a worker, and reports on it in the UI thread. */
#pragma once

#include "core/load/load.h"
#include "ui/session/snapshot.h"

typedef struct {
  /* Not called for a load that is over in an instant. */
  void (*progress)(gpointer owner, BlProgress *progress);
  /* The opening is gone when this returns. If `show` has been called, it has had this workspace too. */
  void (*done)(gpointer owner, const BlLoadRequest *request, BlWorkspace *workspace, const GError *error);
  /* With these two, a long import is shown as it goes on. The first gives what the user has chosen so far. */
  BlChoice (*dup_choice)(gpointer owner);
  void (*show)(gpointer owner, const BlSnapshot *snapshot);
} BlOpeningListener;

typedef struct BlOpening BlOpening;

/* It copies the request, and gives that a progress and a cancellable of its own. */
BlOpening *bl_opening_start(const BlLoadRequest *request, const BlOpeningListener *listener, gpointer owner);

/* The listener hears no more. The application stays until the worker has removed its files. */
void bl_opening_cancel(BlOpening *opening);
