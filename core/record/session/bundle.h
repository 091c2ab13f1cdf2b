/* Everything that a VM needs in order to record, as one message: the code, the NIF and the settings. Nothing
 * is installed, and nothing is a file that could be left behind. */
#pragma once

#include "core/record/options/plan.h"

GBytes *bl_bundle_new(const BlRecordPlan *plan);

/* An Erlang expression that runs the bundle which it reads from `socket`, itself an expression. It has no
 * quotes or spaces that a shell would act on inside double quotes, and it ends quietly on any failure. */
char *bl_bundle_dup_bootstrap(GBytes *bundle, const char *socket);

/* A helper VM prints this and its job on a line, once it reads its standard input. */
#define BL_BUNDLE_REQUEST "BEAMLINE READY AS "

/* The expression for a helper VM, whose job is "scout" or "bridge". */
char *bl_bundle_dup_bridge_bootstrap(const char *job);

/* One of the shell scripts in core/record/bridge. */
char *bl_bundle_dup_script(const char *name);
