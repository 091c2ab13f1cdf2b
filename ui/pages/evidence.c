#include "ui/pages/evidence.h"

void bl_evidence_show_finding(gpointer from, BlSession *session, const BlFinding *finding) {
  if (finding->request)
    bl_page_open(from, "requests", g_variant_new_string(finding->request));
  else if (finding->function)
    bl_evidence_show_function(from, session, finding->function, BL_CPU_PROFILE);
  else if (finding->detector->is_of_memory && bl_recording_has_memory(bl_session_get_recording(session)))
    bl_evidence_show_memory(session, finding->process);
  else
    bl_session_show_finding(session, finding);
}

void bl_evidence_show_function(gpointer from, BlSession *session, uint32_t function, const char *profile) {
  const BlRecording *recording = bl_session_get_recording(session);
  const BlProfile *found = profile ? bl_recording_find_profile(recording, profile) : NULL;
  if (found)
    bl_session_set_profile(
        session, (BlProfileOptions){.index = (uint32_t)(found - bl_recording_profile(recording, 0))});
  g_autofree char *obstacle =
      bl_profile_dup_obstacle(recording, bl_session_get_query(session).options.index, BL_NEEDS_STACKS);
  bl_session_take_selection(session, bl_id_set_new());
  bl_session_set_function(session, function);
  bl_page_open(from, obstacle ? "functions" : "flame", g_variant_new_string(""));
}

void bl_evidence_show_memory(BlSession *session, uint32_t process) {
  bl_session_set_focus(session, process);
  bl_session_set_page(session, "memory");
}
