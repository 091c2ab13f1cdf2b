/* What a process calls itself. A label is put into the dictionary with no event, so it is looked for whenever
 * its process stops running or exits. */
#pragma once

#include "core/record/tracer/layout.h"
#include "core/record/tracer/writer.h"

bool labels_start(void);
void labels_release(void);

/* Writes {Pid, label, Label}, unless the process has none or the same as before. */
void labels_look(Writer *writer, Term pid, Process process);

/* The beginning of a label, with its values. beamline_shape:label/1 gives the same. */
void labels_put(Writer *writer, Term label);
