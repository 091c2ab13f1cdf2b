/* Decodes the frames of one run of an agent, as they come: from a spool file, or from a node that is watched.
 * It emits events, defines the VM, and puts counters into the import's log. One thread uses it at a time. */
#pragma once

#include "core/import/importer.h"
#include "core/term/term.h"

typedef struct BlSpoolDecoder BlSpoolDecoder;

/* It copies the import, whose input may be NULL. `name` is for warnings, until the node has given its own. */
BlSpoolDecoder *bl_spool_decoder_new(const BlImport *import, const char *name);
void bl_spool_decoder_free(BlSpoolDecoder *decoder);

/* A frame is its type and its payload. */
void bl_spool_decoder_take(BlSpoolDecoder *decoder, BlTerm frame);

/* Emits all that has come, even from blocks that a thread is still filling. */
bool bl_spool_decoder_flush(BlSpoolDecoder *decoder, GError **error);

/* No more frames will come. */
bool bl_spool_decoder_end(BlSpoolDecoder *decoder, GError **error);

/* As it is so far, or NULL until the node has described itself. */
const BlVm *bl_spool_decoder_get_vm(BlSpoolDecoder *decoder);

/* Its series have no values from its end on, since another run follows it in the same log. */
void bl_spool_decoder_interrupt(BlSpoolDecoder *decoder);

/* Marks the functions that were traced without being asked for. */
void bl_spool_decoder_find_unwanted(const BlSpoolDecoder *decoder, BlDefinitions *definitions);

/* Of damage, of what was not seen, and of what was asked for and has not turned up. */
void bl_spool_decoder_warn(const BlSpoolDecoder *decoder, GPtrArray *warnings);

/* For a history, which forgets. The first adds the addresses and the series (BlLogSeries) that it still
 * needs. The second says which addresses have kept their ids. */
void bl_spool_decoder_list_needs(const BlSpoolDecoder *decoder, BlIdSet *addresses, GHashTable *series);
void bl_spool_decoder_forget(BlSpoolDecoder *decoder, const BlIdSet *kept);
