/* Stands in for a page that has no data: it says why, and offers to record it. */
#pragma once

#include "ui/pages/page.h"

G_DECLARE_FINAL_TYPE(BlLackPage, bl_lack_page, BL, LACK_PAGE, BlPage)

/* `option` is the recorder's option that the page needs, and may be NULL. */
BlPage *bl_lack_page_new(BlSession *session, const char *title, const char *lack, const char *option);
