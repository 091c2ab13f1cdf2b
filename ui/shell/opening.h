/* Loads a recording on a worker, and reports on it in the UI thread. */
#pragma once

#include "core/load/load.h"

typedef struct {
  /* Not called for a load that is over in an instant. */
  void (*progress)(gpointer owner, BlProgress *progress);
  /* The opening is gone when this returns. */
  void (*done)(gpointer owner, const BlLoadRequest *request, BlWorkspace *workspace, const GError *error);
} BlOpeningListener;

typedef struct BlOpening BlOpening;

/* It copies the request, and gives that a progress and a cancellable of its own. */
BlOpening *bl_opening_start(const BlLoadRequest *request, const BlOpeningListener *listener, gpointer owner);

/* The listener hears no more. The application stays until the worker has removed its files. */
void bl_opening_cancel(BlOpening *opening);
