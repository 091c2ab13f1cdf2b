/* The tracer NIF includes this, so it uses no GLib. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A trace file does not say what the cookie is. But those that OTP and Mix make are long, and have capitals
 * and digits alone, as no atom in a program has. */
static inline bool bl_looks_like_cookie(const char *text, size_t length) {
  enum { SHORTEST = 20 };
  for (size_t i = 0; length >= SHORTEST && i < length; i++)
    if (!(text[i] >= 'A' && text[i] <= 'Z') && !(text[i] >= '0' && text[i] <= '9') && text[i] != '=')
      return false;
  return length >= SHORTEST;
}
