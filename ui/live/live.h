/* A watch as a window has it: it takes snapshots of the history, about ten a second while it follows, and
 * saves on a trigger.
 *
 * Signals: "snapshot" (BlSnapshot *) for the session, "changed", and "said" (const char *). */
#pragma once

#include "core/record/watch/switches.h"
#include "ui/session/session.h"

#include <gtk/gtk.h>

#define BL_TYPE_LIVE (bl_live_get_type())
G_DECLARE_FINAL_TYPE(BlLive, bl_live, BL, LIVE, GObject)

/* Takes the switches. It saves into `folder`, and holds still while a button is down in `window`. */
BlLive *bl_live_new(BlWatchSwitches *switches, const char *folder, GtkWindow *window);

/* Detaches from the nodes in the background, and drops the reference. */
void bl_live_end(BlLive *live);

/* Once there is one. Whatever the user chooses in it pauses the watch. */
void bl_live_set_session(BlLive *live, BlSession *session);

BlWatchSwitches *bl_live_get_switches(BlLive *live);

/* As they were a moment ago: BlWatchedNode. */
const GArray *bl_live_get_nodes(BlLive *live);

bool bl_live_is_paused(BlLive *live);
/* Whether the whole history, which takes a while to come after a pause, is what the session has. */
bool bl_live_shows_whole_history(BlLive *live);

void bl_live_pause(BlLive *live, bool pauses);

/* What is shown while it is paused, and else the whole history; under a name of its own choosing. */
void bl_live_save(BlLive *live);
