/* What every importer emits: one fixed-size event for each record, free of any file format. An event has a
 * head that all kinds share, and a payload whose type follows from its kind. Ids refer to BlDefinitions, and
 * 0 means none. */
#pragma once

#include "core/base/span.h"

/* Only the first two can be a time axis. Events on the others have time 0 and keep file order. */
typedef enum { BL_CLOCK_WALL, BL_CLOCK_MONOTONIC, BL_CLOCK_CPU, BL_CLOCK_NONE, BL_N_CLOCKS } BlClock;
#define BL_N_AXIS_CLOCKS 2

/* Bounds that keep the distance between two times on one clock under BL_TIME_MAX. */
#define BL_WALL_CLOCK_MAX_NS INT64_C(4000000000000000000)
#define BL_MONOTONIC_CLOCK_MAX_NS (BL_WALL_CLOCK_MAX_NS / 2)

#define BL_DIRTY_SCHEDULER 0
#define BL_NO_SCHEDULER UINT16_MAX

/* The comments name the members that each kind uses, beside its time, its subject and its scheduler. */
typedef enum {
  /* Records with no subject. */
  BL_EVENT_MARKER,          /* peer: a pid of this node, if the record names one */
  BL_EVENT_SEQ_TRACE,       /* as a marker; and arrow, with text as its label */
  BL_EVENT_SCHEDULER_COUNT, /* count */
  BL_EVENT_PAUSE,           /* pause; nothing but births, names and exits was traced from here for a while */
  BL_EVENT_RESUME,          /* pause; the end of that while */
  BL_EVENT_SPANS_PAUSE,     /* no span was recorded from here for a while */
  BL_EVENT_SPANS_RESUME,
  BL_EVENT_ASKED, /* the recorder asked the peer about itself, which woke it; during */

  /* The subject's records had stopped coming by now, and still came during.length_ns earlier. */
  BL_EVENT_UNSEEN,

  /* A sampled stack or another profiler's figure, of a process, a thread or nobody. */
  BL_EVENT_SAMPLE, /* sample; text: its stack */

  /* What a process holds, and a table with its owner, if that is known, as the subject. */
  BL_EVENT_MEMORY, /* memory */
  BL_EVENT_TABLE,  /* table; text: its name */

  /* One figure of a lock, summed since the counters were cleared. */
  BL_EVENT_LOCK, /* lock; text: its class */

  /* The ends of a span, in the process that marked them. */
  BL_EVENT_SPAN_START, /* span; text: its name */
  BL_EVENT_SPAN_STOP,  /* likewise */
  BL_EVENT_SPAN,       /* likewise; it began its duration earlier */
  BL_EVENT_SPAN_TAG,   /* span: its key is that of the subject's user probes from now on */

  /* system_profile records, of a process, a port or a scheduler. */
  BL_EVENT_ACTIVE,   /* function: where it waited */
  BL_EVENT_INACTIVE, /* function: where it waits */

  /* Trace records, of a process or a port. */
  BL_EVENT_TRACED,  /* one that only shows that its subject was there */
  BL_EVENT_PRESENT, /* it was there at the start; run; function: where it waits */
  BL_EVENT_IN,      /* run; function: where it goes on */
  BL_EVENT_IN_EXITING,
  BL_EVENT_OUT, /* run; function: where it stopped */
  BL_EVENT_OUT_EXITING,
  BL_EVENT_GC_START, /* gc, for both */
  BL_EVENT_GC_END,
  BL_EVENT_CALL,        /* call; function; text: the stack of a process dump */
  BL_EVENT_RETURN_TO,   /* function: none for `undefined` */
  BL_EVENT_RETURN_FROM, /* function: the one that returned or raised */
  BL_EVENT_SPAWN,       /* peer: the child; function: its entry point; text: its behaviour or driver */
  BL_EVENT_SPAWNED,     /* as BL_EVENT_SPAWN, but the peer is the parent */
  BL_EVENT_OPEN,        /* peer: the port's owner; text: its driver */
  BL_EVENT_LINKED,      /* peer: the other end of a new link */
  BL_EVENT_EXIT,        /* text: the reason's label, unless it was only found to have gone */
  BL_EVENT_REGISTER,    /* text: the name */
  BL_EVENT_UNREGISTER,  /* text: the name */
  /* These three are calls, with a function, unless only their arguments were traced. */
  BL_EVENT_LABEL,      /* label; text: what the process calls itself */
  BL_EVENT_ET_CALL,    /* arrow, with text as its label */
  BL_EVENT_GROUP_CALL, /* group; text: its name */
  BL_EVENT_SEND,       /* message; peer: the destination; text: the label */
  BL_EVENT_RECEIVE,    /* likewise; for both, function: the job if this starts an Elixir task */
  BL_N_EVENT_KINDS,
} BlEventKind;

/* A set of kinds. */
typedef uint64_t BlEventKinds;
G_STATIC_ASSERT(BL_N_EVENT_KINDS <= 64);

#define BL_KIND(name) (UINT64_C(1) << BL_EVENT_##name)
#define BL_SPAN_KINDS (BL_KIND(SPAN_START) | BL_KIND(SPAN_STOP) | BL_KIND(SPAN) | BL_KIND(SPAN_TAG))
#define BL_PAUSE_KINDS (BL_KIND(PAUSE) | BL_KIND(RESUME) | BL_KIND(SPANS_PAUSE) | BL_KIND(SPANS_RESUME))
#define BL_PROFILE_KINDS (BL_KIND(ACTIVE) | BL_KIND(INACTIVE))
#define BL_IN_KINDS (BL_KIND(IN) | BL_KIND(IN_EXITING))
#define BL_OUT_KINDS (BL_KIND(OUT) | BL_KIND(OUT_EXITING))
#define BL_RUN_KINDS (BL_IN_KINDS | BL_OUT_KINDS)
#define BL_GC_KINDS (BL_KIND(GC_START) | BL_KIND(GC_END))
#define BL_CALL_KINDS (BL_KIND(CALL) | BL_KIND(RETURN_TO) | BL_KIND(RETURN_FROM))
#define BL_NOTE_KINDS (BL_KIND(LABEL) | BL_KIND(ET_CALL) | BL_KIND(GROUP_CALL))
#define BL_MESSAGE_KINDS (BL_KIND(SEND) | BL_KIND(RECEIVE))
#define BL_LIFE_KINDS                                                                                        \
  (BL_KIND(SPAWN) | BL_KIND(SPAWNED) | BL_KIND(OPEN) | BL_KIND(LINKED) | BL_KIND(EXIT) | BL_KIND(REGISTER) | \
   BL_KIND(UNREGISTER))
#define BL_TRACE_KINDS                                                                                       \
  (BL_KIND(TRACED) | BL_KIND(PRESENT) | BL_RUN_KINDS | BL_GC_KINDS | BL_CALL_KINDS | BL_LIFE_KINDS |         \
   BL_NOTE_KINDS | BL_MESSAGE_KINDS)

/* What a process does after it has been scheduled out. Only the tracer NIF can tell. */
typedef enum { BL_OUT_UNKNOWN, BL_OUT_WAITING, BL_OUT_RUNNABLE, BL_OUT_SUSPENDED } BlOutState;

typedef enum { BL_GROUP_NEW, BL_GROUP_DELETE, BL_GROUP_ADD, BL_GROUP_REMOVE, BL_N_GROUP_CALLS } BlGroupCall;

/* Callers that are not a function. */
#define BL_CALLER_UNDEFINED UINT32_MAX
#define BL_CALLERS_IN_DUMP (UINT32_MAX - 1)

/* What a message is for. A receive that is paired takes its send's. These numbers are stored. */
typedef enum {
  BL_ROLE_PLAIN,
  BL_ROLE_GEN_CALL,
  BL_ROLE_REQUEST, /* it holds its sender's pid and a reference, as in {From, Ref} */
  BL_ROLE_REPLY,
  /* These come from the VM, and have no send. */
  BL_ROLE_TIMER,
  BL_ROLE_DOWN,
  BL_ROLE_EXIT,
  BL_ROLE_TRANSFER,
  BL_N_ROLES,
} BlMessageRole;

static inline bool bl_role_is_request(BlMessageRole role) {
  return role == BL_ROLE_GEN_CALL || role == BL_ROLE_REQUEST;
}

/* A payload has 20 bytes, which follow a head of 28. */
#define BL_PAYLOAD __attribute__((packed, aligned(4)))

typedef struct {
  uint8_t out_state; /* BlOutState */
  bool is_urgent;    /* of an `in`: its priority is above normal */
  bool is_traced;    /* of one that was there at the start: its runs are traced */
} BlRunPayload;

enum { BL_MESSAGE_HASH_BITS = 58 };

/* Of the hash of a recorder's message, so many low bits are the same for both of its back ends. */
enum { BL_MESSAGE_SHAPE_BITS = 34 };

typedef struct BL_PAYLOAD {
  uint32_t size;
  union {
    struct {
      uint64_t role : 3;      /* BlMessageRole */
      uint64_t is_cut : 1;    /* The size is a lower bound. */
      uint64_t is_shared : 1; /* It is mostly binaries, which are not copied within a node. */
      uint64_t is_unread : 1; /* It was not looked into, so its size is that of its outer parts. */
      uint64_t hash : BL_MESSAGE_HASH_BITS;
    };
    struct {
      uint64_t : 6;
      uint64_t schedulers
          : BL_MESSAGE_HASH_BITS; /* of a receive that has been paired: as BL_MESSAGES_SCHEDULERS */
    };
  };
  union {
    uint64_t tag;     /* a hash of what ties a reply to its request; of a receive, only until it is paired */
    int64_t delay_ns; /* of a receive that has been paired: since its send, or BL_UNKNOWN */
  };
} BlMessagePayload;

typedef struct BL_PAYLOAD {
  uint32_t profile;
  double weight;
  uint8_t measure; /* BlMeasure */
} BlSamplePayload;

/* Sizes are in words. */
typedef struct {
  uint32_t words;
  uint32_t used_words;
  uint32_t binary_words_and_one; /* 0 if that is not known, and then the others are estimates */
  uint32_t mailbox;
  uint32_t weight; /* how many processes it stands for in its scan; 0 if it is part of none */
} BlMemoryPayload;

typedef struct BL_PAYLOAD {
  uint32_t number; /* among those of its name */
  int64_t bytes;
  int64_t objects;
} BlTablePayload;

/* Slot N of the histogram counts the waits of about 2 to the N nanoseconds. These numbers are stored. */
enum { BL_LOCK_SLOTS = 30 };
enum {
  BL_LOCK_TRIES,
  BL_LOCK_COLLISIONS,
  BL_LOCK_WAIT_NS,
  BL_LOCK_FIRST_SLOT,
  BL_N_LOCK_FIGURES = BL_LOCK_FIRST_SLOT + BL_LOCK_SLOTS
};

typedef struct BL_PAYLOAD {
  uint32_t name; /* a text, or 0 */
  int64_t value;
  uint32_t figure;
} BlLockPayload;

typedef enum {
  BL_SPAN_PLAIN,    /* It is a request unless it is inside another span. */
  BL_SPAN_REQUEST,  /* It is never inside another. */
  BL_SPAN_ROUTE,    /* It gives its name to the request that it is in. */
  BL_SPAN_FUNCTION, /* One inside another of the same function is part of that. */
  BL_SPAN_PROBE,    /* It is paired by its process's tag too. */
  BL_N_SPAN_ROLES,
} BlSpanRole;

typedef struct BL_PAYLOAD {
  uint32_t key;        /* the same at both ends */
  uint32_t event;      /* a text: its name without what came from the metadata */
  int64_t duration_ns; /* as its end gave it, or 0. For a probe, a hash of its next argument. */
  uint8_t role;        /* BlSpanRole */
  bool has_failed;
} BlSpanPayload;

/* One end of a message between nodes, while the two ends are being paired. */
typedef struct BL_PAYLOAD {
  uint32_t role : 3;
  uint32_t lateness_ns : 29; /* the most by which its stamp can be late */
  int64_t time_ns;
  int64_t sequence; /* among its node's events */
} BlEndPayload;

typedef struct {
  int64_t time_ns;
  uint32_t subject; /* an address */
  uint32_t peer;    /* an address */
  uint32_t function;
  uint32_t text;
  uint16_t scheduler;
  uint8_t kind;  /* BlEventKind */
  uint8_t clock; /* BlClock */
  union {
    struct BL_PAYLOAD {
      uint32_t first;
      uint64_t second, third;
    } words; /* for code that only moves events */
    BlRunPayload run;
    BlMessagePayload message;
    BlSamplePayload sample;
    BlEndPayload end;
    BlMemoryPayload memory;
    BlTablePayload table;
    BlLockPayload lock;
    BlSpanPayload span;
    struct {
      bool is_for_budget; /* so it lies between two bursts, and births and exits went unseen too */
    } pause;
    struct {
      bool is_child_id; /* so its supervisor calls it that */
    } label;
    struct {
      uint32_t words_and_one; /* in use on the heap; 0 if that is not known */
    } gc;
    struct {
      uint32_t caller; /* a function, if the record has one; or one of the two BL_CALLER constants */
    } call;
    struct {
      uint32_t chart, from, to; /* texts */
    } arrow;
    struct {
      uint32_t call;  /* BlGroupCall */
      uint32_t nodes; /* a text, with a line for each */
    } group;
    struct BL_PAYLOAD {
      int64_t length_ns;
    } during;
    uint32_t count;
  };
} BlEvent;

G_STATIC_ASSERT(BL_N_ROLES <= 1 << 3);
G_STATIC_ASSERT(sizeof(BlEvent) == 48);

static inline bool bl_event_is(const BlEvent *event, BlEventKinds kinds) {
  return kinds >> event->kind & 1;
}

static inline bool bl_event_is_call(const BlEvent *event) {
  return event->kind == BL_EVENT_CALL || (bl_event_is(event, BL_NOTE_KINDS) && event->function);
}

static inline bool bl_event_is_timed(const BlEvent *event) {
  return event->clock < BL_N_AXIS_CLOCKS;
}
