/* What the importers of other profilers' text files share: they read lines, and emit figures of stacks. */
#pragma once

#include "core/import/batch.h"
#include "core/import/stacks/frames.h"
#include "core/import/text/lines.h"

typedef struct {
  const BlImport *import;
  BlLines *lines;
  BlFrames *frames;
  BlBatch batch;
} BlStackFile;

BlStackFile bl_stack_file_open(const BlImport *import);

/* Hands on what is left, and releases the file. */
bool bl_stack_file_close(BlStackFile *file, GError **error);

/* With its indentation. NULL at the end, or after a failure. */
char *bl_stack_file_next(BlStackFile *file);

/* Counts the latest line as one that cannot be read. */
void bl_stack_file_skip(BlStackFile *file);

/* 0, and the import fails, if there are too many. */
uint32_t bl_stack_file_profile(BlStackFile *file, const char *name, BlProfileShape shape, BlUnit unit);

/* The address of "<0.85.0>" or "(0.85.0)"; 0 for any other text. */
uint32_t bl_stack_file_process(BlStackFile *file, const char *pid);

/* Of a thread that a file names: the process if the name has a pid in it, and else a thread of this number.
 */
uint32_t bl_stack_file_named_thread(BlStackFile *file, const char *name, uint64_t number);

/* The nanoseconds in a unit such as "milliseconds"; 0 for one that is no time. */
double bl_unit_in_ns(const char *unit);

/* For a file that is not read by lines. `fault` is why it could not be read to its end, or NULL. */
bool bl_stack_file_close_at(BlStackFile *file, const char *fault, GError **error);

uint32_t bl_stack_file_thread(BlStackFile *file, uint64_t number);

typedef struct {
  uint32_t profile;
  uint32_t process; /* an address, or 0 */
  uint32_t stack;
  BlMeasure measure;
  double weight;
  double samples; /* that it stands for */
  bool is_timed;
  int64_t time_ns;
} BlStackFigure;

void bl_stack_file_add(BlStackFile *file, BlStackFigure figure);

/* The frames that have been added, seen `count` times. */
void bl_stack_file_add_samples(BlStackFile *file, const char *profile, uint32_t process, double count);

/* A function, or a call of it, in a profile that has no whole stacks. What is negative is not known. */
typedef struct {
  uint32_t profile;
  uint32_t process;
  uint32_t caller; /* 0 for the function itself */
  uint32_t function;
  double of[BL_N_MEASURES];
} BlGraphFigures;

void bl_stack_file_add_to_graph(BlStackFile *file, const BlGraphFigures *figures);
