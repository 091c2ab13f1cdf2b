/* The JSON objects of a file: one, one on each line, or an array of them. */
#pragma once

#include "core/import/importer.h"

#include <json-glib/json-glib.h>

typedef void (*BlJsonFunc)(JsonObject *object, gpointer data);

/* Gives why it stopped before the end of the file, or NULL. */
char *bl_json_read_objects(const BlImport *import, BlJsonFunc take, gpointer data);

/* Each gives NULL if the object is NULL, or has no member of that name and type. */
JsonNode *bl_json_get_value(JsonObject *object, const char *name);
JsonObject *bl_json_get_object(JsonObject *object, const char *name);
const char *bl_json_get_text(JsonObject *object, const char *name);

JsonArray *bl_json_get_array(JsonObject *object, const char *name);

/* NAN for what is no number. */
double bl_json_as_number(JsonNode *node);

/* Whether the head of a file is JSON with this key. */
bool bl_json_head_has(const uint8_t *head, size_t size, const char *key);

/* Visits the objects in the array of that name, if there is one. */
void bl_json_visit_array(JsonObject *object, const char *name, BlJsonFunc take, gpointer data);
