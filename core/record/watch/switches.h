/* The switches of a watch. One that cannot be thrown fails, and leaves all as it was. */
#pragma once

#include "core/record/watch/watch.h"

/* Beside the names of the aspects. */
#define BL_SWITCH_TRACE "trace"

typedef struct BlWatchSwitches BlWatchSwitches;

/* Starts the watch, if its history could be saved into `folder`, or that is NULL. */
BlWatchSwitches *bl_watch_switches_new(const BlRecordOptions *options, const char *folder, GError **error);

/* As bl_watch_free(). */
void bl_watch_switches_free(BlWatchSwitches *switches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlWatchSwitches, bl_watch_switches_free)

BlWatch *bl_watch_switches_get_watch(const BlWatchSwitches *switches);

bool bl_watch_switches_is_on(const BlWatchSwitches *switches, const char *name);
bool bl_watch_switches_set(BlWatchSwitches *switches, const char *name, bool is_on, GError **error);

const char *bl_watch_switches_get_interval(const BlWatchSwitches *switches);
bool bl_watch_switches_set_interval(BlWatchSwitches *switches, const char *interval, GError **error);

/* NAME@HOST, and after a space HOST:PORT if the others have addresses. */
bool bl_watch_switches_add_node(BlWatchSwitches *switches, const char *text, GError **error);
bool bl_watch_switches_remove_node(BlWatchSwitches *switches, const char *name, GError **error);
