/* What to record: the options as a user types them, and the checked plan that follows from them. */
#pragma once

#include "core/base/units.h"

/* NULL is the default everywhere. A list may also hold several items in one, between commas. */
typedef struct {
  char **command;
  char *folder; /* that the command runs in */
  char **nodes;
  char **addresses;
  char *cookie_file;
  char *vm_args;
  gboolean takes_all_vms;
  char *mode;
  char *backend;
  char **with;
  char **without;
  char **calls;
  char *one_in;
  gboolean has_exact_sizes;
  char **processes;
  gboolean takes_only_new;
  char **filters;
  char *delay;
  char *around;
  char *interval;
  char **mailboxes;
  char **logs;
  char *duration;
  char *max_size;
  char *max_rate;
  char *max_memory;
} BlRecordWishes;

void bl_record_wishes_clear(BlRecordWishes *wishes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlRecordWishes, bl_record_wishes_clear)

typedef struct {
  const char *name;
  const char *title;
  const char *description;
  bool is_default;
  bool needs_events;
} BlAspect;

/* Ends with one that has no name. */
extern const BlAspect bl_aspects[];

typedef struct {
  char **command; /* NULL for nodes */
  char *folder;
  char **nodes;
  char **vm_args;
  char **logs;
  bool takes_all_vms;
  int64_t delay_ns;
  int64_t duration_ns;
  int64_t max_size;
  int64_t max_rate;
  int64_t max_memory;
  bool is_duration_given; /* so reaching it is no surprise */
  bool has_addresses;
  GString *settings; /* the text of the agent's map; for nodes it holds the cookie */
} BlRecordPlan;

BlRecordPlan *bl_record_plan_new(const BlRecordWishes *wishes, GError **error);
void bl_record_plan_free(BlRecordPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRecordPlan, bl_record_plan_free)

#define BL_COOKIE_VARIABLE "BEAMLINE_COOKIE"
