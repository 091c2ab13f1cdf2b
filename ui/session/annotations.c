#include "ui/session/annotations.h"

#include "ui/session/discard.h"
#include "ui/session/session-private.h"

typedef struct {
  BlActorList *actor_list;
  BlSpan range;
} Question;

gpointer bl_findings_question_new(BlActorList *actor_list, BlSpan range) {
  return g_memdup2(&(Question){bl_actor_list_ref(actor_list), range}, sizeof(Question));
}

static void free_question(gpointer question) {
  bl_actor_list_unref(((Question *)question)->actor_list);
  g_free(question);
}

static gpointer find(BlReader *reader, gpointer input) {
  const Question *question = input;
  return bl_findings_find(reader, question->actor_list, question->range);
}

BlJob *bl_findings_job_new(BlSession *session, void (*done)(gpointer owner, gpointer findings),
                           gpointer owner) {
  return bl_job_new(&(BlJobKind){find, done, free_question, (GDestroyNotify)bl_findings_unref}, session,
                    owner);
}

static void take_findings(gpointer owner, gpointer findings) {
  BlSession *session = owner;
  session->annotations.findings = findings;
  bl_session_announce(session, BL_CHANGE_NOTES);
}

void bl_session_look_for_findings(BlSession *session, BlActorList *actor_list) {
  bl_job_start(session->findings_job, bl_findings_question_new(actor_list, BL_SPAN_ALL));
}

typedef struct {
  GWeakRef session;
  BlWorkspace *workspace;
  bool is_change;
  BlBookmark bookmark;
} Edit;

static void edit_bookmarks(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  static GMutex one_at_a_time;
  const Edit *edit = data;
  GError *error = NULL;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&one_at_a_time);
  bool is_done = !edit->is_change ||
                 (edit->bookmark.note ? bl_bookmarks_put(edit->workspace, &edit->bookmark, &error)
                                      : bl_bookmarks_remove(edit->workspace, edit->bookmark.id, &error));
  GArray *bookmarks = is_done ? bl_bookmarks_read(edit->workspace, &error) : NULL;
  if (bookmarks)
    g_task_return_pointer(task, bookmarks, (GDestroyNotify)g_array_unref);
  else
    g_task_return_error(task, error);
}

static void take_bookmarks(GObject *source, GAsyncResult *task, gpointer data) {
  Edit *edit = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(GArray) bookmarks = g_task_propagate_pointer(G_TASK(task), &error);
  g_autoptr(BlSession) session = g_weak_ref_get(&edit->session);
  if (session && bookmarks) {
    if (edit->workspace != bl_session_get_workspace(session))
      g_array_set_size(bookmarks, 0);
    BlAnnotations *notes = &session->annotations;
    g_clear_pointer(&notes->bookmarks, g_array_unref);
    notes->bookmarks = g_steal_pointer(&bookmarks);
    bl_session_announce(session, BL_CHANGE_NOTES);
  } else if (session) {
    bl_session_report_failure(session, error->message);
  } else if (error) {
    g_printerr("beamline: %s\n", error->message);
  }
  g_weak_ref_clear(&edit->session);
  bl_workspace_unref(edit->workspace);
  bl_bookmark_clear(&edit->bookmark);
  g_free(edit);
  g_application_release(g_application_get_default());
}

static void start_edit(BlSession *session, bool is_change, BlBookmark bookmark) {
  Edit *edit = g_new(Edit, 1);
  *edit = (Edit){.workspace = bl_workspace_ref(bl_session_get_workspace(session)), is_change, bookmark};
  g_weak_ref_init(&edit->session, session);
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(NULL, NULL, take_bookmarks, edit);
  g_task_set_task_data(task, edit, NULL);
  g_task_run_in_thread(task, edit_bookmarks);
}

void bl_session_put_bookmark(BlSession *session, BlBookmark bookmark) {
  g_return_if_fail(session->state == BL_WORKSPACE_WHOLE);
  start_edit(session, true, bookmark);
}

static gpointer find_process(BlReader *reader, gpointer input) {
  return g_memdup2(&(uint32_t){bl_bookmark_find_process(reader, input)}, sizeof(uint32_t));
}

static void free_bookmark(gpointer bookmark) {
  bl_bookmark_clear(bookmark);
  g_free(bookmark);
}

static void reveal_process(gpointer owner, gpointer process) {
  BlSession *session = owner;
  bl_session_reveal(session, bl_session_get_range(session), *(uint32_t *)process);
  g_free(process);
}

void bl_session_start_annotations(BlSession *session) {
  session->findings_job = bl_findings_job_new(session, take_findings, session);
  session->bookmark_job =
      bl_job_new(&(BlJobKind){find_process, reveal_process, free_bookmark, g_free}, session, session);
  if (session->state == BL_WORKSPACE_WHOLE)
    start_edit(session, false, (BlBookmark){0});
}

void bl_session_renew_annotations(BlSession *session, const BlSnapshot *snapshot, uint32_t pinned) {
  bl_annotations_clear(&session->annotations);
  session->annotations = (BlAnnotations){
      .findings = snapshot->findings ? bl_findings_ref(snapshot->findings) : NULL, .pinned = pinned};
  bl_job_cancel(session->findings_job);
  if (snapshot->state != BL_WORKSPACE_WHOLE)
    return;
  bl_session_look_for_findings(session, snapshot->figures->actor_list);
  start_edit(session, false, (BlBookmark){0});
}

void bl_session_clear_annotations(BlSession *session) {
  bl_job_free(session->findings_job);
  bl_job_free(session->bookmark_job);
  bl_annotations_clear(&session->annotations);
}

const BlAnnotations *bl_session_get_annotations(BlSession *session) {
  return &session->annotations;
}

void bl_session_pin_series(BlSession *session, uint32_t series) {
  session->annotations.pinned = series;
  bl_session_announce(session, BL_CHANGE_NOTES);
}

void bl_session_mark_path(BlSession *session, BlPath *path) {
  BL_DISCARD(&session->annotations.path, bl_path_unref);
  session->annotations.path = path ? bl_path_ref(path) : NULL;
  bl_session_announce(session, BL_CHANGE_NOTES);
}

void bl_session_show_finding(BlSession *session, const BlFinding *finding) {
  bl_session_take_selection(session, bl_id_set_ref(finding->involved));
  bl_session_pin_series(session, finding->series);
  bl_session_reveal(session, bl_span_with_margins(finding->span),
                    finding->process ? finding->process : bl_id_set_next(finding->involved, 0));
}

void bl_session_show_bookmark(BlSession *session, guint index) {
  if (!session->annotations.bookmarks || index >= session->annotations.bookmarks->len)
    return;
  const BlBookmark *bookmark = &g_array_index(session->annotations.bookmarks, BlBookmark, index);
  bl_session_reveal(session,
                    bookmark->span.from_ns == BL_UNKNOWN ? bl_session_get_range(session) : bookmark->span, 0);
  BlBookmark wanted = {.node = g_strdup(bookmark->node), .pid = g_strdup(bookmark->pid)};
  bl_job_start(session->bookmark_job, g_memdup2(&wanted, sizeof wanted));
}
