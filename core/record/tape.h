/* What one run of an agent has sent, without what has grown too old. Times are on the node's monotonic
 * clock. It is not thread-safe. */
#pragma once

#include "core/record/roll.h"
#include "core/record/trigger.h"

typedef enum { BL_TAPE_EVENTS, BL_TAPE_SAMPLES, BL_TAPE_TOP, BL_N_TAPE_TRACKS } BlTapeTrack;

typedef struct {
  int64_t stamp_ns; /* Nothing in it is later. */
  GBytes *frame;
} BlTapeEntry;

typedef struct {
  char *name;           /* of the node; NULL until it has described itself */
  const char *recorder; /* interned, as BlVmFacts' */
  uint32_t creation;
  int64_t latest_ns;
  bool has_ended;  /* A tool may go on printing as it detaches, and that takes no time from the history. */
  int64_t shed_ns; /* Events before this went to keep within the size. */
  int64_t bytes;
  char *alarm; /* a trigger's sentence, for the owner to take */
  int64_t probe_offset_ns;
  GPtrArray *head;    /* GBytes: frames that come before the census, and never grow old */
  GPtrArray *lasting; /* and those that come after it */
  GHashTable *seen;   /* the frames of both */
  GQueue tracks[BL_N_TAPE_TRACKS];
  GHashTable *blocks; /* those that a thread is still filling, by number */
  BlRoll *actors;
  BlRoll *series;
  BlTripwire *wire;
} BlTape;

BlTape *bl_tape_new(GArray *triggers);
void bl_tape_free(BlTape *tape);

/* Takes a frame that would otherwise be spooled. */
void bl_tape_take(BlTape *tape, uint8_t type, BlTerm payload);

void bl_tape_forget(BlTape *tape, int64_t before_ns);
int64_t bl_tape_count_bytes(const BlTape *tape);

/* Drops the oldest events, and then the oldest samples, until it is no larger or has neither. */
void bl_tape_shed(BlTape *tape, int64_t most_bytes);

bool bl_tape_has_events(const BlTape *tape);

/* About how many bytes of samples come in a nanosecond, of late. */
double bl_tape_measure_sample_rate(const BlTape *tape);

typedef struct {
  int64_t since_ns;
  int64_t event_bytes; /* Only the newest events that fit in this are taken, and only the last top. */
} BlTapeCut;

/* Appends the frames of one episode of a spool, as GBytes. */
void bl_tape_unroll(const BlTape *tape, BlTapeCut cut, GPtrArray *frames);

#define BL_ALL_EVENTS INT64_MAX
