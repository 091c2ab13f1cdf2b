/* The ends of spans. */
#include "core/import/spool/decoder-private.h"

static unsigned choose(BlTerm atom, const char *const *names) {
  unsigned place = 0;
  while (names[place] && !bl_term_is(atom, names[place]))
    place++;
  return place;
}

bool bl_spool_decode_span(BlInterner *interner, const BlTerm *elements, BlEvent *event) {
  static const char *const phases[] = {"start", "stop", "whole", "tag", NULL};
  static const char *const roles[] = {"span", "request", "route", "function", "probe", NULL};
  BlTerm facts[5];
  if (bl_term_tuple(elements[2], facts, 5) != 5)
    return false;
  unsigned phase = choose(facts[0], phases);
  unsigned role = choose(facts[1], roles);
  event->kind = (uint8_t)(BL_EVENT_SPAN_START + phase);
  event->span =
      (BlSpanPayload){(uint32_t)bl_spool_bounded(facts[2], UINT32_MAX),
                      bl_intern_span_name(interner, elements[3], (BlTerm){0}, true),
                      bl_spool_bounded(facts[3], BL_TIME_MAX), (uint8_t)role, bl_term_is(facts[4], "true")};
  event->text = bl_intern_span_name(interner, elements[3], elements[4], role != BL_SPAN_ROUTE);
  return event->subject && phases[phase] && roles[role];
}
