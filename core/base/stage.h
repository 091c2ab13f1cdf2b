/* One stage of a pipeline: a thread that handles items in order. The queue is short, so a slow stage
 * holds back the one before it and memory stays bounded. After a failure, items are only freed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BlStage BlStage;
typedef bool (*BlStageFunc)(gpointer item, gpointer data, GError **error);

BlStage *bl_stage_new(const char *name, BlStageFunc handle, GDestroyNotify free_item, gpointer data);
void bl_stage_free(BlStage *stage);

/* Takes the item. Waits while the queue is full. */
void bl_stage_push(BlStage *stage, gpointer item);

/* Reports a failure so far, without waiting. */
bool bl_stage_check(BlStage *stage, GError **error);

/* Waits until every item has been handled. */
bool bl_stage_drain(BlStage *stage, GError **error);
