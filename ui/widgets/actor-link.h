/* A process's or a function's name as a link that shows it in the inspector. */
#pragma once

#include "ui/session/session.h"

#include <gtk/gtk.h>

GtkLabel *bl_actor_link_new(BlSession *session);
void bl_actor_link_set(GtkLabel *link, const BlActor *actor);

/* Shows the actor's parent: as a link if it is in the recording, else as a pid, else as a dash. */
void bl_actor_link_set_to_parent(GtkLabel *link, const BlActorList *actor_list, const BlActor *actor);

GtkLabel *bl_function_link_new(BlSession *session, uint32_t function, const char *name);
