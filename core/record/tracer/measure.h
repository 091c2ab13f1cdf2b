/* A message's size in the external format, and a digest that is the same wherever the message is seen. */
#pragma once

#include "core/record/tracer/writer.h"

typedef struct {
  uint64_t size;
  uint32_t digest;
  bool is_cut;    /* so the size is a lower bound */
  bool is_unread; /* It was cut after its first few hundred terms, so it can have any size. */
  bool is_shared; /* It is mostly binaries or literals, which are not copied. */
} Measure;

Measure measure_term(Writer *writer, Term term, bool must_be_exact);

/* It reads a few hundred terms at most. */
Measure measure_briefly(Writer *writer, Term term);
