/* The window's sections, their pages, and what each page needs of a recording. */
#pragma once

#include "ui/pages/page.h"

enum { BL_N_SECTIONS = 8, BL_MOST_TABS = 5 };

typedef struct {
  const BlPageInfo *page;
  /* Why the session has nothing for it, or NULL. The function is NULL for a page that needs nothing. */
  const char *(*explain_lack)(BlSession *session);
  const char *option; /* of the recorder, without which it has nothing; NULL if the defaults do */
} BlTab;

typedef struct {
  const char *title;
  const char *question;
  BlTab tabs[BL_MOST_TABS + 1]; /* ends with an empty one */
} BlSectionInfo;

extern const BlSectionInfo bl_sections[BL_N_SECTIONS];

/* Through all sections. Each gives NULL if there is no such page. */
const BlTab *bl_tab_at(guint index);
const BlTab *bl_tab_named(const char *name);

int bl_tab_find_section(const BlTab *tab);
const char *bl_tab_explain_lack(const BlTab *tab, BlSession *session);

/* The tab's own page, or one that says why it has nothing. */
BlPage *bl_tab_new_page(const BlTab *tab, BlSession *session);

/* Whether a page that bl_tab_new_page() made can go on with the session's new workspace. */
bool bl_tab_keeps_page(const BlTab *tab, BlPage *page);
