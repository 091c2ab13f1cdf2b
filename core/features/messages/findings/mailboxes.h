/* The sampled lengths of mailboxes, by process. */
#pragma once

#include "core/findings/range-summary.h"

/* The process that a series of a mailbox is about, or 0. */
uint32_t bl_mailbox_find_owner(const BlRangeSummary *summary, const BlSeries *series);

typedef struct {
  uint32_t series; /* 0 if its mailbox was never among the longest */
  double mean;
  double peak;
} BlMailbox;

BlMailbox bl_mailbox_find(const BlRangeSummary *summary, uint32_t process);
