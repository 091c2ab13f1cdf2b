#include "core/paint/theme.h"

#define IN_BOTH_THEMES                                                                                       \
  [BL_COLOR_ACCENT] = 0x3584e4, [BL_COLOR_ON_DARK] = 0xffffff, [BL_COLOR_ON_LIGHT] = 0x2e3436,               \
  [BL_COLOR_RUNNING] = 0x1a8f5a, [BL_COLOR_RUNNABLE] = 0xf6b042, [BL_COLOR_ACTIVE] = 0x8fc268,               \
  [BL_COLOR_GC] = 0x9141ac, [BL_COLOR_PORTS] = 0x62a0ea, [BL_COLOR_PLAYHEAD] = 0xe01b24,                     \
  [BL_COLOR_BLOCKED] = 0xd9837c, [BL_COLOR_WARNING] = 0xc64600, [BL_COLOR_CRITICAL] = 0xc01c28

const BlTheme bl_light_theme = {{
    IN_BOTH_THEMES,
    [BL_COLOR_BACKGROUND] = 0xffffff,
    [BL_COLOR_TEXT] = 0x2e3436,
    [BL_COLOR_DIM_TEXT] = 0x6e7275,
    [BL_COLOR_GRID] = 0xf0efee,
    [BL_COLOR_BORDER] = 0xd5d3d0,
    [BL_COLOR_SELECTED_ROW] = 0xe1edfb,
    [BL_COLOR_WAITING] = 0xe6e5e3,
    [BL_COLOR_ALIVE] = 0xc3ccd6,
    [BL_COLOR_AWAKE] = 0xa9d8c1,
    [BL_COLOR_SCHEDULERS] = 0x5e7a8a,
    [BL_COLOR_PEAK] = 0xfcebcf,
}};

const BlTheme bl_dark_theme = {{
    IN_BOTH_THEMES,
    [BL_COLOR_BACKGROUND] = 0x1e1e1e,
    [BL_COLOR_TEXT] = 0xeeeeec,
    [BL_COLOR_DIM_TEXT] = 0xa3a6a8,
    [BL_COLOR_GRID] = 0x2a2a2a,
    [BL_COLOR_BORDER] = 0x4a4a4a,
    [BL_COLOR_SELECTED_ROW] = 0x23374f,
    [BL_COLOR_WAITING] = 0x3b3b3b,
    [BL_COLOR_ALIVE] = 0x535f6c,
    [BL_COLOR_AWAKE] = 0x2c5242,
    [BL_COLOR_SCHEDULERS] = 0x86a3b4,
    [BL_COLOR_PEAK] = 0x4a3b21,
}};
