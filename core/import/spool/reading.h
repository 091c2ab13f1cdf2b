/* What the parts of the spool's importer share while they read one node. */
#pragma once

#include "core/base/id-set.h"
#include "core/import/batch.h"
#include "core/import/interner.h"
#include "core/import/probes/reader.h"
#include "core/import/spool/block.h"

typedef struct {
  uint32_t pattern;    /* its place, from 1 */
  BlFunction function; /* a text of 0, or an arity of UINT32_MAX, is any */
} BlWanted;

/* A process or a port that was there when the recording began, unless it had gone again. */
typedef struct {
  uint32_t address;
  uint32_t location; /* a function */
  bool is_suspended;
} BlResident;

/* One run of an agent. Only a history has more than one. */
typedef struct {
  int64_t since_ns; /* on the VM's clock: what came before this has been forgotten */
  bool has_lost_start;
  bool is_described;
  bool has_runs;
  bool has_everyone;
  bool has_ended;
  BlVmFacts facts;
  uint32_t agent; /* an address */
  BlAddress home;
  int64_t time_offset_ns;
  int64_t probe_offset_ns;
  int64_t attached_ns;
  BlSpan extent; /* from the start to the latest sign that it went on */
  int64_t openings;
  BlIdSet *gone; /* addresses that ended before the start */
  GArray *residents;
  GArray *links; /* BlEvent, with no time yet */
  BlProbeReader *probes;
} BlSpoolEpisode;

typedef struct {
  const BlImport *import;
  BlInterner *interner;
  BlBatch batch;
  bool ignores_digests;
  BlVm vm;
  char *name;
  BlSpoolEpisode episode;
  /* Over the episodes that are over. */
  int64_t stretches; /* in which events were recorded */
  BlSpan traced;
  BlSpan attached;
  bool has_residents;
  int64_t sampled_from_ns;
  int64_t cut_sizes;
  int64_t series_left_out;
  BlIdSet *unseen;             /* addresses */
  BlIdSet *own;                /* addresses of the recorder's processes and ports */
  GHashTable *named_series;    /* to BlLogSeries */
  GHashTable *numbered_series; /* likewise, by this episode's numbers */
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

typedef struct {
  const char *tag;
  uint8_t n_data;
  bool (*read)(BlSpoolReading *reading, const BlTerm *data);
} BlSpoolRecordKind;

/* Ends with one that has no tag. */
extern const BlSpoolRecordKind bl_spool_sample_kinds[];

/* Any other term is empty, or 0. */
char *bl_spool_dup_atom(BlTerm atom);
int64_t bl_spool_bounded(BlTerm integer, int64_t most);

/* Each is false for a time that no VM has. The second takes it as a sign that the recording went on. */
bool bl_spool_place_in_time(const BlSpoolReading *reading, int64_t monotonic_ns, int64_t *wall_ns);
bool bl_spool_read_going_on(BlSpoolReading *reading, BlTerm time, int64_t *time_ns);

/* An event with no subject. */
void bl_spool_add_mark(BlSpoolReading *reading, BlEventKind kind, int64_t time_ns);

/* Gives whether it is part of the recording. */
bool bl_spool_take(BlSpoolReading *reading, BlEvent event, bool is_early);

/* Each is false for something that is damaged. */
bool bl_spool_read_event(BlSpoolReading *reading, const BlSpooledEvent *event);
bool bl_spool_read_records(BlSpoolReading *reading, BlTerm list);
bool bl_spool_read_probes(BlSpoolReading *reading, const uint8_t *payload, size_t size);

/* No series has a value from this time until it is read again. */
void bl_spool_interrupt_series(BlSpoolReading *reading, int64_t time_ns);

void bl_spool_begin_episode(BlSpoolReading *reading, int64_t since_ns);

/* These emit what had to wait for the end. The second warns of what was asked for and never turned up. */
void bl_spool_end_episode(BlSpoolReading *reading);
void bl_spool_conclude(BlSpoolReading *reading);
