#pragma once

#include "ui/session/session.h"

#include <gtk/gtk.h>

/* Asks for a note. With no `existing` one, it is on the session's range and its inspected process. */
void bl_bookmark_dialog_show(GtkWindow *parent, BlSession *session, const BlBookmark *existing);
