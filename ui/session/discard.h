/* Freeing what a worker made takes time that grows with the recording, so a worker does that too. */
#pragma once

#include <glib.h>

void bl_discard(gpointer data, GDestroyNotify destroy);

/* As g_clear_pointer(). */
#define BL_DISCARD(pointer, destroy) bl_discard(g_steal_pointer(pointer), (GDestroyNotify)(destroy))
