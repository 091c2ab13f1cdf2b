/* What `./dev fuzz` feeds, and what the tests replay. Each target has its inputs in tests/fuzz/inputs. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *name;
  const char *formats[4]; /* that one parser reads; none for a workspace */
} FuzzTarget;

/* Ends with one that has no name. */
extern const FuzzTarget fuzz_targets[];

/* It writes in `folder`. Unless it `goes_on`, the input only meets its parser. Gives whether it was of use.
 */
bool fuzz_run(const FuzzTarget *target, GBytes *input, bool goes_on, const char *folder);

/* Takes the input as changes to the chunks and the tables of the fixture, and then reads all of that. */
bool fuzz_workspace(GBytes *input, const char *folder);

/* One table, one picture and one conversion for each choice. */
void fuzz_look_at(const char *path, unsigned choice, const char *folder);
