/* What the parts of the spool's importer share while they read one node. */
#pragma once

#include "core/base/id-set.h"
#include "core/import/importer.h"
#include "core/import/interner.h"
#include "core/import/spool/block.h"

typedef struct {
  uint32_t pattern;    /* its place, from 1 */
  BlFunction function; /* a text of 0, or an arity of UINT32_MAX, is any */
} BlWanted;

/* A process or a port that was there when the recording began, unless it had gone again. */
typedef struct {
  uint32_t address;
  uint32_t location; /* a function */
} BlResident;

typedef struct {
  const BlImport *import;
  BlInterner *interner;
  GArray *events; /* that have not been handed on */
  GError *error;
  bool ignores_digests;
  BlVm vm;
  char *name;
  bool is_described;
  bool has_runs;
  bool has_everyone;
  int64_t time_offset_ns;
  int64_t attached_ns;
  BlSpan extent; /* from the start to the latest sign that it went on */
  int64_t openings;
  int64_t cut_sizes;
  BlIdSet *own;  /* addresses of the recorder's processes and ports */
  BlIdSet *gone; /* addresses that ended before the start */
  GArray *residents;
  GArray *links; /* BlEvent, with no time yet */
  /* What the user asked for, and what turned up. */
  char *around;
  GPtrArray *patterns;
  GArray *wanted;
  BlIdSet *matched;
  BlIdSet *called;
  GPtrArray *names;    /* as the user gave them */
  GArray *spellings;   /* uint32_t: pairs of a place among the names and a text */
  BlIdSet *registered; /* texts */
} BlSpoolReading;

/* False for a time that no VM has. */
bool bl_spool_place_in_time(const BlSpoolReading *reading, int64_t monotonic_ns, int64_t *wall_ns);

void bl_spool_emit(BlSpoolReading *reading, BlEvent event);
void bl_spool_hand_on(BlSpoolReading *reading);

/* Each is false for something that is damaged. */
bool bl_spool_read_event(BlSpoolReading *reading, const BlSpooledEvent *event);
bool bl_spool_read_records(BlSpoolReading *reading, BlTerm list);

/* Emits what had to wait for the end, and warns of what was asked for and never turned up. */
void bl_spool_conclude(BlSpoolReading *reading);
