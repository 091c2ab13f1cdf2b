/* Turns the lines of one VM's probes into events, and their queue lengths into series. */
#pragma once

#include "core/import/importer.h"

typedef struct BlProbeReader BlProbeReader;

typedef struct {
  const BlImport *import;
  BlAddress home; /* The VM's pids have its source, node and creation. */
  /* Gets the events in time order, on the tool's clock, which it may change. False drops the event. */
  bool (*take)(BlEvent *event, gpointer data);
  gpointer data;
} BlProbeContext;

BlProbeReader *bl_probe_reader_new(BlProbeContext context);

/* False for a line that means nothing. It may change the text. */
bool bl_probe_reader_read(BlProbeReader *reader, char *text);

/* Hands on the events that it holds in order to sort them. */
void bl_probe_reader_flush(BlProbeReader *reader);

/* Adds the addresses and the series (BlLogSeries) that it remembers. */
void bl_probe_reader_list_needs(BlProbeReader *reader, BlIdSet *addresses, GHashTable *series);

/* Hands on what it still holds, warns of what the tool lost, and frees it. */
void bl_probe_reader_finish(BlProbeReader *reader, const char *name);
