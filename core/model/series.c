#include "core/model/series.h"

static void clear_series(gpointer series) {
  g_free(((BlSeries *)series)->name);
  g_free(((BlSeries *)series)->unit);
  g_free(((BlSeries *)series)->subject);
}

GArray *bl_series_array_new(void) {
  GArray *array = g_array_new(FALSE, FALSE, sizeof(BlSeries));
  g_array_set_clear_func(array, clear_series);
  return array;
}
