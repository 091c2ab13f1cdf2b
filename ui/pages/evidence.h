/* Goes from a finding or a function to the page that shows it best. `from` is any widget in the window. */
#pragma once

#include "ui/pages/page.h"

void bl_evidence_show_finding(gpointer from, BlSession *session, const BlFinding *finding);

/* Among all processes. `profile` names the one to show it in, and may be NULL. */
void bl_evidence_show_function(gpointer from, BlSession *session, uint32_t function, const char *profile);

/* `process` may be 0. */
void bl_evidence_show_memory(BlSession *session, uint32_t process);
