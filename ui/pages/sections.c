#include "ui/pages/sections.h"

#include "core/features/cluster/views/views.h"
#include "core/features/counters/views/views.h"
#include "core/features/diagnosis/views/views.h"
#include "core/features/locks/views/views.h"
#include "core/features/memory/views/views.h"
#include "core/features/requests/views/views.h"
#include "core/features/what-if/views/views.h"
#include "ui/pages/lack-page.h"
#include "ui/pages/top-page.h"

extern const BlPageInfo bl_overview_page_info, bl_timeline_page_info, bl_table_page_info,
    bl_compare_page_info, bl_tree_page_info, bl_ports_page_info, bl_graph_page_info, bl_sequence_page_info,
    bl_functions_page_info, bl_callgraph_page_info, bl_flame_page_info, bl_activities_page_info,
    bl_schedulers_page_info, bl_nodes_page_info, bl_traffic_page_info, bl_counters_page_info,
    bl_locks_page_info, bl_memory_page_info, bl_requests_page_info, bl_waterfall_page_info,
    bl_findings_page_info, bl_what_if_page_info, bl_path_page_info, bl_changes_page_info, bl_sql_page_info,
    bl_bookmarks_page_info;

#define LACK_OF_VIEW(name)                                                                                   \
  static const char *lack_of_##name(BlSession *session) {                                                    \
    return bl_##name##_view.explain_lack(bl_session_get_recording(session));                                 \
  }

LACK_OF_VIEW(overview)
LACK_OF_VIEW(requests)
LACK_OF_VIEW(memory)
LACK_OF_VIEW(schedulers)
LACK_OF_VIEW(nodes)
LACK_OF_VIEW(traffic)
LACK_OF_VIEW(counters)
LACK_OF_VIEW(locks)
LACK_OF_VIEW(what_if)

static const char *keep(char *text) {
  g_autofree char *owned = text;
  return g_intern_string(owned);
}

static const char *lack_of_time(BlSession *session) {
  const BlRecording *recording = bl_session_get_recording(session);
  if (recording->nodes->len == 0)
    return "This recording holds only logs. The pages under System show them.";
  return bl_recording_is_timed(recording) ? NULL
                                          : keep(g_strdup_printf("This recording has no time axis: %s.",
                                                                 bl_recording_explain_no_clock(recording)));
}

static const char *lack_of_processes(BlSession *session) {
  return bl_session_get_recording(session)->processes > 0 ? NULL : "No record is about a process.";
}

static const char *lack_of_table(BlSession *session) {
  return bl_top_page_is_wanted(session) ? NULL : lack_of_processes(session);
}

static const char *lack_of_lanes(BlSession *session) {
  return lack_of_time(session) ? lack_of_time(session) : lack_of_processes(session);
}

static const char *lack_of_ports(BlSession *session) {
  return bl_session_get_recording(session)->ports > 0
             ? NULL
             : "No port or socket was used, or ports were not traced.";
}

static const char *lack_of_messages(BlSession *session) {
  return bl_session_get_recording(session)->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES)
             ? NULL
             : "No message was recorded.";
}

static const char *lack_of_sequence(BlSession *session) {
  if (bl_session_get_recording(session)->charts > 0)
    return NULL;
  return lack_of_messages(session) ? lack_of_messages(session) : lack_of_time(session);
}

/* The page lets the user choose another profile, so any will do. */
static const char *lack_of_code(BlSession *session, BlCodeNeed need) {
  const BlRecording *recording = bl_session_get_recording(session);
  for (guint index = 1; index < recording->profiles->len; index++) {
    g_autofree char *obstacle = bl_profile_dup_obstacle(recording, index, need);
    if (!obstacle)
      return NULL;
  }
  return keep(bl_profile_dup_obstacle(recording, 0, need));
}

static const char *lack_of_stacks(BlSession *session) {
  return lack_of_code(session, BL_NEEDS_STACKS);
}

static const char *lack_of_functions(BlSession *session) {
  return lack_of_code(session, BL_NEEDS_FUNCTIONS);
}

static const char *lack_of_callers(BlSession *session) {
  return lack_of_code(session, BL_NEEDS_CALLERS);
}

static const char *lack_of_calls(BlSession *session) {
  return lack_of_code(session, BL_NEEDS_CALL_TIMES);
}

const BlSectionInfo bl_sections[BL_N_SECTIONS] = {
    {"Overview",
     "What is wrong?",
     {{&bl_overview_page_info, .explain_lack = lack_of_overview}, {.page = &bl_findings_page_info}}},
    {"Timeline",
     "What happened, when?",
     {{&bl_timeline_page_info, .explain_lack = lack_of_time},
      {&bl_compare_page_info, .explain_lack = lack_of_lanes}}},
    {"Requests",
     "Why is this slow?",
     {{&bl_requests_page_info, .explain_lack = lack_of_requests},
      {&bl_waterfall_page_info, .explain_lack = lack_of_requests}}},
    {"Processes",
     "Who does what?",
     {{&bl_table_page_info, .explain_lack = lack_of_table},
      {&bl_tree_page_info, .explain_lack = lack_of_processes},
      {&bl_graph_page_info, .explain_lack = lack_of_messages},
      {&bl_sequence_page_info, .explain_lack = lack_of_sequence},
      {&bl_ports_page_info, .explain_lack = lack_of_ports}}},
    {"Code",
     "Where does time go?",
     {{&bl_flame_page_info, .explain_lack = lack_of_stacks},
      {&bl_functions_page_info, .explain_lack = lack_of_functions},
      {&bl_callgraph_page_info, .explain_lack = lack_of_callers},
      {&bl_activities_page_info, lack_of_calls, "calls"}}},
    {"Memory", "Who holds it?", {{&bl_memory_page_info, .explain_lack = lack_of_memory}}},
    {"System",
     "How are the VMs?",
     {{&bl_schedulers_page_info, .explain_lack = lack_of_schedulers},
      {&bl_nodes_page_info, .explain_lack = lack_of_nodes},
      {&bl_traffic_page_info, .explain_lack = lack_of_traffic},
      {&bl_counters_page_info, .explain_lack = lack_of_counters},
      {&bl_locks_page_info, .explain_lack = lack_of_locks}}},
    {"Study",
     "What would help?",
     {{&bl_what_if_page_info, .explain_lack = lack_of_what_if},
      {&bl_path_page_info, .explain_lack = lack_of_lanes},
      {.page = &bl_changes_page_info},
      {.page = &bl_sql_page_info},
      {.page = &bl_bookmarks_page_info}}},
};

const BlTab *bl_tab_at(guint index) {
  for (int section = 0; section < BL_N_SECTIONS; section++)
    for (const BlTab *tab = bl_sections[section].tabs; tab->page; tab++)
      if (index-- == 0)
        return tab;
  return NULL;
}

const BlTab *bl_tab_named(const char *name) {
  guint index = 0;
  while (bl_tab_at(index) && g_ascii_strcasecmp(bl_tab_at(index)->page->name, name) != 0 &&
         g_ascii_strcasecmp(bl_tab_at(index)->page->title, name) != 0)
    index++;
  return bl_tab_at(index);
}

int bl_tab_find_section(const BlTab *tab) {
  int section = 0;
  while (section + 1 < BL_N_SECTIONS && tab >= bl_sections[section + 1].tabs)
    section++;
  return section;
}

const char *bl_tab_explain_lack(const BlTab *tab, BlSession *session) {
  return tab->explain_lack ? tab->explain_lack(session) : NULL;
}

BlPage *bl_tab_new_page(const BlTab *tab, BlSession *session) {
  const char *lack = bl_tab_explain_lack(tab, session);
  return lack ? bl_lack_page_new(session, tab->page->title, lack, tab->option) : tab->page->create(session);
}

bool bl_tab_keeps_page(const BlTab *tab, BlPage *page) {
  const BlPageClass *class = BL_PAGE_GET_CLASS(page);
  return BL_IS_LACK_PAGE(page) == (bl_tab_explain_lack(tab, bl_page_get_session(page)) != NULL) &&
         class->stays && class->stays(page);
}
