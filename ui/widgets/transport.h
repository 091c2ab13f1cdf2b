/* A replay's controls: stop, step, play, speed and loop. They act through the window's actions. */
#pragma once

#include "ui/session/session.h"

#include <gtk/gtk.h>

GtkWidget *bl_transport_new(BlSession *session);

/* Space plays and pauses, the arrows step, and Home and End go to the range's ends. */
void bl_transport_add_keys(GtkWidget *widget);
