#include "core/record/tracer/stacks/idle.h"

#include <string.h>

/* A function with "loop" in its name counts as its process's own while it has at most so many frames. */
enum { DEEPEST_LOOP = 3 };

static bool has_any(ErlNifEnv *env, Term atom, const char *const *parts) {
  char text[256] = "";
  enif_get_atom(env, atom, text, sizeof text, ERL_NIF_LATIN1);
  while (*parts && !strstr(text, *parts))
    parts++;
  return *parts != NULL;
}

#define HAS_ANY(env, atom, ...) has_any(env, atom, (const char *const[]){__VA_ARGS__, NULL})

/* It is idle in its outermost function, in the loop of a behaviour, or where it waits to accept a connection.
 * A sleep or a read from a socket blocks even where a tail call has left nothing else on the stack. */
bool idle_is_in_own_loop(ErlNifEnv *env, const Frames *frames) {
  unsigned depth = 0;
  for (unsigned i = 0; i < frames->count; i++)
    depth += frames->of[i].module != atoms.proc_lib && frames->of[i].module != atoms.task_supervised;
  if (depth == 0)
    return true;
  Mfa innermost = frames->of[0];
  if (HAS_ANY(env, innermost.function, "sleep", "recv0"))
    return false;
  bool is_of_otp = HAS_ANY(env, innermost.module, "gen_", "prim_inet", "socket", "erlang");
  return depth == 1 || (is_of_otp && HAS_ANY(env, innermost.function, "accept", "hibernate")) ||
         ((is_of_otp || depth <= DEEPEST_LOOP) &&
          HAS_ANY(env, innermost.function, "loop", "fetch_msg", "process_next_msg"));
}
