#include "core/import/importer.h"

extern const BlImporter bl_spool_importer, bl_ttb_info_importer, bl_trace_port_importer, bl_fprof_importer,
    bl_callgrind_importer, bl_gprof_importer, bl_erlang_samples_importer, bl_bpftrace_importer,
    bl_perf_importer, bl_aggregation_importer, bl_folded_importer, bl_migrations_importer,
    bl_exchanges_importer, bl_traffic_importer, bl_sampling_importer, bl_table_importer,
    bl_run_queues_importer, bl_zones_importer, bl_zone_nodes_importer, bl_probes_importer,
    bl_percept_log_importer, bl_otlp_importer, bl_otlp_protobuf_importer, bl_crash_dump_importer,
    bl_lcnt_importer, bl_looking_glass_importer, bl_pprof_importer, bl_speedscope_importer,
    bl_chrome_importer, bl_dbg_importer, bl_functions_importer, bl_cprof_importer, bl_msacc_importer;

/* Asked in this order, so a format with a strict signature goes first. */
static const BlImporter *const importers[] = {
    &bl_spool_importer,         &bl_crash_dump_importer, &bl_lcnt_importer,
    &bl_looking_glass_importer, &bl_ttb_info_importer,   &bl_otlp_protobuf_importer,
    &bl_pprof_importer,         &bl_trace_port_importer, &bl_otlp_importer,
    &bl_speedscope_importer,    &bl_chrome_importer,     &bl_probes_importer,
    &bl_percept_log_importer,   &bl_fprof_importer,      &bl_functions_importer,
    &bl_cprof_importer,         &bl_msacc_importer,      &bl_dbg_importer,
    &bl_callgrind_importer,     &bl_gprof_importer,      &bl_erlang_samples_importer,
    &bl_bpftrace_importer,      &bl_perf_importer,       &bl_migrations_importer,
    &bl_exchanges_importer,     &bl_traffic_importer,    &bl_sampling_importer,
    &bl_aggregation_importer,   &bl_folded_importer,     &bl_table_importer,
    &bl_run_queues_importer,    &bl_zone_nodes_importer, &bl_zones_importer,
};

const BlImporter *bl_importer_for_content(const uint8_t *head, size_t size) {
  for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
    if (importers[i]->recognise(head, size))
      return importers[i];
  return NULL;
}

const BlImporter *bl_importer_named(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
    if (g_ascii_strcasecmp(importers[i]->name, name) == 0)
      return importers[i];
  return NULL;
}

char *bl_importer_dup_names(void) {
  GString *names = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
    g_string_append_printf(names, "%s%s", i ? ", " : "", importers[i]->name);
  return g_string_free(names, FALSE);
}
