/* The documented tables of many recordings, as Parquet files that DuckDB and Spark read as one set. */
#pragma once

#include "core/store/workspace.h"

/* Adds one recording, as FOLDER/TABLE/date=DAY/recording=NAME/data.parquet. The name follows from the
 * recording, so adding it again replaces it. */
bool bl_dataset_add(const char *folder, BlReader *reader, GError **error);
