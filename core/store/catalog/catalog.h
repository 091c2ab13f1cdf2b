/* The workspace's ordinary tables, written and read side by side. Errors stick to the database. */
#pragma once

#include "core/model/actor.h"
#include "core/model/definitions.h"
#include "core/model/recording.h"
#include "core/store/database.h"
#include "core/store/workspace.h"

#define BL_BUSIEST_KEPT 64

void bl_catalog_create(BlDatabase *database);
void bl_catalog_write_recording(BlDatabase *database, const BlRecording *recording);

/* Writes again what adding a log or giving an offset can change. */
void bl_catalog_update_recording(BlDatabase *database, const BlRecording *recording);

void bl_catalog_write_definitions(BlDatabase *database, const BlDefinitions *definitions);

/* After the definitions. Gives its id. */
uint32_t bl_catalog_add_label(BlDatabase *database, const char *text);

/* Its times are on its node's clock. */
void bl_catalog_write_actor(BlDatabase *database, const BlActor *actor);

void bl_catalog_write_link(BlDatabase *database, BlLink link);
void bl_catalog_write_chart(BlDatabase *database, BlChart chart);

/* After the last actor. */
void bl_catalog_commit(BlDatabase *database);

BlRecording *bl_catalog_read_recording(BlDatabase *database);

/* The first seven columns, which `nodes` and `logs` share. */
BlNode bl_catalog_read_source(BlDatabase *database, sqlite3_stmt *row);

/* Reads a row of `processes` or `ports`, with its times moved to the shared axis. */
void bl_catalog_read_actor(BlDatabase *database, const BlRecording *recording, sqlite3_stmt *row,
                           GStringChunk *texts, BlActor *actor);
