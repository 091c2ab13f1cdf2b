/* How to reach running nodes: their addresses, the cookie and the flags of the bridge's VM. */
#pragma once

#include "core/record/options/plan.h"

bool bl_bridge_plan_put(BlRecordPlan *plan, const BlRecordOptions *options, const char *mode, GError **error);

/* "ada@laptop (pid 4711)", by which others are told who is recording a node. */
char *bl_bridge_plan_dup_holder(void);
