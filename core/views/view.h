/* A view builds an immutable scene on a worker. A scene paints on any cairo context, and says what lies
 * under a point. The window and the exporter use both in the same way. */
#pragma once

#include "core/features/processes/critical-path.h"
#include "core/features/processes/lane-order.h"
#include "core/findings/findings.h"
#include "core/paint/time-axis.h"
#include "core/views/flags.h"

/* Where a diagram's origin lies on screen, and its scale. A zoom of 0 stands for the fitted one. */
typedef struct {
  double zoom, x, y;
} BlCamera;

/* What can change without building again. A scene that is painted for another range or scroll position
 * than its own shows what it has, moved and scaled. */
typedef struct {
  double width;
  double height;
  double scroll_y;
  BlCamera camera;
  BlSpan range;
  BlIdSet *selection;
  uint32_t focus;    /* the actor in the inspector */
  uint32_t function; /* or the function there */
  bool is_exported;  /* so nothing that is only there to be clicked is painted */
  bool has_playhead; /* Without one, a replay sums its whole range. */
  int64_t playhead_ns;
} BlViewport;

typedef enum {
  BL_HIT_NOTHING,
  BL_HIT_ACTOR,    /* id: an actor; position: its place among the lanes */
  BL_HIT_TICK_BOX, /* likewise */
  BL_HIT_LINK,     /* id: an actor that has no lane here */
  BL_HIT_FOLD,     /* id: its key */
  BL_HIT_BRANCH,   /* id: an actor whose children can be hidden */
  BL_HIT_SECTION,  /* id: a BlSection */
  BL_HIT_FUNCTION, /* id: a function, or 0 for a flame graph's root; position: its BlCodeOptions.zoom_path */
  BL_HIT_STACK,    /* id: a process whose lane opens into its call stack */
  BL_HIT_PAIR,     /* id and position: as BlTrafficOptions.pair */
  BL_HIT_SERIES,   /* id: a series */
  BL_HIT_PIN,      /* likewise */
  BL_HIT_FINDING,  /* id: its place in the list */
  BL_HIT_BOOKMARK, /* likewise */
  BL_HIT_ROUTE,    /* id: its row */
  BL_HIT_HOLDER,   /* of memory; id: its process, or 0; position: its row */
  BL_HIT_MORE,     /* id: the box whose hidden children it stands for, or 0 for the roots */
  BL_HIT_REQUEST,  /* id: its rank, from 0 for the slowest */
} BlHitKind;

typedef struct {
  BlHitKind kind;
  uint32_t id;
  uint32_t position;
  BlSpan time; /* of the column, if the point is on the time axis; else empty */
} BlHit;

static inline bool bl_hit_is_of_actor(BlHit hit) {
  return hit.kind == BL_HIT_ACTOR || hit.kind == BL_HIT_TICK_BOX || hit.kind == BL_HIT_LINK ||
         hit.kind == BL_HIT_BRANCH || hit.kind == BL_HIT_STACK || (hit.kind == BL_HIT_HOLDER && hit.id);
}

typedef enum { BL_SECTION_SCHEDULERS = 1, BL_SECTION_PROCESSES = 2, BL_SECTION_PORTS = 4 } BlSection;

/* What the timeline marks. Each may be NULL. */
typedef struct {
  BlFindings *findings;
  BlPath *path;
  GArray *bookmarks;
  uint32_t pinned; /* a series, or 0 */
} BlAnnotations;

/* The copy holds its own references. */
BlAnnotations bl_annotations_copy(const BlAnnotations *notes);
void bl_annotations_clear(BlAnnotations *notes);

/* A recording of no more than this can be read whole even for a quick scene. */
enum { BL_RECORDS_READ_QUICKLY = 500000 };

typedef struct BlScene BlScene;

typedef struct {
  BlViewport viewport;
  double columns_per_unit; /* 2 on a HiDPI screen */
  const char *font_family; /* interned, for measuring; NULL for the one in pictures */
  BlLaneOrder *order;      /* NULL until it is known */
  BlRangeFigures *figures; /* likewise */
  BlSection closed_sections;
  char *search; /* may be NULL */
  BlProfileOptions profile;
  GBytes *options; /* what the view's own controls set, in a struct of its own; NULL for all 0 */
  BlAnnotations notes;
  /* A sum over many processes, or a plot of many rows, takes time in proportion to them. A quick build takes
   * them from the previous scene, if it can, and says that it is unfinished. */
  bool is_quick;
  bool shows_all_boxes; /* A diagram otherwise has as many as can be read in the viewport. */
  BlScene *previous;    /* of the same view */
} BlViewRequest;

/* `get_axis`, `hit`, `describe` and `dup_dot` may be NULL. */
typedef struct {
  void (*paint)(const BlScene *scene, BlPainter *painter, const BlViewport *viewport);
  BlTimeAxis (*get_axis)(const BlScene *scene, const BlViewport *viewport);
  BlHit (*hit)(const BlScene *scene, const BlViewport *viewport, double x, double y);
  /* The exact figures under a point, or NULL. It reads the workspace, so it runs on a worker.
   * The first line is a title. */
  char *(*describe)(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x, double y);
  void (*clear)(BlScene *scene);
  char *(*dup_dot)(const BlScene *scene);
} BlSceneClass;

struct BlScene {
  const BlSceneClass *class;
  double pinned_height;    /* of the part that does not scroll */
  double scrolling_height; /* of all that does */
  double row_height;       /* 0 for a diagram */
  double width, height;    /* of a diagram, at a zoom of 1 */
  uint32_t first_lane_row; /* where BlHit.position 0 is, counted in scrolling rows */
  BlHit next_hit;          /* what Enter goes to: in a flame graph, the widest frame below the zoomed one */
  double centre_x;         /* where a diagram opens if it is too large to be read whole */
  double centre_y;
  bool is_unfinished;
};

BlScene *bl_scene_new(const BlSceneClass *class, size_t size);
BlScene *bl_scene_ref(BlScene *scene);
void bl_scene_unref(BlScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlScene, bl_scene_unref)

/* Whether a diagram can be shown whole with no text under 9 pt. */
bool bl_scene_fits(const BlScene *scene, const BlViewport *viewport);

/* The viewport's own, or else the one that fits the diagram. In the window that stops at 9 pt. */
BlCamera bl_scene_camera(const BlScene *scene, const BlViewport *viewport);

/* A copy that holds its own references, for handing to a worker. */
BlViewRequest *bl_view_request_dup(const BlViewRequest *request);
void bl_view_request_free(BlViewRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlViewRequest, bl_view_request_free)

/* The request's options, which are of this type. */
#define BL_VIEW_OPTIONS(Type, request) ((const Type *)bl_view_request_get_options((request), sizeof(Type)))
gconstpointer bl_view_request_get_options(const BlViewRequest *request, size_t size);

/* For options that hold references: a copy of the struct, which `release` is given before it is freed. */
GBytes *bl_view_options_new(gconstpointer options, size_t size, GDestroyNotify release);

typedef struct BlView {
  const char *name;
  const char *title;
  const char *description; /* for the help of `beamline export` */
  const BlFlag *flags;     /* its options there; ends with an empty one, and may be NULL */
  /* Finishes a request from those. The request owns all that it points to. May be NULL. */
  bool (*read_flags)(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error);
  bool (*can_do_without_clock)(const BlViewRequest *request); /* NULL if only the members below decide that */
  bool needs_selection;
  bool needs_figures;
  bool is_diagram; /* It needs no time axis, and can be written as DOT. */
  /* A view of the code is built only if the profile meets this, with or without a time axis. */
  BlCodeNeed need;
  /* If it has this, it is built only for a recording that it gives NULL for, with or without a time axis. */
  const char *(*explain_lack)(const BlRecording *recording);
  /* After a reader's error the scene is incomplete. */
  BlScene *(*build)(BlReader *reader, const BlViewRequest *request);
} BlView;

/* It borrows the request's selection. */
BlProfileQuery bl_view_request_query(const BlViewRequest *request, const BlRecording *recording);

/* The range of a picture ends at the recording's last instant. To count that instant, figures use this. */
BlSpan bl_range_for_figures(const BlRecording *recording, BlSpan range);
