/* A crash dump's slogan can hold any of the program's data. */
#pragma once

/* Keeps the VM's own words and an application's name. Of the rest it keeps the prose before the first term,
 * and that term's shape. */
char *bl_slogan_dup_reduced(const char *slogan);
