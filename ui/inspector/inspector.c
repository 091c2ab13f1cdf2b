#include "ui/inspector/inspector.h"

#include "core/features/budget/bursts.h"
#include "core/features/code/streams.h"
#include "core/features/messages/traffic.h"
#include "core/features/scheduling/migrations.h"
#include "core/features/scheduling/waits.h"
#include "ui/inspector/editor.h"
#include "ui/inspector/function-inspection.h"
#include "ui/inspector/inspection.h"
#include "ui/session/job.h"
#include "ui/widgets/look.h"

enum { CHILDREN_LISTED = 20, MIGRATIONS_LISTED = 50 };

struct _BlInspector {
  AdwBin parent;
  BlSession *session;
  GtkScrolledWindow *scroller;
  uint64_t shown;      /* a function and an actor */
  char *source_folder; /* NULL until one is known */
  BlJob *job;
  BlJob *function_job;
  BlJob *edit_job;
  char *to_edit; /* a function, while the user is being asked where the source is */
};

G_DEFINE_FINAL_TYPE(BlInspector, bl_inspector, ADW_TYPE_BIN)

static void clear_inspection(gpointer data) {
  BlInspection *inspection = data;
  bl_actor_list_unref(inspection->actor_list);
  g_clear_pointer(&inspection->children, g_array_unref);
  g_clear_pointer(&inspection->waits, g_array_unref);
  g_clear_pointer(&inspection->migrations, g_array_unref);
  g_clear_pointer(&inspection->calls, bl_calls_free);
  g_clear_pointer(&inspection->request_labels, g_ptr_array_unref);
  g_clear_pointer(&inspection->callees, g_array_unref);
  g_clear_pointer(&inspection->stack, g_array_unref);
  g_free(inspection->budget);
  g_clear_pointer(&inspection->texts, g_string_chunk_free);
}

static void release_inspection(gpointer inspection) {
  g_atomic_rc_box_release_full(inspection, clear_inspection);
}

static void find_children(BlInspection *inspection) {
  inspection->children = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (uint32_t id = 1; id < inspection->actor_list->limit; id++)
    if (inspection->actor_list->actors[id].parent == inspection->actor->id &&
        ++inspection->child_count <= CHILDREN_LISTED)
      g_array_append_val(inspection->children, id);
}

static void find_calls(BlReader *reader, BlInspection *inspection) {
  inspection->callees = bl_traffic_find_receivers(reader, inspection->actor, inspection->range, true);
  inspection->calls = bl_calls_find(reader, inspection->actor, inspection->range);
  inspection->request_labels = g_ptr_array_new();
  for (guint i = 0; i < inspection->calls->by_label->len; i++) {
    const char *label =
        bl_reader_spell_label(reader, g_array_index(inspection->calls->by_label, BlLatency, i).label);
    g_ptr_array_add(inspection->request_labels, g_string_chunk_insert(inspection->texts, label));
  }
}

static bool keep_row(const BlRow *row, gpointer last) {
  *(BlRow *)last = *row;
  return true;
}

static void find_stack(BlReader *reader, BlInspection *inspection) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  BlRow last = {0};
  inspection->stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  if (bl_recording_find_profile(bl_reader_get_recording(reader), BL_CPU_PROFILE))
    bl_track_visit(reader, bl_actor_track(inspection->actor, &bl_samples_stream), inspection->range, keep_row,
                   &last);
  inspection->stack_ns = last.span.to_ns;
  for (uint32_t node = bl_code_stack(code, last.values[BL_SAMPLES_STACK]); node;
       node = code->nodes[node].parent)
    g_array_append_vals(inspection->stack, &code->nodes[node].function, 1);
}

static gpointer inspect(BlReader *reader, gpointer input) {
  BlInspection *inspection = g_atomic_rc_box_acquire(input);
  const BlActor *actor = inspection->actor;
  if (!actor) {
    inspection->concurrency = bl_concurrency_measure(reader, inspection->range);
    inspection->budget = bl_budget_describe(reader, inspection->range);
    return inspection;
  }
  inspection->figures = bl_actor_figures(reader, actor, inspection->range);
  inspection->lifetime_ns = bl_actor_lifetime_ns(actor, bl_reader_get_recording(reader), inspection->range);
  inspection->blocked_ns = bl_actor_blocked_ns(reader, actor, inspection->range);
  inspection->migrations = bl_migrations_find(reader, actor, inspection->range, MIGRATIONS_LISTED);
  inspection->waits = bl_waits_find(reader, actor, inspection->range);
  inspection->texts = g_string_chunk_new(256);
  for (guint i = 0; i < inspection->waits->len; i++) {
    BlWait *wait = &g_array_index(inspection->waits, BlWait, i);
    g_autofree char *place = bl_dup_readable(wait->function ? wait->function : "an unknown place");
    wait->function = g_string_chunk_insert(inspection->texts, place);
  }
  find_calls(reader, inspection);
  find_children(inspection);
  find_stack(reader, inspection);
  return inspection;
}

static void show_panel(BlInspector *inspector, GtkWidget *panel) {
  uint64_t id =
      (uint64_t)bl_session_get_function(inspector->session) << 32 | bl_session_get_focus(inspector->session);
  gtk_viewport_set_child(GTK_VIEWPORT(gtk_scrolled_window_get_child(inspector->scroller)), panel);
  if (id != inspector->shown)
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(inspector->scroller), 0);
  inspector->shown = id;
}

static void show(gpointer inspector, gpointer inspection) {
  show_panel(inspector, bl_inspection_lay_out(inspection, BL_INSPECTOR(inspector)->session));
  release_inspection(inspection);
}

static void show_function(gpointer inspector, gpointer inspection) {
  show_panel(inspector, bl_function_inspection_lay_out(inspection, BL_INSPECTOR(inspector)->session));
  bl_function_inspection_unref(inspection);
}

static void refresh(BlInspector *inspector) {
  const BlRangeFigures *figures = bl_session_get_figures(inspector->session);
  if (!figures || !gtk_widget_get_mapped(GTK_WIDGET(inspector)))
    return;
  bl_job_cancel(inspector->job);
  bl_job_cancel(inspector->function_job);
  if (bl_session_get_function(inspector->session)) {
    bl_job_start(inspector->function_job,
                 bl_function_inspection_new(inspector->session, inspector->source_folder));
    return;
  }
  uint32_t focus = bl_session_get_focus(inspector->session);
  BlInspection *inspection = g_atomic_rc_box_new0(BlInspection);
  inspection->actor_list = bl_actor_list_ref(figures->actor_list);
  inspection->actor =
      focus && focus < figures->actor_list->limit ? &figures->actor_list->actors[focus] : NULL;
  inspection->range = figures->range;
  bl_job_start(inspector->job, inspection);
}

static void follow_session(BlInspector *inspector, BlChange change) {
  const BlChange of_function = BL_CHANGE_SELECTION | BL_CHANGE_PROFILE;
  if (!(change & BL_CHANGE_ONLY_PICTURES) &&
      change & (BL_CHANGE_FIGURES | BL_CHANGE_FOCUS |
                (bl_session_get_focus(inspector->session) ? 0 : BL_CHANGE_NOTES) |
                (bl_session_get_function(inspector->session) ? of_function : 0)))
    refresh(inspector);
}

typedef struct {
  char *folder;
  char *name; /* of a function, exactly */
} Sought;

static void free_sought(gpointer sought) {
  g_free(((Sought *)sought)->folder);
  g_free(((Sought *)sought)->name);
  g_free(sought);
}

/* Gives a source with no path if there is none. */
static gpointer find_source(BlReader *reader, gpointer input) {
  const Sought *sought = input;
  g_auto(BlFunctionPattern) parts = {0};
  BlSource *source = NULL;
  if (bl_function_pattern_parse(sought->name, &parts) && parts.function)
    source = bl_source_find(
        sought->folder,
        &(BlCodeFunction){.module = parts.module, .function = parts.function, .arity = parts.arity},
        bl_reader_get_cancellable(reader));
  return source ? source : g_new0(BlSource, 1);
}

static void open_source(gpointer inspector, gpointer result) {
  g_autoptr(BlSource) source = result;
  g_autoptr(GError) error = NULL;
  if (!source->path || !bl_editor_open(source, &error))
    bl_session_report_failure(
        BL_INSPECTOR(inspector)->session,
        error ? error->message
              : "Its module is not in the source folder. File › Choose Source Folder names another.");
}

void bl_inspector_edit(BlInspector *inspector, const char *function) {
  g_autofree char *name = g_strdup(function);
  g_clear_pointer(&inspector->to_edit, g_free);
  if (inspector->source_folder) {
    Sought sought = {g_strdup(inspector->source_folder), g_steal_pointer(&name)};
    bl_job_start(inspector->edit_job, g_memdup2(&sought, sizeof sought));
    return;
  }
  inspector->to_edit = g_steal_pointer(&name);
  gtk_widget_activate_action(GTK_WIDGET(inspector), "win.choose-source-folder", NULL);
}

void bl_inspector_set_source_folder(BlInspector *inspector, const char *folder) {
  g_free(inspector->source_folder);
  inspector->source_folder = g_strdup(folder);
  refresh(inspector);
  if (inspector->to_edit)
    bl_inspector_edit(inspector, inspector->to_edit);
}

BlInspector *bl_inspector_new(BlSession *session) {
  static const BlJobKind kind = {inspect, show, release_inspection, release_inspection};
  BlInspector *inspector = g_object_new(BL_TYPE_INSPECTOR, NULL);
  inspector->session = g_object_ref(session);
  inspector->job = bl_job_new(&kind, session, inspector);
  static const BlJobKind function_kind = {bl_function_inspection_run, show_function,
                                          (GDestroyNotify)bl_function_inspection_unref,
                                          (GDestroyNotify)bl_function_inspection_unref};
  inspector->function_job = bl_job_new(&function_kind, session, inspector);
  inspector->edit_job =
      bl_job_new(&(BlJobKind){find_source, open_source, free_sought, (GDestroyNotify)bl_source_free}, session,
                 inspector);
  inspector->source_folder = bl_source_dup_usual_folder();
  inspector->scroller =
      g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "vexpand", TRUE, "child",
                   g_object_new(GTK_TYPE_VIEWPORT, "scroll-to-focus", TRUE, NULL), NULL);
  adw_bin_set_child(ADW_BIN(inspector), GTK_WIDGET(inspector->scroller));
  bl_look_set_accessible_label(inspector->scroller, "Inspector");
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), inspector, G_CONNECT_SWAPPED);
  g_signal_connect_after(inspector, "map", G_CALLBACK(refresh), NULL);
  return inspector;
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_INSPECTOR(object)->job, bl_job_free);
  g_clear_pointer(&BL_INSPECTOR(object)->function_job, bl_job_free);
  g_clear_pointer(&BL_INSPECTOR(object)->edit_job, bl_job_free);
  g_clear_pointer(&BL_INSPECTOR(object)->to_edit, g_free);
  g_clear_pointer(&BL_INSPECTOR(object)->source_folder, g_free);
  g_clear_object(&BL_INSPECTOR(object)->session);
  G_OBJECT_CLASS(bl_inspector_parent_class)->dispose(object);
}

static void bl_inspector_class_init(BlInspectorClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
}

static void bl_inspector_init(BlInspector *inspector) {
}
