/* What is known of the functions of OTP and of Elixir. */
#pragma once

#include "core/store/catalog/code.h"

/* Frames of the recorder's samples that are no functions. */
#define BL_TRACING_FRAME "tracing"
#define BL_LOCK_FRAME "lock"
#define BL_SKIPPING_FRAME "skip_message"

/* Whether it is in one of their most used modules, or is no Erlang function at all. */
bool bl_function_is_of_library(const BlCodeFunction *function);

/* Whether it goes through a whole list or table to find, add or count something. */
bool bl_function_is_a_walk(const BlCodeFunction *function);

/* A place as a person would name it: a function, and the function of the program that called it. */
typedef struct {
  uint32_t function;
  uint32_t caller; /* 0 if there is none */
  int64_t weight_ns;
} BlHotSpot;

BlHotSpot bl_hot_spot_of(const BlCode *code, uint32_t stack);

/* The one of the two that the program's authors wrote, if either is. */
uint32_t bl_hot_spot_own_function(const BlCode *code, BlHotSpot spot);
