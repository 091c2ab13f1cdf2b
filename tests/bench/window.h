/* The benchmarks that drive the real window. Each is a case of one program, in a home of its own. */
#pragma once

#include "tests/bench/measure.h"
#include "tests/gui/driver.h"

void measure_live_slowdown(void);
void measure_live_growth(void);
void measure_pages(const char *path);
void measure_stalls(const char *workspace);
void measure_overview(gconstpointer workspace);
