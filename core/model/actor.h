/* An actor is a process or a port. The two share one range of ids, which starts at 1. */
#pragma once

#include "core/model/recording.h"

typedef enum {
  BL_STATE_ABSENT, /* not yet born, or gone */
  BL_STATE_ALIVE,  /* Its scheduling was not recorded, so its state is unknown. */
  BL_STATE_WAITING,
  BL_STATE_RUNNABLE,
  BL_STATE_ACTIVE, /* running or runnable: the recording cannot tell which */
  BL_STATE_RUNNING,
  BL_N_STATES,
} BlState;

const char *bl_state_name(BlState state);

/* Why a process came to be runnable, in the gap between two of its runs. These numbers are stored. */
typedef enum {
  BL_CAUSE_UNKNOWN,
  BL_CAUSE_PREEMPTION,
  BL_CAUSE_MESSAGE,
  BL_CAUSE_TIMER,
  BL_CAUSE_PORT,
  BL_CAUSE_EXIT,   /* of a process that it monitors or is linked to */
  BL_CAUSE_SIGNAL, /* one that is no message, such as a link or a request for its information */
  BL_CAUSE_SPAWN,
  BL_CAUSE_DIRTY,      /* a move to or from a dirty scheduler */
  BL_CAUSE_SUSPENSION, /* as on a full distribution buffer; also for one that never ends */
  BL_N_CAUSES,
} BlCause;

/* NULL if it is unknown. */
const char *bl_cause_name(BlCause cause);

typedef enum {
  BL_FIGURE_RUNNING_NS,
  BL_FIGURE_RUNNABLE_NS,
  BL_FIGURE_ACTIVE_NS,
  BL_FIGURE_WAITING_NS,
  BL_FIGURE_GC_NS,
  BL_FIGURE_MIGRATIONS,
  BL_FIGURE_SENT,
  BL_FIGURE_SENT_BYTES,
  BL_FIGURE_RECEIVED,
  BL_FIGURE_RECEIVED_BYTES,
  BL_N_FIGURES,
} BlFigure;

/* Each is BL_UNKNOWN if it was not recorded. */
typedef struct {
  int64_t of[BL_N_FIGURES];
} BlFigures;

BlFigures bl_figures_unknown(void);

/* A sum is unknown only while all its parts are. */
void bl_figures_add(BlFigures *sum, const BlFigures *part);

/* Running time, or active time where that is all that was recorded. */
int64_t bl_figures_busy_ns(const BlFigures *figures);

/* `total` / `count`, to the nearest whole number; unknown with nothing to divide by. */
int64_t bl_mean(int64_t total, int64_t count);

/* Texts are NULL when they are not known, except `pid`. */
typedef struct {
  uint32_t id;
  uint32_t node;
  uint32_t parent; /* for a port, its owner; 0 if it is not in the recording */
  bool is_port;
  bool is_runnable_inferred;
  const char *pid;
  const char *name;
  const char *label;
  const char *entry; /* for a port, its driver */
  const char *readable_entry;
  const char *behaviour;
  const char *parent_pid;
  const char *parent_node;
  const char *exit_reason;
  int64_t start_ns;  /* BL_UNKNOWN if it was there before the recording */
  int64_t end_ns;    /* BL_UNKNOWN if it outlived the recording */
  BlFigures figures; /* over the whole recording */
} BlActor;

typedef struct {
  uint32_t one;
  uint32_t other;
} BlLink;

/* Its registered name, else its label, else its entry point, else its pid. */
const char *bl_actor_title(const BlActor *actor);

/* The same with the entry point's exact name, for what programs read. */
const char *bl_actor_exact_title(const BlActor *actor);

/* "inventory <0.312.0>", or the pid alone. */
char *bl_actor_dup_full_title(const BlActor *actor);

/* What goes dimmed beside its title: its pid if `with_pid`, after its node's short name if there are several.
 */
char *bl_actor_dup_tag(const BlActor *actor, const BlRecording *recording, bool with_pid);

/* "From 1.2 ms to 40 ms", or "From before the recording to 40 ms". */
char *bl_actor_dup_life(const BlActor *actor);

/* Whether it is one of the processes that every VM has, or that only serve its shell, its code and its logs.
 */
bool bl_actor_is_of_the_vm(const BlActor *actor);

/* The name of the application that it is the master of, where the recorder has noted that; else NULL. */
const char *bl_actor_get_application(const BlActor *actor);

bool bl_actor_lives_in(const BlActor *actor, BlSpan span);
