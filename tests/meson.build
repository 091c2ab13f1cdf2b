support = declare_dependency(
  link_with: static_library('support',
    files('gui/driver.c', 'support/program.c', 'support/support.c', 'support/terms.c', 'support/vm.c'),
    dependencies: core,
    build_by_default: false,
  ),
  dependencies: core,
)

test_environment = {
  'BEAMLINE_SOURCE': meson.project_source_root(),
  'BEAMLINE_PROGRAM': beamline.full_path(),
  'BEAMLINE_LAYOUT_PROGRAM': beamline.full_path(),
  'G_SLICE': 'always-malloc',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'support/leaks.supp',
  # A finding must not pass for the program's own exit code 1.
  'ASAN_OPTIONS': 'exitcode=99',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1:exitcode=99',
}

foreach name : [
  'unit/analysis/figures',
  'unit/analysis/listing',
  'unit/analysis/source',
  'unit/analysis/stacks',
  'unit/base/id-set',
  'unit/base/input',
  'unit/base/stage',
  'unit/base/units',
  'unit/export/picture',
  'unit/export/table',
  'unit/import/damage',
  'unit/import/record',
  'unit/ingest/nodes',
  'unit/ingest/order',
  'unit/ingest/pairing',
  'unit/ingest/states',
  'unit/load/load',
  'unit/store/tracks',
  'unit/store/workspace',
  'unit/term/term',
  'unit/views/code',
  'unit/views/diagrams',
  'unit/views/lanes',
  'cli/commands',
  'cli/figures',
  'cli/messages',
  'cli/profiles',
  'cli/real-calls',
  'cli/real-vm',
  'gui/code',
  'gui/messages',
  'gui/window',
]
  test(name,
    executable(name.underscorify(), name + '.c', dependencies: support, build_by_default: false),
    suite: name.split('/')[0],
    protocol: 'tap',
    env: test_environment,
    depends: beamline,
    timeout: 900,
    # Input that is typed into a window depends on the window keeping up.
    is_parallel: not name.startswith('gui/'),
  )
endforeach

executable('benchmarks', files('bench/bench.c', 'bench/code.c', 'bench/measure.c'),
  dependencies: core,
  build_by_default: false,
)
