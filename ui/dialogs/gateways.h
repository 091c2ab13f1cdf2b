/* The commands of --via that have been used, for the Record dialog to offer again. */
#pragma once

#include <adwaita.h>

/* `gateways` may be NULL. */
void bl_gateways_remember(char **gateways);

/* Gives the row a menu of them, if there are any. */
void bl_gateways_offer(AdwEntryRow *row);
