#include "ui/session/session.h"

#include "core/views/view.h"
#include "ui/session/job.h"

enum {
  NARROWEST_RANGE_NS = 20,
  GESTURE_PAUSE_US = 600 * 1000,
  PLACES_KEPT = 200,
  READING_TIME_US = G_USEC_PER_SEC
};

typedef struct {
  BlSpan range;
  const char *page;
} Place;

struct _BlSession {
  GObject parent;
  BlWorkspace *workspace;
  GArray *history; /* Place */
  guint place;
  int64_t last_gesture_us;
  BlRangeFigures *figures;
  BlJob *figures_job;
  BlIdSet *selection;
  uint32_t focus;
  uint32_t function;
  BlCode *code;
  BlJob *code_job;
  BlProfileOptions profile;
  char *source_folder;
  char *search;
  BlPlayer player;
  BlStudies studies;
  const char *topology; /* interned */
  uint32_t pair[2];
  uint32_t pinned;
  BlIdSet *ticked;
  GArray *series; /* of a watch's moment, or NULL */
  bool is_live;
  int64_t newest_ns;
  int64_t prose_due_us;
  int jobs;
};

G_DEFINE_FINAL_TYPE(BlSession, bl_session, G_TYPE_OBJECT)

static guint changed_signal;
static guint failed_signal;
static guint busy_signal;

void bl_session_announce(BlSession *session, BlChange change) {
  g_signal_emit(session, changed_signal, 0, change);
}

static Place *here(BlSession *session) {
  return &g_array_index(session->history, Place, session->place);
}

typedef struct {
  BlRoster *roster; /* NULL the first time */
  BlSpan range;
} FiguresInput;

static gpointer compute_figures(BlReader *reader, gpointer data) {
  FiguresInput *input = data;
  if (!input->roster)
    input->roster = bl_roster_load(reader);
  return bl_range_figures_new(reader, input->roster, input->range);
}

static void free_figures_input(gpointer input) {
  g_clear_pointer(&((FiguresInput *)input)->roster, bl_roster_unref);
  g_free(input);
}

static void follow_range(BlSession *session) {
  BlSpan range = bl_range_for_figures(bl_session_get_recording(session), here(session)->range);
  /* The first run loads the roster, which is too dear to start again. */
  if (!session->figures && bl_job_is_busy(session->figures_job))
    return;
  if (session->figures && bl_span_equal(session->figures->range, range)) {
    bl_job_cancel(session->figures_job);
    return;
  }
  FiguresInput *input = g_new(FiguresInput, 1);
  *input = (FiguresInput){session->figures ? bl_roster_ref(session->figures->roster) : NULL, range};
  bl_job_start(session->figures_job, input);
}

static void take_figures(gpointer owner, gpointer figures) {
  BlSession *session = owner;
  if (!session->figures)
    bl_studies_find(&session->studies, ((BlRangeFigures *)figures)->roster);
  g_clear_pointer(&session->figures, bl_range_figures_unref);
  session->figures = figures;
  follow_range(session);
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

BlSession *bl_session_new(BlWorkspace *workspace, const char *page, const char *topology) {
  static const BlJobKind figures_kind = {compute_figures, take_figures, free_figures_input,
                                         (GDestroyNotify)bl_range_figures_unref};
  BlSession *session = g_object_new(BL_TYPE_SESSION, NULL);
  session->workspace = bl_workspace_ref(workspace);
  session->topology = g_intern_string(topology ? topology : "");
  Place start = {bl_recording_axis(bl_workspace_get_recording(workspace)), g_intern_string(page)};
  g_array_append_val(session->history, start);
  bl_studies_start(&session->studies, session);
  session->figures_job = bl_job_new(&figures_kind, session, session);
  follow_range(session);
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

BlSpan bl_session_get_range(BlSession *session) {
  return here(session)->range;
}

const char *bl_session_get_page(BlSession *session) {
  return here(session)->page;
}

static void arrive_from(BlSession *session, Place before) {
  bool has_moved = !bl_span_equal(before.range, here(session)->range);
  if (has_moved)
    follow_range(session);
  bl_player_follow_range(&session->player);
  bl_session_announce(session, (has_moved ? BL_CHANGE_RANGE : 0) |
                                   (before.page != here(session)->page ? BL_CHANGE_PAGE : 0));
}

static void go_to(BlSession *session, Place place, BlMove move) {
  Place before = *here(session);
  if (bl_span_equal(place.range, before.range) && place.page == before.page)
    return;
  int64_t now_us = g_get_monotonic_time();
  bool continues = move == BL_MOVE_GESTURE && now_us - session->last_gesture_us < GESTURE_PAUSE_US;
  session->last_gesture_us = move == BL_MOVE_GESTURE ? now_us : 0;
  g_array_set_size(session->history, session->place + (continues ? 0 : 1));
  g_array_append_val(session->history, place);
  if (session->history->len > PLACES_KEPT)
    g_array_remove_index(session->history, 0);
  session->place = session->history->len - 1;
  arrive_from(session, before);
}

static BlSpan fit_range(BlSession *session, BlSpan range) {
  int64_t whole_ns = bl_recording_axis(bl_session_get_recording(session)).to_ns;
  int64_t length_ns = MIN(MAX(bl_span_length(range), NARROWEST_RANGE_NS), whole_ns);
  int64_t from_ns = CLAMP(range.from_ns, 0, whole_ns - length_ns);
  return (BlSpan){from_ns, from_ns + length_ns};
}

void bl_session_set_range(BlSession *session, BlSpan range, BlMove move) {
  go_to(session, (Place){fit_range(session, range), here(session)->page}, move);
}

void bl_session_reveal(BlSession *session, BlSpan range, uint32_t process) {
  bl_session_set_focus(session, process);
  go_to(session, (Place){fit_range(session, range), g_intern_string("timeline")}, BL_MOVE_JUMP);
  bl_session_announce(session, BL_CHANGE_REVEAL);
}

void bl_session_zoom(BlSession *session, double factor, double anchor) {
  BlSpan range = here(session)->range;
  double whole_ns = (double)bl_recording_axis(bl_session_get_recording(session)).to_ns;
  double old_ns = (double)bl_span_length(range);
  double new_ns = MIN(MAX(old_ns / factor + (factor < 1 ? 1 : 0), NARROWEST_RANGE_NS), whole_ns);
  int64_t from_ns = range.from_ns + (int64_t)((old_ns - new_ns) * anchor);
  bl_session_set_range(
      session, new_ns < whole_ns ? bl_span_tidy((BlSpan){from_ns, from_ns + (int64_t)new_ns}) : BL_SPAN_ALL,
      BL_MOVE_GESTURE);
}

double bl_session_get_anchor(BlSession *session) {
  BlSpan range = here(session)->range;
  bool has_playhead = session->player.shown > 0 && session->player.playhead_ns != BL_UNKNOWN;
  return has_playhead ? (double)(session->player.playhead_ns - range.from_ns) / (double)bl_span_length(range)
                      : 0.5;
}

void bl_session_move_range(BlSession *session, BlSpan range, int64_t by_ns) {
  int64_t from_ns = bl_span_tidy(bl_span_shift(range, by_ns)).from_ns;
  bl_session_set_range(session, (BlSpan){from_ns, from_ns + bl_span_length(range)}, BL_MOVE_GESTURE);
}

void bl_session_pan(BlSession *session, double share) {
  BlSpan range = here(session)->range;
  int64_t by_ns = (int64_t)((double)bl_span_length(range) * CLAMP(share, -1, 1));
  bl_session_move_range(session, range, by_ns);
}

void bl_session_set_page(BlSession *session, const char *page) {
  go_to(session, (Place){here(session)->range, g_intern_string(page)}, BL_MOVE_JUMP);
}

bool bl_session_can_travel(BlSession *session, int direction) {
  return direction < 0 ? session->place > 0 : session->place + 1 < session->history->len;
}

void bl_session_travel(BlSession *session, int direction) {
  if (!bl_session_can_travel(session, direction))
    return;
  Place before = *here(session);
  session->place = direction < 0 ? session->place - 1 : session->place + 1;
  session->last_gesture_us = 0;
  arrive_from(session, before);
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
                          session->selection, session->profile};
}

void bl_session_set_profile(BlSession *session, BlProfileOptions options) {
  session->profile = options;
  bl_session_announce(session, BL_CHANGE_PROFILE);
}

const char *bl_session_get_source_folder(BlSession *session) {
  return session->source_folder;
}

void bl_session_set_source_folder(BlSession *session, const char *folder) {
  g_free(session->source_folder);
  session->source_folder = g_strdup(folder);
  bl_session_announce(session, BL_CHANGE_SOURCE_FOLDER);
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

BlStudies *bl_session_get_studies(BlSession *session) {
  return &session->studies;
}

const char *bl_session_get_topology(BlSession *session) {
  return session->topology;
}

const uint32_t *bl_session_get_pair(BlSession *session) {
  return session->pair;
}

void bl_session_set_pair(BlSession *session, uint32_t from, uint32_t to) {
  session->pair[0] = from;
  session->pair[1] = to;
  bl_session_announce(session, BL_CHANGE_PAIR);
}

uint32_t bl_session_get_pinned(BlSession *session) {
  return session->pinned;
}

void bl_session_set_pinned(BlSession *session, uint32_t series) {
  session->pinned = series;
  bl_session_announce(session, BL_CHANGE_PINNED);
}

BlIdSet *bl_session_get_ticked(BlSession *session) {
  return session->ticked;
}

void bl_session_take_ticked(BlSession *session, BlIdSet *ticked) {
  bl_id_set_unref(session->ticked);
  session->ticked = ticked;
  bl_session_announce(session, BL_CHANGE_PINNED);
}

static uint32_t carry_series(BlSession *session, const BlMoment *moment, uint32_t id) {
  if (!session->series)
    return id;
  return id - 1 < session->series->len
             ? bl_moment_find_series(moment, bl_session_get_recording(session),
                                     &g_array_index(session->series, BlSeries, id - 1))
             : 0;
}

static void carry_choices(BlSession *session, const BlMoment *moment) {
  g_autoptr(BlIdSet) ticked = session->ticked;
  session->ticked = bl_id_set_new();
  for (uint32_t id = 0; (id = bl_id_set_next(ticked, id));) {
    uint32_t carried = carry_series(session, moment, id);
    bl_id_set_put(session->ticked, carried, carried != 0);
  }
  session->pinned = carry_series(session, moment, session->pinned);
  const BlRecording *recording = bl_workspace_get_recording(moment->workspace);
  for (int i = 0; i < 2; i++)
    if (session->pair[i])
      session->pair[i] =
          bl_recording_find_site(
              recording, bl_recording_site_name(bl_session_get_recording(session), session->pair[i] - 1)) +
          1;
  bl_id_set_unref(session->selection);
  session->selection = bl_id_set_ref(moment->selection);
  session->focus = moment->focus;
  session->function = session->profile.index = 0;
}

void bl_session_advance(BlSession *session, const BlMoment *moment) {
  int64_t shift_ns = bl_moment_measure_shift(bl_session_get_recording(session),
                                             bl_workspace_get_recording(moment->workspace));
  Place place = {moment->is_live ? moment->range : bl_span_shift(here(session)->range, shift_ns),
                 here(session)->page};
  carry_choices(session, moment);
  g_autoptr(BlWorkspace) before = session->workspace;
  session->workspace = bl_workspace_ref(moment->workspace);
  bool keeps_prose = session->is_live && moment->is_live && g_get_monotonic_time() < session->prose_due_us;
  if (!keeps_prose)
    session->prose_due_us = g_get_monotonic_time() + READING_TIME_US;
  session->is_live = moment->is_live;
  session->newest_ns = moment->newest_ns;
  g_clear_pointer(&session->series, g_array_unref);
  session->series = g_array_ref(moment->series);
  g_clear_pointer(&session->figures, bl_range_figures_unref);
  session->figures = bl_range_figures_ref(moment->figures);
  g_clear_pointer(&session->code, bl_code_unref);
  session->code = bl_code_ref(moment->code);
  bl_job_cancel(session->code_job);
  place.range = fit_range(session, place.range);
  g_array_set_size(session->history, 1);
  session->place = 0;
  *here(session) = place;
  follow_range(session);
  bl_player_carry(&session->player, moment->is_live ? BL_UNKNOWN : shift_ns);
  bl_studies_advance(&session->studies, moment);
  bl_session_announce(session, BL_CHANGE_WORKSPACE | BL_CHANGE_RANGE | BL_CHANGE_FIGURES |
                                   BL_CHANGE_SELECTION | BL_CHANGE_FOCUS | BL_CHANGE_NOTES |
                                   BL_CHANGE_PINNED | BL_CHANGE_PLAYHEAD |
                                   (keeps_prose ? BL_CHANGE_ONLY_PICTURES : 0));
}

bool bl_session_is_live(BlSession *session) {
  return session->is_live;
}

int64_t bl_session_get_playhead(BlSession *session) {
  if (session->player.shown == 0)
    return BL_UNKNOWN;
  return session->is_live && session->player.playhead_ns == BL_UNKNOWN ? session->newest_ns
                                                                       : session->player.playhead_ns;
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
  bl_studies_clear(&session->studies);
  bl_job_free(session->figures_job);
  bl_job_free(session->code_job);
  g_clear_pointer(&session->code, bl_code_unref);
  g_free(session->source_folder);
  g_clear_pointer(&session->figures, bl_range_figures_unref);
  bl_id_set_unref(session->selection);
  bl_id_set_unref(session->ticked);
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
  busy_signal = g_signal_new("busy", BL_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                             G_TYPE_BOOLEAN);
  failed_signal = g_signal_new("failed", BL_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                               1, G_TYPE_STRING);
}

static void bl_session_init(BlSession *session) {
  session->history = g_array_new(FALSE, FALSE, sizeof(Place));
  session->selection = bl_id_set_new();
  session->ticked = bl_id_set_new();
  bl_id_set_put(session->ticked, 1, true);
  session->search = g_strdup("");
  session->player = (BlPlayer){.session = session, .playhead_ns = BL_UNKNOWN, .speed = 1};
}
