# What runs in users' VMs is built here, and becomes part of the program.
erl = find_program('erl')
erlc = find_program('erlc')
erlang_root = run_command(erl, '-noshell', '-boot', 'no_dot_erlang', '-eval', 'io:put_chars(code:root_dir()), halt().',
  check: true,
).stdout()

modules = [
  'agent/beamline_agent',
  'agent/beamline_aspects',
  'agent/beamline_backend',
  'agent/beamline_budget',
  'agent/beamline_children',
  'agent/beamline_claims',
  'agent/beamline_collector',
  'agent/beamline_control',
  'agent/beamline_cost',
  'agent/beamline_counts',
  'agent/beamline_describe',
  'agent/beamline_entry',
  'agent/beamline_event',
  'agent/beamline_existing',
  'agent/beamline_flags',
  'agent/beamline_guard',
  'agent/beamline_halt',
  'agent/beamline_holders',
  'agent/beamline_largest',
  'agent/beamline_layout',
  'agent/beamline_library',
  'agent/beamline_limits',
  'agent/beamline_microstates',
  'agent/beamline_link',
  'agent/beamline_locks',
  'agent/beamline_matches',
  'agent/beamline_nif',
  'agent/beamline_node',
  'agent/beamline_patterns',
  'agent/beamline_peers',
  'agent/beamline_probes',
  'agent/beamline_process',
  'agent/beamline_ranking',
  'agent/beamline_sampler',
  'agent/beamline_samplers',
  'agent/beamline_samples',
  'agent/beamline_scanner',
  'agent/beamline_select',
  'agent/beamline_shape',
  'agent/beamline_spans',
  'agent/beamline_stacks',
  'agent/beamline_sums',
  'agent/beamline_tables',
  'agent/beamline_top',
  'agent/beamline_totals',
  'agent/beamline_trace',
  'agent/beamline_tracer',
  'agent/beamline_tracing',
  'agent/beamline_unseen',
  'agent/int',
  'bridge/beamline_bridge',
  'bridge/beamline_epmd',
  'bridge/beamline_pipe',
  'bridge/beamline_reach',
  'bridge/beamline_relay',
  'bridge/beamline_scout',
]
beams = []
resources = '<file>via.sh</file><file>follow.sh</file>'
foreach module : modules
  beams += custom_target(input: module + '.erl', output: '@BASENAME@.beam', depend_files: 'agent/beamline_event.hrl',
    command: [erlc, '+deterministic', '-o', '@OUTDIR@', '@INPUT@'],
  )
  resources += '<file>@0@.beam</file>'.format(module.split('/')[1])
endforeach

tracer_sources = files(
  'tracer/chosen.c',
  'tracer/cost.c',
  'tracer/entry.c',
  'tracer/events.c',
  'tracer/existing.c',
  'tracer/gate.c',
  'tracer/labels.c',
  'tracer/layout.c',
  'tracer/libraries.c',
  'tracer/library.c',
  'tracer/measure.c',
  'tracer/migrations.c',
  'tracer/self-test.c',
  'tracer/shape.c',
  'tracer/spans.c',
  'tracer/stacks/bifs.c',
  'tracer/stacks/clocks.c',
  'tracer/stacks/code-map.c',
  'tracer/stacks/copy.c',
  'tracer/stacks/frames.c',
  'tracer/stacks/idle.c',
  'tracer/stacks/lock-code.c',
  'tracer/stacks/program.c',
  'tracer/stacks/sampler.c',
  'tracer/stacks/signals.c',
  'tracer/stacks/stack-test.c',
  'tracer/stacks/unwind.c',
  'tracer/stacks/waits.c',
  'tracer/usage.c',
  'tracer/writer.c',
)
tracer_arguments = ['-isystem', erlang_root / 'usr/include', '-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE']
tracer_link_arguments = ['-nodefaultlibs', '-lgcc', '-Wl,-z,now']

# It links to no C library, so it takes whichever the VM has. A stock VM has no sanitizer's runtime either.
# Its symbols are bound as it loads, since doing that in a signal handler would take too much stack.
tracer = shared_module('tracer', tracer_sources,
  name_prefix: '',
  include_directories: root,
  c_args: tracer_arguments + (get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=undefined', '-fsanitize-undefined-trap-on-error']),
  link_args: tracer_link_arguments,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
)

libraries = [custom_target(input: tracer, output: 'library_@0@.so'.format(host_machine.cpu_family()),
  command: [find_program('strip'), '--strip-debug', '-o', '@OUTPUT@', '@INPUT@'],
)]
resources += '<file>library_@0@.so</file>'.format(host_machine.cpu_family())

# A node may run on another processor than Beamline does. Erlang's headers are the same on both.
foreach processor : ['x86_64', 'aarch64']
  cross = find_program(processor + '-linux-gnu-gcc', required: false)
  if processor != host_machine.cpu_family() and cross.found()
    libraries += custom_target(input: tracer_sources, output: 'library_@0@.so'.format(processor), depends: tracer,
      command: [cross, '-std=c17', '-O2', '-s', '-D_GNU_SOURCE', '-fPIC', '-fvisibility=hidden', '-shared', '-I', meson.project_source_root(),
        tracer_arguments, processor == 'aarch64' ? ['-mno-outline-atomics'] : [], '@INPUT@', tracer_link_arguments, '-o', '@OUTPUT@'],
    )
    resources += '<file>library_@0@.so</file>'.format(processor)
  endif
endforeach

scripts = []
foreach script : ['via.sh', 'follow.sh']
  scripts += configure_file(input: 'bridge' / script, output: script, copy: true)
endforeach

agent_resource = gnome.compile_resources('agent-resource',
  configure_file(input: 'agent.gresource.xml.in', output: 'agent.gresource.xml', configuration: {'FILES': resources}),
  c_name: 'bl_agent',
  dependencies: beams + libraries + scripts,
)
