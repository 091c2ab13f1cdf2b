/* A row for each class of lock, and below it those of its locks that were waited for longest. */
#include "core/features/locks/lock-sums.h"
#include "core/features/locks/views/views.h"

#include <math.h>

enum {
  ROW = 26,
  HEADER = 48,
  MARGIN = 12,
  INDENT = 18,
  FIGURE_WIDTH = 92,
  FIGURES = 4,
  LOCKS_SHOWN = 5,
  FIRST_SLOT_SHOWN = 6
};

typedef struct {
  BlScene base;
  GPtrArray *sums;
  GPtrArray *rows;   /* some of those */
  GPtrArray *titles; /* one for each row */
  char *caption;
} Locks;

static BlRect find_histogram(const BlViewport *viewport, double top) {
  double width = floor(CLAMP(viewport->width * 0.26, 120, 380));
  return (BlRect){viewport->width - width - MARGIN, top + 4, width, ROW - 8};
}

static double x_of_slot(BlRect box, double slot) {
  return box.x +
         box.width * (MAX(slot, FIRST_SLOT_SHOWN) - FIRST_SLOT_SHOWN) / (BL_LOCK_SLOTS - FIRST_SLOT_SHOWN);
}

static void paint_cells(BlPainter *painter, const BlViewport *viewport, BlRect name, BlTextStyle style,
                        const char *const *texts) {
  double left = find_histogram(viewport, 0).x - MARGIN * 2 - FIGURES * FIGURE_WIDTH;
  name.width = left - name.x;
  bl_paint_text(painter, name, style, texts[0]);
  style.alignment = PANGO_ALIGN_RIGHT;
  for (int i = 0; i < FIGURES; i++)
    bl_paint_text(painter, (BlRect){left + i * FIGURE_WIDTH, name.y, FIGURE_WIDTH, name.height}, style,
                  texts[i + 1]);
}

static void paint_row(const BlLockSum *sum, const char *title, BlPainter *painter, const BlViewport *viewport,
                      double top) {
  const int64_t *figures = sum->figures, *slots = figures + BL_LOCK_FIRST_SLOT;
  if (sum->is_class)
    bl_paint_rect(painter, (BlRect){0, top, viewport->width, 1}, BL_COLOR_GRID);
  paint_cells(painter, viewport, (BlRect){MARGIN + (sum->is_class ? 0 : INDENT), top, 0, ROW},
              (BlTextStyle){sum->is_class && figures[BL_LOCK_COLLISIONS] > 0 ? BL_FONT_BOLD : BL_FONT_NORMAL,
                            BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
              (const char *[]){title, bl_format_count(figures[BL_LOCK_TRIES]).text,
                               bl_format_count(figures[BL_LOCK_COLLISIONS]).text,
                               bl_format_share(figures[BL_LOCK_COLLISIONS], figures[BL_LOCK_TRIES]).text,
                               bl_format_duration(figures[BL_LOCK_WAIT_NS]).text});
  BlRect box = find_histogram(viewport, top);
  int64_t most = 1;
  for (int slot = 0; slot < BL_LOCK_SLOTS; slot++)
    most = MAX(most, slots[slot]);
  for (int slot = 0; slot < BL_LOCK_SLOTS; slot++) {
    double height = ceil(box.height * (double)slots[slot] / (double)most);
    bl_paint_rect(painter,
                  (BlRect){round(x_of_slot(box, slot)), box.y + box.height - height,
                           floor(box.width / (BL_LOCK_SLOTS - FIRST_SLOT_SHOWN)) - 1, height},
                  BL_COLOR_ACCENT);
  }
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Locks *locks = (const Locks *)scene;
  BlTextStyle dim = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};
  BlRect box = find_histogram(viewport, 0);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_paint_text(painter, (BlRect){MARGIN, 4, box.x - 2 * MARGIN, 22}, dim, locks->caption);
  bl_paint_text(painter, (BlRect){box.x, 4, box.width, 22}, dim, "Waits by their length");
  paint_cells(painter, viewport, (BlRect){MARGIN, HEADER - 22, 0, 20}, dim,
              (const char *[]){"Class and lock", "Tries", "Collisions", "Of the tries", "Waited"});
  bl_paint_text(painter, (BlRect){x_of_slot(box, 10), HEADER - 22, 40, 20}, dim, "1 µs");
  bl_paint_text(painter, (BlRect){x_of_slot(box, 20), HEADER - 22, 40, 20}, dim, "1 ms");
  bl_paint_push_clip(painter, (BlRect){0, HEADER, viewport->width, viewport->height - HEADER});
  for (guint i = (guint)(viewport->scroll_y / ROW);
       i < locks->rows->len && i * ROW < viewport->scroll_y + viewport->height; i++)
    paint_row(locks->rows->pdata[i], locks->titles->pdata[i], painter, viewport,
              HEADER + i * ROW - round(viewport->scroll_y));
  cairo_restore(painter->cr);
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const Locks *locks = (const Locks *)scene;
  double place = (y - HEADER + round(viewport->scroll_y)) / ROW;
  if (y < HEADER || place >= locks->rows->len)
    return NULL;
  const BlLockSum *sum = locks->rows->pdata[(guint)place];
  GString *text = g_string_new(locks->titles->pdata[(guint)place]);
  g_string_append_printf(text, "\n%s, waited for %s", bl_format_plural(sum->locks, "lock", "locks").text,
                         bl_format_exact(sum->figures[BL_LOCK_WAIT_NS]).text);
  for (int slot = 0; slot < BL_LOCK_SLOTS; slot++)
    if (sum->figures[BL_LOCK_FIRST_SLOT + slot] > 0)
      g_string_append_printf(text, "\nAbout %s: %s", bl_format_duration(INT64_C(1) << slot).text,
                             bl_format_plural(sum->figures[BL_LOCK_FIRST_SLOT + slot], "wait", "waits").text);
  return g_string_free(text, FALSE);
}

static void clear(BlScene *scene) {
  Locks *locks = (Locks *)scene;
  g_ptr_array_unref(locks->sums);
  g_ptr_array_unref(locks->rows);
  g_ptr_array_unref(locks->titles);
  g_free(locks->caption);
}

static char *dup_title(const BlLockSum *sum, const BlRecording *recording) {
  GString *title = g_string_new(sum->is_class ? sum->class : sum->name);
  if (sum->is_class && bl_lock_class_describe(sum->class))
    g_string_append_printf(title, " · %s", bl_lock_class_describe(sum->class));
  if (sum->is_class && recording->nodes->len > 1)
    g_string_append_printf(title, " · %s", bl_recording_node_name(recording, sum->node));
  return g_string_free(title, FALSE);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {.paint = paint, .describe = describe, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  Locks *locks = (Locks *)bl_scene_new(&class, sizeof(Locks));
  locks->sums = bl_lock_sums_find(reader, request->figures->actor_list);
  locks->rows = g_ptr_array_new();
  locks->titles = g_ptr_array_new_with_free_func(g_free);
  int64_t wait_ns = 0;
  for (guint i = 0, shown = 0; i < locks->sums->len; i++) {
    BlLockSum *sum = locks->sums->pdata[i];
    shown = sum->is_class ? 0 : shown + 1;
    wait_ns = bl_add_weights(wait_ns, sum->is_class ? sum->figures[BL_LOCK_WAIT_NS] : 0);
    if (!sum->is_class && (!sum->name || shown > LOCKS_SHOWN || sum->figures[BL_LOCK_COLLISIONS] == 0))
      continue;
    g_ptr_array_add(locks->rows, sum);
    g_ptr_array_add(locks->titles, dup_title(sum, recording));
  }
  locks->caption =
      g_strdup_printf("Threads waited %s in all, during %s. These sums do not follow the range.",
                      bl_format_duration(wait_ns).text, bl_format_duration(recording->duration_ns).text);
  locks->base.row_height = ROW;
  locks->base.pinned_height = HEADER;
  locks->base.scrolling_height = (double)locks->rows->len * ROW;
  return &locks->base;
}

static const char *explain_lack(const BlRecording *recording) {
  return recording->contents & BL_HAS_LOCKS ? NULL : BL_HOW_TO_COUNT_LOCKS;
}

const BlView bl_locks_view = {
    .name = "locks",
    .title = "Locks",
    .description = "the VM's locks, with histograms of the waits for them",
    .needs_figures = true,
    .explain_lack = explain_lack,
    .build = build,
};
