/* How far a long job has come. Workers write it; a window or a terminal polls it. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum { BL_PHASE_READING, BL_PHASE_ANALYSING, BL_PHASE_SUMMARISING, BL_N_PHASES } BlPhase;

typedef struct BlProgress BlProgress;

BlProgress *bl_progress_new(void);
void bl_progress_unref(BlProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlProgress, bl_progress_unref)

/* The writers accept NULL for a job that nobody watches. `total` is 0 when it is not known. */
void bl_progress_begin(BlProgress *progress, BlPhase phase, uint64_t total);
void bl_progress_advance(BlProgress *progress, uint64_t done);
void bl_progress_count_records(BlProgress *progress, uint64_t records);

/* How much of the present phase is done, from 0 to 1; 0 if that is not known, or for NULL. */
double bl_progress_get_share(BlProgress *progress);

/* From 0 to 1 over the whole job; negative while the size of the input is not known. */
double bl_progress_fraction(BlProgress *progress);

/* "Reading · 3,100,000 records · 9,200,000 a second" */
char *bl_progress_describe(BlProgress *progress);
