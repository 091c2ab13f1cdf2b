/* Bounds on what is read from files. docs/reference/formats.md lists them for users. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BL_MAX_RECORD_BYTES ((size_t)512 << 20)
#define BL_SCHEDULER_SLOTS (BL_MAX_SCHEDULERS + 1) /* Number 0 stands for the dirty ones. */
#define BL_MAX_SCHEDULERS 1024
#define BL_MAX_FOLDER_DEPTH 8
#define BL_MAX_ARCHIVE_DEPTH 2
#define BL_MAX_PENDING_SENDS (1U << 20)
#define BL_MAX_LINE_BYTES ((size_t)64 << 20)
#define BL_MAX_LOG_BYTES ((int64_t)512 << 20)
/* Beyond the first gibibyte, a file may unpack to only so many times its size. */
#define BL_FREELY_UNPACKED_BYTES ((int64_t)1 << 30)
#define BL_MAX_COMPRESSION 500
#define BL_MAX_NAME_BYTES 4096
#define BL_MAX_STACK_DEPTH 8192
#define BL_MAX_PROFILES 256
#define BL_MAX_NODES 4096
#define BL_MAX_SERIES 16384
#define BL_MAX_GROUP_CHANGES 100000
