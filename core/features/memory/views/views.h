#pragma once

#include "core/views/view.h"

extern const BlView bl_memory_view;
