/* The time of some requests, by who it is charged to and by its parts. Processes of one role share a row. */
#pragma once

#include "core/features/requests/request-path.h"

typedef struct {
  uint32_t role;    /* 0 for time of no recorded process */
  uint32_t process; /* 0 if it is of several */
  int64_t total_ns;
  int64_t of[BL_N_PARTS];
} BlCharge;

/* The parts in the order in which they are shown. */
extern const BlPathPart bl_request_parts[BL_N_PARTS];

typedef struct {
  int64_t requests;
  int64_t messages; /* that the processes sent on the way */
  BlCharge whole;
  GArray *charges; /* BlCharge, the largest first */
  GArray *pieces;  /* BlRequestPiece, if they were kept; else empty */
} BlBreakdown;

/* `requests` (BlRequest) are in the order of their starts. */
BlBreakdown bl_breakdown_of(BlReader *reader, const BlRoutes *routes, const GArray *requests,
                            bool keeps_pieces);
void bl_breakdown_clear(BlBreakdown *breakdown);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlBreakdown, bl_breakdown_clear)

/* "Shop.Cache", or "not recorded". */
const char *bl_charge_name(const BlCharge *charge, const BlRoles *roles);

/* What was computed for them, collections included. */
static inline int64_t bl_charge_cpu_ns(const BlCharge *charge) {
  return charge->of[BL_PART_RUNNING] + charge->of[BL_PART_SERVED] + charge->of[BL_PART_GC];
}
