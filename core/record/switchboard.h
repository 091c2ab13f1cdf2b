/* The switches of a watch. One that cannot be thrown fails, and leaves all as it was. */
#pragma once

#include "core/record/watch.h"

/* Beside the names of the aspects. */
#define BL_SWITCH_TRACE "trace"

typedef struct BlSwitchboard BlSwitchboard;

/* Starts the watch, if its history could be saved into `folder`. */
BlSwitchboard *bl_switchboard_new(const BlRecordWishes *wishes, const char *folder, GError **error);

/* As bl_watch_free(). */
void bl_switchboard_free(BlSwitchboard *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSwitchboard, bl_switchboard_free)

BlWatch *bl_switchboard_get_watch(const BlSwitchboard *board);

bool bl_switchboard_is_on(const BlSwitchboard *board, const char *name);
bool bl_switchboard_throw(BlSwitchboard *board, const char *name, bool is_on, GError **error);

const char *bl_switchboard_get_interval(const BlSwitchboard *board);
bool bl_switchboard_set_interval(BlSwitchboard *board, const char *interval, GError **error);

/* NAME@HOST, and after a space HOST:PORT if the others have addresses. */
bool bl_switchboard_add_node(BlSwitchboard *board, const char *text, GError **error);
bool bl_switchboard_remove_node(BlSwitchboard *board, const char *name, GError **error);
