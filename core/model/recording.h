/* What is known of a recording as a whole. Its size does not grow with the events. */
#pragma once

#include "core/model/cluster.h"
#include "core/model/event.h"
#include "core/model/profile.h"
#include "core/model/series.h"

/* What a node's records hold. Pages consult these to say what is missing. They are stored. */
typedef uint64_t BlContents;
enum {
  BL_HAS_RUNS = 1 << 0,              /* in and out */
  BL_HAS_PROCESS_PROFILE = 1 << 1,   /* runnable_procs */
  BL_HAS_SCHEDULER_RUNS = 1 << 2,    /* in and out, with scheduler ids */
  BL_HAS_SCHEDULER_PROFILE = 1 << 3, /* schedulers going to sleep and waking */
  BL_HAS_DIRTY_RUNS = 1 << 4,
  BL_HAS_PORT_ACTIVITY = 1 << 5,
  BL_HAS_GC = 1 << 6,
  BL_HAS_SENDS = 1 << 7,
  BL_HAS_RECEIVES = 1 << 8,
  BL_HAS_INFERRED_RUNNABLE = 1 << 9, /* runnable time from anything but runnable_procs */
  BL_HAS_UNSPLIT_ACTIVE = 1 << 10,   /* a process with profile records and no runs */
  BL_HAS_CALLS = 1 << 11,
  BL_HAS_RETURNS = 1 << 12,
  BL_HAS_CALLS_WITHOUT_CALLER = 1 << 13, /* so a tail call looks like a nested one */
  BL_HAS_SAMPLES = 1 << 14,              /* anything from another profiler's file */
  BL_HAS_TRACE = 1 << 15,                /* anything else */
  BL_HAS_CUT_STACKS = 1 << 16,           /* by a call from a function that was not traced */
  BL_HAS_TRAFFIC = 1 << 17,              /* between nodes */
  BL_HAS_GROUPS = 1 << 18,
  BL_HAS_HEAP_SIZES = 1 << 19,
  BL_HAS_LOGGED_MIGRATIONS = 1 << 20,
  BL_HAS_LOGGED_EXCHANGES = 1 << 21, /* messages between schedulers */
  BL_HAS_VM_STACKS = 1 << 22,        /* sampled by asking the processes */
  BL_HAS_CALL_COUNTERS = 1 << 23,
  BL_HAS_NODE_CLOCK = 1 << 24, /* It is a log of the node whose name it has. */
  BL_HAS_TOP = 1 << 25,
  BL_HAS_UNKNOWN_STATES = 1 << 26, /* where the tracing paused, or did not see a process */
  /* These say what the recorder traced, whether or not any of it happened. */
  BL_HAS_GC_TRACED = 1 << 27,
  BL_HAS_MESSAGES_TRACED = 1 << 28,
  BL_HAS_NO_BUSY_WAIT = 1 << 29,   /* Its schedulers sleep as soon as they run out of work. */
  BL_HAS_GUESSED_STATES = 1 << 30, /* No record told its preemptions from its waits. */
};
#define BL_HAS_SPANS (UINT64_C(1) << 31)
#define BL_HAS_BURSTS (UINT64_C(1) << 32) /* The recorder paused, to keep to its budget. */
#define BL_HAS_LOCKS (UINT64_C(1) << 33)

/* How a source's clock offset was estimated. */
typedef enum {
  BL_FIT_NONE,      /* no message ties it to another */
  BL_FIT_REFERENCE, /* others are set by it */
  BL_FIT_BOTH_WAYS,
  BL_FIT_ONE_WAY,  /* so it is bounded on one side only */
  BL_FIT_MEASURED, /* by the recorder */
  BL_N_FITS,
} BlFit;

extern const char *const bl_fit_names[BL_N_FITS];
extern const char *const bl_clock_names[BL_N_CLOCKS];

/* All 0 if it is not known. Scheduler 1 is the first thread of the first core. */
typedef struct {
  uint32_t processors;
  uint32_t cores;   /* in each */
  uint32_t threads; /* in each of those */
} BlTopology;

/* What only the recorder learns of a node. The texts are interned, and NULL for any other source. */
typedef struct {
  const char *otp_release;
  const char *recorder; /* the back end that traced it, or else the mode */
  BlTopology topology;
  const char *host;
  const char *program; /* never its arguments */
  const char *slogan;  /* of a crash dump, with its terms reduced to their shapes; else NULL */
} BlVmFacts;

/* One run of one VM, or one log: a source. Its times are stored from its own first timestamp. */
typedef struct {
  char *name;
  BlClock clock;
  int64_t origin_ns;       /* its first timestamp, on its own clock */
  int64_t clock_offset_ns; /* added to its timestamps to put them on the shared axis */
  int64_t shift_ns;        /* what that adds to a stored time */
  int64_t duration_ns;     /* BL_UNKNOWN with no usable clock */
  uint32_t schedulers;     /* 0 if not recorded */
  BlContents contents;
  int64_t paired_messages;
  int64_t unpaired_sends;
  int64_t unpaired_receives; /* other than timers and signals, which have no send */
  BlFit fit;
  bool is_offset_given; /* by the user, in place of the estimate */
  int64_t estimate_ns;
  int64_t error_ns;    /* the furthest that the estimate can be from the truth, or BL_UNKNOWN */
  int64_t interval_ns; /* that each row of a log adds up, or 0 */
  BlVmFacts facts;
  double drift; /* while it is imported: the share by which its times are stretched */
} BlNode;

typedef struct {
  char *title;
  int64_t records;
  int64_t duration_ns; /* BL_UNKNOWN with no usable clock */
  int64_t processes;
  int64_t ports;
  int64_t charts;     /* of seq_trace and et */
  int64_t schedulers; /* BL_UNKNOWN if not recorded */
  BlContents contents;
  /* Over all nodes; BL_UNKNOWN unless both sends and receives were recorded. */
  int64_t paired_messages;
  int64_t unpaired_sends;
  int64_t unpaired_receives;
  GArray *nodes;          /* BlNode; the index is the id */
  GArray *logs;           /* BlNode; their ids go on from the nodes' */
  GPtrArray *other_nodes; /* the names of the nodes that were not recorded */
  GArray *series;         /* BlSeries, of the logs */
  GPtrArray *warnings;    /* BlWarning */
  GArray *profiles;       /* BlProfile; the first is shown first */
} BlRecording;

BlRecording *bl_recording_new(void);
void bl_recording_free(BlRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRecording, bl_recording_free)

/* Derives the shifts, the duration, the contents and the counts from the sources.
 * False if their offsets spread them wider than BL_TIME_MAX. */
bool bl_recording_place_nodes(BlRecording *recording);

static inline BlNode *bl_recording_node(const BlRecording *recording, uint32_t id) {
  return &g_array_index(recording->nodes, BlNode, id);
}

static inline uint32_t bl_recording_count_sources(const BlRecording *recording) {
  return recording->nodes->len + recording->logs->len;
}

static inline BlNode *bl_recording_source(const BlRecording *recording, uint32_t id) {
  return id < recording->nodes->len ? bl_recording_node(recording, id)
                                    : &g_array_index(recording->logs, BlNode, id - recording->nodes->len);
}

static inline uint32_t bl_recording_count_all_nodes(const BlRecording *recording) {
  return recording->nodes->len + recording->other_nodes->len;
}

const char *bl_recording_node_name(const BlRecording *recording, uint32_t node_id);

/* By its name, or by what comes before the @ if that names only one. BL_NO_NODE if there is none. */
uint32_t bl_recording_find_node(const BlRecording *recording, const char *name);

/* Likewise, but it adds one that is not there, unless there are too many. */
uint32_t bl_recording_add_node(BlRecording *recording, const char *name);

/* The node that a source is a log of, or BL_NO_NODE. Of several runs of one node, it is the nearest in time.
 */
uint32_t bl_recording_find_own_node(const BlRecording *recording, const BlNode *log);

/* The time from which the recorder had missed a node for too long for it to be merely late. INT64_MAX for a
 * node that the recorder did not sample. */
int64_t bl_recording_find_loss(const BlRecording *recording, uint32_t id);

/* How well a source's offset is known, in words. */
char *bl_source_describe_fit(const BlNode *source);

/* NULL if there are not that many. */
static inline const BlProfile *bl_recording_profile(const BlRecording *recording, uint32_t index) {
  return index < recording->profiles->len ? &g_array_index(recording->profiles, BlProfile, index) : NULL;
}

/* NULL if it has none of that name. */
const BlProfile *bl_recording_find_profile(const BlRecording *recording, const char *name);

/* Whether all of it comes from other profilers' files. */
static inline bool bl_recording_is_foreign(const BlRecording *recording) {
  return (recording->contents & (BL_HAS_SAMPLES | BL_HAS_TRACE)) == BL_HAS_SAMPLES;
}

static inline bool bl_recording_is_of_dumps(const BlRecording *recording) {
  return recording->nodes->len > 0 && bl_recording_node(recording, 0)->facts.slogan;
}

/* Whether its processes were counted one by one: false for logs, and for nodes that gave only counters. */
bool bl_recording_knows_processes(const BlRecording *recording);

/* Those that are not a recorded node's own. */
uint32_t bl_recording_count_other_logs(const BlRecording *recording);

/* Over all profiles; negative if none has samples. */
double bl_recording_count_samples(const BlRecording *recording);

static inline bool bl_recording_is_timed(const BlRecording *recording) {
  return recording->duration_ns != BL_UNKNOWN;
}

/* The time axis: never empty, so that it can be drawn. */
static inline BlSpan bl_recording_axis(const BlRecording *recording) {
  return (BlSpan){0, MAX(recording->duration_ns, 1)};
}

/* Why there is no time axis, and how to record one. */
const char *bl_recording_explain_no_clock(const BlRecording *recording);

/* "shop@host · 2.40 s · 3,100,000 records · 412 processes · 4 schedulers" */
char *bl_recording_describe(const BlRecording *recording);
