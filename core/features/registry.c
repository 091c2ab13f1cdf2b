#include "core/features/registry.h"

#include "core/features/feature.h"

/* A feature may use those before it. Trackers see each event in this order too. */
#define FEATURES(X)                                                                                          \
  X(scheduling)                                                                                              \
  X(messages)                                                                                                \
  X(code)                                                                                                    \
  X(heaps)                                                                                                   \
  X(counters)                                                                                                \
  X(budget) X(memory) X(crash_dump) X(locks) X(cluster) X(processes) X(requests) X(what_if) X(diagnosis)

#define DECLARE(name) extern const BlFeature bl_##name##_feature;
FEATURES(DECLARE)

#define POINT_TO(name) &bl_##name##_feature,
static const BlFeature *const features[] = {FEATURES(POINT_TO)};

/* Joins one list of every feature into `joined`, the first time that it is asked for. */
static gconstpointer join(gpointer *joined, size_t offset, GCompareFunc compare) {
  if (g_once_init_enter(joined)) {
    GPtrArray *all = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
      for (const gpointer *item = G_STRUCT_MEMBER(const gpointer *, features[i], offset); item && *item;
           item++)
        g_ptr_array_add(all, *item);
    if (compare)
      g_ptr_array_sort(all, compare);
    g_once_init_leave(joined, g_ptr_array_free(all, FALSE));
  }
  return *joined;
}

const BlStream *const *bl_all_streams(void) {
  static gpointer streams;
  return join(&streams, offsetof(BlFeature, streams), NULL);
}

const BlTracker *const *bl_all_trackers(void) {
  static gpointer trackers;
  return join(&trackers, offsetof(BlFeature, trackers), NULL);
}

/* A report and a view both begin with their name. */
static int compare_names(gconstpointer first, gconstpointer second) {
  G_STATIC_ASSERT(offsetof(BlReport, name) == 0 && offsetof(BlView, name) == 0);
  return strcmp(**(const char **const *)first, **(const char **const *)second);
}

const BlReport *const *bl_all_reports(void) {
  static gpointer reports;
  return join(&reports, offsetof(BlFeature, reports), compare_names);
}

const BlView *const *bl_all_views(void) {
  static gpointer views;
  return join(&views, offsetof(BlFeature, views), compare_names);
}

static int compare_ranks(gconstpointer first, gconstpointer second) {
  return BL_COMPARE((*(const BlDetector *const *)first)->rank, (*(const BlDetector *const *)second)->rank);
}

const BlDetector *const *bl_all_detectors(void) {
  static gpointer detectors;
  return join(&detectors, offsetof(BlFeature, detectors), compare_ranks);
}

const BlReport *bl_report_named(const char *name) {
  const BlReport *const *report = bl_all_reports();
  while (*report && !g_str_equal((*report)->name, name))
    report++;
  return *report;
}

const BlView *bl_view_named(const char *name) {
  const BlView *const *view = bl_all_views();
  while (*view && !g_str_equal((*view)->name, name))
    view++;
  return *view;
}
