/* What each process did, as steps that can be replayed: how long it ran, what it sent, and what it had to
 * wait for. Immutable once it is read. docs/reference/what-if.md has the rules. */
#pragma once

#include "core/analysis/roles.h"

/* Each step is followed by its work. */
typedef enum {
  BL_STEP_WORK,  /* nothing but that */
  BL_STEP_SEND,  /* a message, a spawn or an exit */
  BL_STEP_AWAIT, /* an answer, without which the process cannot go on */
  BL_STEP_JOB,   /* It takes up a request, or is born. The steps up to the next of these are one job. */
  BL_STEP_DELAY, /* a wait that stays as long as it was */
  BL_STEP_CLOCK, /* a wait that ends when it did */
  BL_STEP_DIRTY, /* a run on a dirty scheduler */
  BL_STEP_BEGIN, /* of a request's span */
  BL_STEP_END,
  /* These are there only while a process is being read. */
  BL_STEP_WAIT,
  BL_STEP_RECEIVE,
} BlStepKind;

enum {
  BL_STEP_FOLLOWS_WAIT = 1 << 0,
  BL_STEP_IS_OUTSIDE = 1 << 1,  /* A port or an unrecorded peer ended the wait, and not a timer. */
  BL_STEP_IS_IDLE = 1 << 2,     /* The process was waiting for its next request. */
  BL_STEP_IS_SLEEP = 1 << 3,    /* in timer:sleep/1 */
  BL_STEP_IS_INNER = 1 << 4,    /* an answer that the job in hand was waiting for */
  BL_STEP_IS_DEFERRED = 1 << 5, /* a reply to the request of an earlier job */
  BL_STEP_IS_SPAWN = 1 << 6,
  BL_STEP_IS_EXIT = 1 << 7,
  BL_STEP_IS_BY_CLOCK = 1 << 8, /* a job that no recorded process began */
  BL_STEP_MAY_CUT = 1 << 9,     /* Another client could take over from here. */
  BL_STEP_MAY_SKIP = 1 << 10,   /* It was awaited only to keep to a pool's size. */
};

typedef struct {
  int64_t time_ns; /* in the recording; of a wait, its end */
  union {
    int64_t delay_ns; /* of a wait, or of a message between nodes */
    int64_t sent_ns;  /* of a receive, until it is linked */
    uint32_t request; /* that a send answers, or 0 */
  };
  uint32_t work_ns;
  uint32_t link; /* a send's receive, and a receive's send; or 0 */
  uint32_t peer;
  union {
    uint32_t label;
    uint32_t function; /* of a wait */
    uint32_t next;     /* of the receive of an exit: another receive of the same one */
  };
  uint32_t grant; /* one more than the place of the BlGrant that it is part of, or 0 */
  uint16_t flags;
  uint8_t kind;
  uint8_t role; /* BlMessageRole */
} BlStep;

typedef struct {
  uint32_t first, end; /* of its steps */
  uint32_t jobs;
  uint32_t cuts;
  int64_t work_ns;
  int64_t preemptions;
  int64_t slice_ns;    /* for which it runs until it is preempted */
  double tracer_share; /* of its work */
  bool is_server;      /* It takes its jobs as they arrive. Any other process keeps their order. */
  bool is_client;      /* It keeps asking, and waits for each answer. */
  bool is_bystander;   /* It hardly works, and the program does not wait for it. */
} BlPart;

/* One turn of a pool: a worker is given a job, or a client is lent a worker. Each member is a step. */
typedef struct {
  uint32_t request; /* the manager's receive of it; 0 if the manager had the job already */
  uint32_t send;
  uint32_t release; /* the manager's receive of that */
  uint32_t pool;
} BlGrant;

typedef struct {
  uint32_t manager;
  uint32_t role; /* of its workers, or 0 */
  uint32_t size;
  bool lends;    /* Its grants go to the clients, and not to the workers. */
  bool spawns;   /* a worker for each job */
  bool is_bound; /* Its size was seen to hold work back. */
} BlPool;

typedef struct {
  uint32_t begin, end; /* steps */
} BlScriptRequest;

typedef struct {
  uint32_t schedulers;
  int64_t switch_ns;        /* from one run to the next */
  int64_t tracer_switch_ns; /* the part of that which tracing adds */
  double local_share;       /* of its messages: those that can be expected to have stayed on one scheduler */
} BlScriptNode;

typedef struct {
  BlRoles *roles;
  BlSpan span;
  int64_t end_ns; /* of the last work */
  GArray *steps;  /* BlStep, one process after another; the first is unused */
  BlPart *parts;  /* by process */
  BlScriptNode *nodes;
  uint32_t n_nodes;
  GArray *pools;    /* BlPool */
  GArray *grants;   /* BlGrant */
  GArray *requests; /* BlScriptRequest */
  char *route;      /* what those are, or NULL */
  int64_t work_ns;
  int64_t awaited_work_ns; /* These two leave out what bystanders did and sent. */
  int64_t awaited_messages;
  bool has_clocked_load;
  bool has_clients;
} BlScript;

/* Every node has its runs, its schedulers and its messages, throughout the span. */
BlScript *bl_script_read(BlReader *reader, BlActorList *actor_list, BlSpan span);
void bl_script_free(BlScript *script);

/* That a process manages or works in, or NULL. */
const BlPool *bl_script_find_pool(const BlScript *script, uint32_t process);

static inline BlStep *bl_step(const GArray *steps, uint32_t index) {
  return &g_array_index(steps, BlStep, index);
}

static inline uint32_t bl_script_count_actors(const BlScript *script) {
  return script->roles->actor_list->limit;
}

static inline bool bl_pool_has(const BlScript *script, const BlPool *pool, uint32_t process) {
  return pool->manager == process || (pool->role && script->roles->of_actor[process] == pool->role);
}

static inline bool bl_step_is_receive(const BlStep *step) {
  return step->kind == BL_STEP_AWAIT || step->kind == BL_STEP_JOB;
}
