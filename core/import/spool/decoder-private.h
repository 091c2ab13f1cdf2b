/* What the parts of the spool's decoder share. */
#pragma once

#include "core/base/id-set.h"
#include "core/import/batch.h"
#include "core/import/interner.h"
#include "core/import/probes/reader.h"
#include "core/import/spool/block.h"
#include "core/import/spool/decoder.h"

typedef struct {
  uint32_t pattern;    /* its place, from 1 */
  BlFunction function; /* a text of 0, or an arity of UINT32_MAX, is any */
} BlWanted;

/* A process or a port that was there when the recording began, unless it had gone again. */
typedef struct {
  uint32_t address;
  uint32_t location; /* a function */
  bool is_suspended;
} BlExisting;

/* The profiles of the NIF's sampler. A process in a run queue counts only in the last. */
typedef enum { BL_SAMPLED_CPU, BL_SAMPLED_BLOCKED, BL_SAMPLED_WALL, BL_N_SAMPLED } BlSampled;

struct BlSpoolDecoder {
  BlImport import;
  BlInterner *interner;
  BlBatch batch;
  GHashTable *open_blocks;
  BlBlockReader *blocks;
  size_t events_to_skip; /* of the block that is being read */
  size_t events_read;    /* likewise */
  BlProbeReader *probes;
  char *name;
  BlVm vm;
  bool is_described;
  bool has_runs;
  bool has_everyone;
  bool has_ended;
  BlAddress home;
  int64_t time_offset_ns;
  int64_t probe_offset_ns;
  int64_t attached_ns;
  BlSpan extent; /* from the start to the latest sign that it went on */
  int64_t openings;
  BlIdSet *gone;    /* addresses that ended before the start */
  BlIdSet *present; /* those that have been emitted as being there at the start */
  GArray *existing; /* BlExisting, that have yet to be */
  GArray *links;    /* BlEvent, with no time yet */
  bool has_existing;
  int64_t sampled_from_ns;
  uint32_t profiles[BL_N_SAMPLED];
  int64_t damaged;
  int64_t cut_sizes;
  int64_t series_left_out;
  int64_t unseen_count;
  BlIdSet *unseen;    /* addresses */
  BlIdSet *own;       /* addresses of the recorder's processes and ports */
  GHashTable *series; /* the agent's number → BlLogSeries */
  /* What the user asked for, and what turned up. */
  char *around;
  GPtrArray *patterns;
  GArray *wanted;
  BlIdSet *matched;
  BlIdSet *called;
  GPtrArray *names;    /* as the user gave them */
  GArray *spellings;   /* uint32_t: pairs of a place among the names and a text */
  BlIdSet *registered; /* texts */
};

typedef struct {
  const char *tag;
  uint8_t n_data;
  bool (*read)(BlSpoolDecoder *decoder, const BlTerm *data);
} BlSpoolRecordKind;

/* Each ends with one that has no tag. */
extern const BlSpoolRecordKind bl_spool_sample_kinds[];
extern const BlSpoolRecordKind bl_spool_profile_kinds[];

void bl_spool_define_profiles(BlSpoolDecoder *decoder);

/* False unless the event is {Pid, cpu | blocked | queued, Nanoseconds, Frames}. Until it is taken, its
 * profile is a BlSampled. */
bool bl_spool_decode_stack(BlInterner *interner, const BlTerm *elements, BlEvent *event);
void bl_spool_take_stack(BlSpoolDecoder *decoder, BlEvent event);

/* {Pid, span, {Phase, Role, Key, Duration, HasFailed}, Event, Parts} */
bool bl_spool_decode_span(BlInterner *interner, const BlTerm *elements, BlEvent *event);

/* Any other term is empty, or 0. */
char *bl_spool_dup_atom(BlTerm atom);
int64_t bl_spool_bounded(BlTerm integer, int64_t most);

/* Each is false for a time that no VM has. The second takes it as a sign that the recording went on. */
bool bl_spool_place_in_time(const BlSpoolDecoder *decoder, int64_t monotonic_ns, int64_t *wall_ns);
bool bl_spool_read_going_on(BlSpoolDecoder *decoder, BlTerm time, int64_t *time_ns);

/* An event with no subject. */
void bl_spool_add_mark(BlSpoolDecoder *decoder, BlEventKind kind, int64_t time_ns);

/* Gives whether it is part of the recording. */
bool bl_spool_take(BlSpoolDecoder *decoder, const BlEvent *event, bool is_early);

/* An event is read in two steps. The first needs nothing but an interner, so any thread can do it. It leaves
 * the time on the VM's clock, or BL_EARLY. These, like the rest, are false for something that is damaged. */
bool bl_spool_decode_event(BlInterner *interner, const BlSpooledEvent *spooled, BlEvent *event);
size_t bl_spool_accept_events(BlSpoolDecoder *decoder, BlEvent *events,
                              size_t count); /* how many are damaged */

bool bl_spool_read_event(BlSpoolDecoder *decoder, const BlSpooledEvent *spooled);
bool bl_spool_read_records(BlSpoolDecoder *decoder, BlTerm list);
bool bl_spool_read_probes(BlSpoolDecoder *decoder, const uint8_t *payload, size_t size);

/* No series has a value from this time until it is read again. */
void bl_spool_interrupt_series(BlSpoolDecoder *decoder, int64_t time_ns);
