/* Colours by their role, for light and dark. */
#pragma once

#include <stdint.h>

typedef enum {
  BL_COLOR_BACKGROUND,
  BL_COLOR_TEXT,
  BL_COLOR_DIM_TEXT,
  BL_COLOR_GRID,
  BL_COLOR_BORDER,
  BL_COLOR_ACCENT,
  BL_COLOR_SELECTED_ROW,
  BL_COLOR_ON_DARK,  /* text on a strong colour */
  BL_COLOR_ON_LIGHT, /* text on a pale one */
  BL_COLOR_RUNNING,
  BL_COLOR_RUNNABLE,
  BL_COLOR_ACTIVE,
  BL_COLOR_WAITING,
  BL_COLOR_BLOCKED,
  BL_COLOR_ALIVE,
  BL_COLOR_GC,
  BL_COLOR_PORTS,
  BL_COLOR_AWAKE,
  BL_COLOR_SCHEDULERS,
  BL_COLOR_PEAK,
  BL_COLOR_PLAYHEAD,
  BL_COLOR_WARNING,
  BL_COLOR_CRITICAL,
  BL_N_COLORS,
} BlColor;

typedef struct {
  uint32_t rgb[BL_N_COLORS];
} BlTheme;

extern const BlTheme bl_light_theme;
extern const BlTheme bl_dark_theme;
