/* The checked plan of a recording. */
#pragma once

#include "core/record/options/options.h"
#include "core/record/watch/history.h"

typedef struct {
  char **command; /* NULL for nodes */
  char *folder;
  char **nodes;
  char **gateways; /* the commands of --via; empty for this machine */
  char *pid;       /* of the VM to find, or NULL */
  char *followed;  /* a workspace whose spools are read, or NULL */
  char **vm_args;
  char **logs;
  bool takes_all_vms;
  int64_t delay_ns;
  int64_t duration_ns;
  int64_t max_size;
  int64_t max_rate;
  int64_t max_memory;
  bool is_duration_given;             /* so reaching it is no surprise */
  bool takes_found_nodes;             /* so one that fails does not end the recording */
  bool uses_perf;                     /* in place of an agent */
  BlHistory *history;                 /* NULL if all is kept */
  gpointer watch;                     /* that it is part of, which decides what a trigger does; or NULL */
  void (*tell_phase)(gpointer watch); /* in the recorder's thread, when that has changed */
  GString *settings;                  /* the text of the agent's map; for nodes it holds the cookie */
} BlRecordPlan;

BlRecordPlan *bl_record_plan_new(const BlRecordOptions *options, GError **error);
void bl_record_plan_free(BlRecordPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRecordPlan, bl_record_plan_free)
