#include "core/export/report.h"
#include "core/features/cluster/groups.h"
#include "core/features/cluster/node-traffic.h"

static const BlColumn node_columns[] = {
    {"node", "Node", BL_CELL_TEXT},
    {"kind", "Kind", BL_CELL_TEXT},
    {"clock", "Clock", BL_CELL_TEXT},
    {"clock_offset_ns", "Clock offset", BL_CELL_OFFSET},
    {"clock_fit", NULL, BL_CELL_TEXT},
    {"clock_error_ns", NULL, BL_CELL_DURATION},
    {"clock_remark", "How it is known", BL_CELL_TEXT},
    {"groups", "Groups", BL_CELL_TEXTS},
    {"otp_release", "OTP", BL_CELL_TEXT},
    {"recorder", "Recorder", BL_CELL_TEXT},
    {"topology", "Topology", BL_CELL_TEXT},
    {"host", "Host", BL_CELL_TEXT},
    {"program", "Program", BL_CELL_TEXT},
    {0},
};

static void add_node(BlTable *table, const char *name, const char *kind, const BlNode *source,
                     const GPtrArray *groups) {
  g_autofree char *remark = source ? bl_source_describe_fit(source) : NULL;
  const char *fit = source ? bl_fit_names[source->fit] : NULL;
  bool is_given = source && source->is_offset_given;
  BlVmFacts facts = source ? source->facts : (BlVmFacts){0};
  g_autofree char *topology = facts.topology.threads
                                  ? g_strdup_printf("%ux%ux%u", facts.topology.processors,
                                                    facts.topology.cores, facts.topology.threads)
                                  : NULL;
  bl_table_add_row(table, (const BlCell[]){{.text = name},
                                           {.text = kind},
                                           {.text = source ? bl_clock_names[source->clock] : NULL},
                                           {.number = source ? source->clock_offset_ns : 0},
                                           {.text = is_given ? "given" : fit},
                                           {.number = source && !is_given ? source->error_ns : BL_UNKNOWN},
                                           {.text = remark},
                                           {.texts = groups},
                                           {.text = facts.otp_release},
                                           {.text = facts.recorder},
                                           {.text = topology},
                                           {.text = facts.host},
                                           {.text = facts.program}});
}

static void fill_nodes(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(BlGroups) groups = bl_groups_find(reader);
  for (uint32_t node_id = 0; node_id < bl_recording_count_all_nodes(recording) && bl_reader_is_ok(reader);
       node_id++) {
    g_autoptr(GPtrArray) names = bl_groups_dup_names(groups, node_id, query->range);
    bool is_recorded = node_id < recording->nodes->len;
    add_node(table, bl_recording_node_name(recording, node_id), is_recorded ? "recorded" : "named",
             is_recorded ? bl_recording_node(recording, node_id) : NULL, names);
  }
}

const BlReport bl_nodes_report = {.name = "nodes",
                                  .description = "each node's clock offset and groups",
                                  .columns = node_columns,
                                  .fill = fill_nodes};

static const BlColumn traffic_columns[] = {
    {"from", "From", BL_CELL_TEXT},
    {"to", "To", BL_CELL_TEXT},
    {"count", "Messages", BL_CELL_COUNT},
    {"bytes", "Bytes", BL_CELL_BYTES},
    {0},
};

static void fill_traffic(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(GArray) flows = bl_node_traffic_find(reader, query->range);
  for (guint i = 0; i < flows->len && bl_reader_is_ok(reader); i++) {
    const BlFlow *flow = &g_array_index(flows, BlFlow, i);
    bl_table_add_row(table, (const BlCell[]){{.text = bl_recording_node_name(recording, flow->from)},
                                             {.text = bl_recording_node_name(recording, flow->to)},
                                             {.number = flow->count},
                                             {.number = flow->bytes}});
  }
}

const BlReport bl_traffic_report = {.name = "traffic",
                                    .description = "messages from each node to each other",
                                    .columns = traffic_columns,
                                    .fill = fill_traffic};
