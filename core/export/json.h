/* JSON's scalars, for writers that stream. */
#pragma once

#include <stdio.h>

/* With its quotes. */
char *bl_json_dup_text(const char *text);
void bl_json_write_text(FILE *stream, const char *text);

/* With no exponent and no needless zeros, so that every reader takes it, JSON's or not. */
void bl_write_amount(FILE *stream, double amount);
