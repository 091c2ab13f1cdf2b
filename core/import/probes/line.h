/* One line of a probe script's log. The first is `beamline-probes 1 TOOL [NODE]`. Every other is
 * `TIME THREAD EVENT PID ARGUMENTS`, with the time in nanoseconds and the thread as its id or ID/NAME. They
 * may be out of order by up to 260,000 lines. A size of 4294967295 is unknown.
 *
 *   spawn, in, call           M:F/A
 *   out, gc_start, gc_end     nothing
 *   exit                      the reason
 *   send                      the receiver and the words
 *   remote                    the node, the receiver and the words
 *   queued, receive           the words and the mailbox's length
 *   group_new, group_delete   the group
 *   group_add, group_remove   the group and the node */
#pragma once

#include "core/term/term.h"

#define BL_PROBE_SIGNATURE "beamline-probes"

/* The texts point into the line. */
typedef struct {
  int64_t time_ns; /* on the tool's clock */
  uint32_t thread;
  const char *thread_name; /* empty if the tool cannot tell */
  const char *event;
  BlPid pid;
  char *arguments;
} BlProbeLine;

/* Ends the line's first words in place. False for any other line. */
bool bl_probe_line_split(char *text, BlProbeLine *line);

/* Ends the first word and moves past it. Empty if there is none. */
char *bl_probe_take_word(char **text);

/* "<0.85.0>" or "#Port<0.5>", with no node. The creation is the first number, which is 0 for a local one. */
bool bl_probe_read_pid(const char *word, BlPid *pid);
