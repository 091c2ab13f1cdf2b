/* Messages from scheduler to scheduler, as a grid. */
#pragma once

#include "core/views/diagram.h"

BlDiagram *bl_matrix_new(const BlRecording *recording, const BlFlows *flows);
