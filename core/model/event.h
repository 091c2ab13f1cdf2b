/* What every importer emits: one fixed-size event for each record, free of any file format.
 * Ids refer to BlDefinitions, and 0 means none. */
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

typedef enum {
  /* Records with no subject. */
  BL_EVENT_MARKER,          /* peer: a pid of this node, if the record names one */
  BL_EVENT_SEQ_TRACE,       /* as a marker; and arrow, text: its label, size: its chart's title as a text */
  BL_EVENT_SCHEDULER_COUNT, /* size */
  BL_EVENT_PAUSE,           /* nothing but births, names and exits was recorded from here for a while */
  BL_EVENT_RESUME,          /* the end of that while */
  BL_EVENT_ASKED,           /* the recorder asked the peer about itself, which woke it; duration_ns */

  /* The subject's records had stopped coming by now, and still came duration_ns earlier. */
  BL_EVENT_UNSEEN,

  /* A figure from another profiler's file, of a process, a thread or nobody. */
  BL_EVENT_SAMPLE, /* text: a stack; size: a profile; role: a BlMeasure; weight */

  /* system_profile records, of a process, a port or a scheduler. */
  BL_EVENT_ACTIVE,   /* function: where it waited */
  BL_EVENT_INACTIVE, /* function: where it waits */

  /* Trace records, of a process or a port. */
  BL_EVENT_TRACED,  /* one that only shows that its subject was there */
  BL_EVENT_PRESENT, /* it was there at the start; function: where it waits; size: 1 if its runs are traced;
                       role: a BlOutState */
  BL_EVENT_IN,      /* function: where it goes on; size: 1 if its priority is above normal */
  BL_EVENT_IN_EXITING,
  BL_EVENT_OUT, /* function: where it stopped; size: a BlOutState */
  BL_EVENT_OUT_EXITING,
  BL_EVENT_GC_START, /* size, for both: one more than the words in use on the heap, or 0 */
  BL_EVENT_GC_END,
  BL_EVENT_CALL,        /* function; size: its caller, if the record has one; text: a dump's stack */
  BL_EVENT_RETURN_TO,   /* function: none for `undefined` */
  BL_EVENT_RETURN_FROM, /* function: the one that returned or raised */
  BL_EVENT_SPAWN,       /* peer: the child; function: its entry point; text: its behaviour or driver */
  BL_EVENT_SPAWNED,     /* as BL_EVENT_SPAWN, but the peer is the parent */
  BL_EVENT_OPEN,        /* peer: the port's owner; text: its driver */
  BL_EVENT_LINKED,      /* peer: the other end of a new link */
  BL_EVENT_EXIT,        /* text: the reason's label */
  BL_EVENT_REGISTER,    /* text: the name */
  BL_EVENT_UNREGISTER,  /* text: the name */
  /* These three are calls, with a function, unless only their arguments were traced. */
  BL_EVENT_LABEL,      /* text: what the process calls itself */
  BL_EVENT_ET_CALL,    /* arrow, text and size, as BL_EVENT_SEQ_TRACE */
  BL_EVENT_GROUP_CALL, /* text: the group; size: a BlGroupCall; arrow.from: its nodes, a line each */
  BL_EVENT_SEND,       /* peer: the destination; text: the label; size, hash, reference */
  BL_EVENT_RECEIVE,    /* text, size, hash; for both, function: the job if this starts an Elixir task */
  BL_N_EVENT_KINDS,
} BlEventKind;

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

typedef struct {
  int64_t time_ns;
  uint32_t subject; /* an address */
  uint32_t peer;    /* an address */
  uint32_t function;
  uint32_t text;
  uint32_t size;
  uint16_t scheduler;
  uint8_t kind;      /* BlEventKind */
  uint8_t clock : 2; /* BlClock */
  /* Messages and samples only. */
  uint8_t is_cut : 1;    /* The size is a lower bound. */
  uint8_t is_shared : 1; /* It is mostly binaries, which are not copied within a node. */
  uint8_t is_unread : 1; /* It was not looked into, so its size is that of its outer parts. */
  uint8_t role : 3;      /* BlMessageRole */
  union {
    uint64_t hash;       /* of its bytes */
    uint64_t schedulers; /* of a receive, once it has been tracked: as BL_MESSAGES_SCHEDULERS */
    double weight;
    struct {
      uint32_t from, to; /* texts */
    } arrow;
  };
  union {
    uint64_t reference; /* of a send: a hash of the tag that ties a reply to its request */
    int64_t delay_ns;   /* of a receive, once it has been tracked: since its send, or BL_UNKNOWN */
    int64_t duration_ns;
  };
} BlEvent;

G_STATIC_ASSERT(BL_N_ROLES <= 1 << 3);
G_STATIC_ASSERT(sizeof(BlEvent) == 48);

static inline bool bl_event_is_trace(const BlEvent *event) {
  return event->kind >= BL_EVENT_TRACED;
}

static inline bool bl_event_is_profile(const BlEvent *event) {
  return event->kind == BL_EVENT_ACTIVE || event->kind == BL_EVENT_INACTIVE;
}

static inline bool bl_event_is_call_or_return(const BlEvent *event) {
  return event->kind >= BL_EVENT_CALL && event->kind <= BL_EVENT_RETURN_FROM;
}

static inline bool bl_event_is_call(const BlEvent *event) {
  return event->kind == BL_EVENT_CALL ||
         (event->kind >= BL_EVENT_LABEL && event->kind <= BL_EVENT_GROUP_CALL && event->function);
}

static inline bool bl_event_is_timed(const BlEvent *event) {
  return event->clock < BL_N_AXIS_CLOCKS;
}
