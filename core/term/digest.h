/* A hash of a term that is the same on every node. Releases of OTP spell atoms, pids, references and funs in
 * different ways, and even nodes of one release order a map's keys differently. */
#pragma once

#include "core/term/term.h"

uint64_t bl_term_digest(BlTerm term);
