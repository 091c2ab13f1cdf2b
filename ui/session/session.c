#include "ui/session/session-private.h"

#include "core/views/view.h"
#include "ui/session/discard.h"

G_DEFINE_FINAL_TYPE(BlSession, bl_session, G_TYPE_OBJECT)

static guint changed_signal;
static guint failed_signal;
static guint busy_signal;

void bl_session_announce(BlSession *session, BlChange change) {
  g_signal_emit(session, changed_signal, 0, change);
}

typedef struct {
  BlActorList *actor_list; /* NULL the first time */
  BlSpan range;
} FiguresInput;

static gpointer compute_figures(BlReader *reader, gpointer data) {
  FiguresInput *input = data;
  if (!input->actor_list)
    input->actor_list = bl_actor_list_load(reader);
  return bl_range_figures_new(reader, input->actor_list, input->range);
}

static void free_figures_input(gpointer input) {
  g_clear_pointer(&((FiguresInput *)input)->actor_list, bl_actor_list_unref);
  g_free(input);
}

void bl_session_follow_range(BlSession *session) {
  BlSpan range = bl_range_for_figures(bl_session_get_recording(session), here(session)->range);
  /* The first run loads the actor list, which is too dear to start again. */
  if (!session->figures && bl_job_is_busy(session->figures_job))
    return;
  if (session->figures && bl_span_equal(session->figures->range, range)) {
    bl_job_cancel(session->figures_job);
    return;
  }
  FiguresInput *input = g_new(FiguresInput, 1);
  *input = (FiguresInput){session->figures ? bl_actor_list_ref(session->figures->actor_list) : NULL, range};
  bl_job_start(session->figures_job, input);
}

static void take_figures(gpointer owner, gpointer figures) {
  BlSession *session = owner;
  if (!session->figures && session->state == BL_WORKSPACE_WHOLE)
    bl_session_look_for_findings(session, ((BlRangeFigures *)figures)->actor_list);
  BL_DISCARD(&session->figures, bl_range_figures_unref);
  session->figures = figures;
  bl_session_follow_range(session);
  bl_session_announce(session, BL_CHANGE_FIGURES);
}

static gpointer load_code(BlReader *reader, gpointer input) {
  return bl_code_get(reader);
}

static void take_code(gpointer session, gpointer code) {
  g_clear_pointer(&BL_SESSION(session)->code, bl_code_unref);
  BL_SESSION(session)->code = code;
  bl_session_announce(session, 0);
}

BlSession *bl_session_new(BlWorkspace *workspace, BlWorkspaceState state, const char *page) {
  static const BlJobKind figures_kind = {compute_figures, take_figures, free_figures_input,
                                         (GDestroyNotify)bl_range_figures_unref};
  BlSession *session = g_object_new(BL_TYPE_SESSION, NULL);
  session->workspace = bl_workspace_ref(workspace);
  session->state = state;
  BlPlace start = {bl_recording_axis(bl_workspace_get_recording(workspace)), g_intern_string(page)};
  g_array_append_val(session->history, start);
  bl_session_start_annotations(session);
  session->figures_job = bl_job_new(&figures_kind, session, session);
  bl_session_follow_range(session);
  static const BlJobKind code_kind = {load_code, take_code, (GDestroyNotify)bl_workspace_unref,
                                      (GDestroyNotify)bl_code_unref};
  session->code_job = bl_job_new(&code_kind, session, session);
  bl_job_start(session->code_job, bl_workspace_ref(workspace));
  return session;
}

BlWorkspace *bl_session_get_workspace(BlSession *session) {
  return session->workspace;
}

const BlRecording *bl_session_get_recording(BlSession *session) {
  return bl_workspace_get_recording(session->workspace);
}

BlRangeFigures *bl_session_get_figures(BlSession *session) {
  return session->figures;
}

BlIdSet *bl_session_get_selection(BlSession *session) {
  return session->selection;
}

void bl_session_take_selection(BlSession *session, BlIdSet *selection) {
  bl_id_set_unref(session->selection);
  session->selection = selection;
  bl_session_announce(session, BL_CHANGE_SELECTION);
}

uint32_t bl_session_get_focus(BlSession *session) {
  return session->focus;
}

static void inspect(BlSession *session, uint32_t actor, uint32_t function) {
  if (session->focus == actor && session->function == function)
    return;
  session->focus = actor;
  session->function = function;
  bl_session_announce(session, BL_CHANGE_FOCUS);
}

void bl_session_set_focus(BlSession *session, uint32_t actor) {
  inspect(session, actor, 0);
}

uint32_t bl_session_get_function(BlSession *session) {
  return session->function;
}

void bl_session_set_function(BlSession *session, uint32_t function) {
  inspect(session, 0, function);
}

const BlCode *bl_session_get_code(BlSession *session) {
  return session->code;
}

BlProfileQuery bl_session_get_query(BlSession *session) {
  return (BlProfileQuery){bl_range_for_figures(bl_session_get_recording(session), here(session)->range),
                          session->selection, .options = session->profile};
}

void bl_session_set_profile(BlSession *session, BlProfileOptions options) {
  session->profile = options;
  bl_session_announce(session, BL_CHANGE_PROFILE);
}

const char *bl_session_get_search(BlSession *session) {
  return session->search;
}

void bl_session_set_search(BlSession *session, const char *search) {
  if (g_strcmp0(session->search, search) == 0)
    return;
  g_free(session->search);
  session->search = g_strdup(search);
  bl_session_announce(session, BL_CHANGE_SEARCH);
}

BlPlayer *bl_session_get_player(BlSession *session) {
  return &session->player;
}

int bl_session_count_jobs(BlSession *session, int change) {
  bool was_busy = session->jobs > 0;
  session->jobs += change;
  if (was_busy != (session->jobs > 0))
    g_signal_emit(session, busy_signal, 0, !was_busy);
  return session->jobs;
}

void bl_session_report_failure(BlSession *session, const char *message) {
  g_signal_emit(session, failed_signal, 0, message);
}

static void finalize(GObject *object) {
  BlSession *session = BL_SESSION(object);
  bl_player_clear(&session->player);
  bl_session_clear_annotations(session);
  bl_job_free(session->figures_job);
  bl_job_free(session->code_job);
  BL_DISCARD(&session->code, bl_code_unref);
  BL_DISCARD(&session->figures, bl_range_figures_unref);
  bl_id_set_unref(session->selection);
  g_clear_pointer(&session->series, g_array_unref);
  g_array_unref(session->history);
  g_free(session->search);
  bl_workspace_unref(session->workspace);
  G_OBJECT_CLASS(bl_session_parent_class)->finalize(object);
}

static void bl_session_class_init(BlSessionClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  changed_signal = g_signal_new("changed", BL_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_UINT);
  g_signal_new("advancing", BL_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_POINTER);
  busy_signal = g_signal_new("busy", BL_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                             G_TYPE_BOOLEAN);
  failed_signal = g_signal_new("failed", BL_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                               1, G_TYPE_STRING);
}

static void bl_session_init(BlSession *session) {
  session->history = g_array_new(FALSE, FALSE, sizeof(BlPlace));
  session->selection = bl_id_set_new();
  session->search = g_strdup("");
  session->player = (BlPlayer){.session = session, .playhead_ns = BL_UNKNOWN, .speed = 1};
}
