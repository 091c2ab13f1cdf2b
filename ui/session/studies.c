#include "ui/session/studies.h"

#include "ui/session/discard.h"
#include "ui/session/session.h"

typedef struct {
  BlRoster *roster;
  BlSpan range;
} Question;

gpointer bl_findings_question_new(BlRoster *roster, BlSpan range) {
  return g_memdup2(&(Question){bl_roster_ref(roster), range}, sizeof(Question));
}

static void free_question(gpointer question) {
  bl_roster_unref(((Question *)question)->roster);
  g_free(question);
}

static gpointer find(BlReader *reader, gpointer input) {
  const Question *question = input;
  return bl_findings_find(reader, question->roster, question->range);
}

BlJob *bl_findings_job_new(BlSession *session, void (*done)(gpointer owner, gpointer findings),
                           gpointer owner) {
  return bl_job_new(&(BlJobKind){find, done, free_question, (GDestroyNotify)bl_findings_unref}, session,
                    owner);
}

static void take_findings(gpointer owner, gpointer findings) {
  BlStudies *studies = owner;
  studies->notes.findings = findings;
  bl_session_announce(studies->session, BL_CHANGE_NOTES);
}

void bl_studies_find(BlStudies *studies, BlRoster *roster) {
  bl_job_start(studies->findings_job, bl_findings_question_new(roster, BL_SPAN_ALL));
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
    BlAnnotations *notes = &bl_session_get_studies(session)->notes;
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

static void start_edit(BlStudies *studies, bool is_change, BlBookmark bookmark) {
  Edit *edit = g_new(Edit, 1);
  *edit =
      (Edit){.workspace = bl_workspace_ref(bl_session_get_workspace(studies->session)), is_change, bookmark};
  g_weak_ref_init(&edit->session, studies->session);
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(NULL, NULL, take_bookmarks, edit);
  g_task_set_task_data(task, edit, NULL);
  g_task_run_in_thread(task, edit_bookmarks);
}

void bl_studies_put_bookmark(BlStudies *studies, BlBookmark bookmark) {
  start_edit(studies, true, bookmark);
}

static gpointer find_process(BlReader *reader, gpointer input) {
  return g_memdup2(&(uint32_t){bl_bookmark_find_process(reader, input)}, sizeof(uint32_t));
}

static void free_bookmark(gpointer bookmark) {
  bl_bookmark_clear(bookmark);
  g_free(bookmark);
}

static void reveal_process(gpointer owner, gpointer process) {
  BlSession *session = ((BlStudies *)owner)->session;
  bl_session_reveal(session, bl_session_get_range(session), *(uint32_t *)process);
  g_free(process);
}

void bl_studies_start(BlStudies *studies, BlSession *session) {
  *studies =
      (BlStudies){session, .findings_job = bl_findings_job_new(session, take_findings, studies),
                  .process_job = bl_job_new(&(BlJobKind){find_process, reveal_process, free_bookmark, g_free},
                                            session, studies)};
  start_edit(studies, false, (BlBookmark){0});
}

void bl_studies_advance(BlStudies *studies, const BlMoment *moment) {
  bl_annotations_clear(&studies->notes);
  studies->notes = (BlAnnotations){.findings = moment->findings ? bl_findings_ref(moment->findings) : NULL};
  studies->path_process = studies->path_call = 0;
  bl_job_cancel(studies->findings_job);
  if (moment->is_live)
    return;
  bl_studies_find(studies, moment->figures->roster);
  start_edit(studies, false, (BlBookmark){0});
}

void bl_studies_clear(BlStudies *studies) {
  bl_job_free(studies->findings_job);
  bl_job_free(studies->process_job);
  bl_annotations_clear(&studies->notes);
  g_clear_pointer(&studies->other, bl_workspace_unref);
}

void bl_studies_choose_path(BlStudies *studies, uint32_t process, uint32_t call) {
  studies->path_process = process;
  studies->path_call = call;
  bl_session_announce(studies->session, BL_CHANGE_PATH_START);
}

void bl_studies_mark_path(BlStudies *studies, BlPath *path) {
  BL_DISCARD(&studies->notes.path, bl_path_unref);
  studies->notes.path = path ? bl_path_ref(path) : NULL;
  bl_session_announce(studies->session, BL_CHANGE_NOTES);
}

void bl_studies_compare_with(BlStudies *studies, BlWorkspace *other) {
  g_clear_pointer(&studies->other, bl_workspace_unref);
  studies->other = bl_workspace_ref(other);
  bl_session_announce(studies->session, BL_CHANGE_OTHER);
}

void bl_studies_show_finding(BlStudies *studies, const BlFinding *finding) {
  bl_session_take_selection(studies->session, bl_id_set_ref(finding->involved));
  bl_session_set_pinned(studies->session, finding->series);
  bl_session_reveal(studies->session, bl_span_with_margins(finding->span),
                    finding->process ? finding->process : bl_id_set_next(finding->involved, 0));
}

void bl_studies_show_bookmark(BlStudies *studies, guint index) {
  if (!studies->notes.bookmarks || index >= studies->notes.bookmarks->len)
    return;
  const BlBookmark *bookmark = &g_array_index(studies->notes.bookmarks, BlBookmark, index);
  bl_session_reveal(
      studies->session,
      bookmark->span.from_ns == BL_UNKNOWN ? bl_session_get_range(studies->session) : bookmark->span, 0);
  BlBookmark wanted = {.node = g_strdup(bookmark->node), .pid = g_strdup(bookmark->pid)};
  bl_job_start(studies->process_job, g_memdup2(&wanted, sizeof wanted));
}
