#include "core/features/cluster/streams.h"

const BlStream bl_traffic_stream = {.id = 11, .columns = BL_TRANSFER_COLUMNS};
const BlStream bl_migrations_stream = {.id = 12, .columns = BL_TRANSFER_COLUMNS};
const BlStream bl_exchanges_stream = {.id = 13, .columns = BL_TRANSFER_COLUMNS};
