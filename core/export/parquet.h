/* Writes one table as a Parquet file, which holds its own schema. Every column is optional, plainly encoded
 * and compressed with zstd. A failure to write stays on the stream. */
#pragma once

#include "core/store/sql/sql.h"

#include <stdio.h>

typedef struct BlParquet BlParquet;

/* It borrows the names, which end with NULL. Each has a type that is not BL_SQL_NULL. */
BlParquet *bl_parquet_begin(FILE *stream, const char *const *names, const BlSqlType *types);

/* A value that cannot be had in its column's type is null. */
void bl_parquet_add_row(BlParquet *parquet, const BlSqlValue *values);

/* Writes the rest, and frees it. */
void bl_parquet_end(BlParquet *parquet);
