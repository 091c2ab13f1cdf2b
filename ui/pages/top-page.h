#pragma once

#include "ui/pages/page.h"

/* In place of the table of processes: while a watch is followed, and where it traced none. */
bool bl_top_page_is_wanted(BlSession *session);
BlPage *bl_top_page_new(BlSession *session);
