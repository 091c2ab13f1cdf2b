/* How to reach running nodes: their addresses, the cookie and the flags of the bridge's VM. */
#pragma once

#include "core/record/options/plan.h"

bool bl_bridge_plan_put(BlRecordPlan *plan, const BlRecordOptions *options, GError **error);
