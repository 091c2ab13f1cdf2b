#pragma once

#include "core/views/view.h"

extern const BlView bl_locks_view;
