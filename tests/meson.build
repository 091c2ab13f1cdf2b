lock_wraps = []
if get_option('b_sanitize') == 'thread'
  foreach name : [
    'g_async_queue_pop', 'g_async_queue_push', 'g_async_queue_push_front', 'g_async_queue_try_pop',
    'g_atomic_rc_box_release', 'g_atomic_rc_box_release_full', 'g_cond_wait', 'g_cond_wait_until',
    'g_mutex_lock', 'g_mutex_unlock', 'g_once_init_enter', 'g_once_init_leave',
  ]
    lock_wraps += '-Wl,--wrap=' + name
  endforeach
endif
glib_locks = static_library('glib-locks', 'support/glib-locks.c', dependencies: core, build_by_default: false)

support = declare_dependency(
  link_whole: lock_wraps.length() > 0 ? [glib_locks] : [],
  link_args: lock_wraps,
  link_with: static_library('support',
    files('fuzz/targets.c', 'fuzz/workspace.c', 'gui/driver.c', 'support/broker.c', 'support/cluster.c', 'support/container.c', 'support/looks.c', 'support/nodes.c', 'support/program.c', 'support/recording.c', 'support/service.c', 'support/sketch.c', 'support/storefront.c', 'support/support.c', 'support/terms.c', 'support/vm.c'),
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
  'TSAN_OPTIONS': 'halt_on_error=1:exitcode=99:ignore_noninstrumented_modules=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1:exitcode=99',
}

# Only ./dev test --all runs these.
slow_tests = ['cli/faults', 'cli/gateways', 'cli/history', 'cli/record-harm', 'cli/record-losses', 'gui/live', 'gui/replays', 'unit/store/interrupted']

wraps = {'unit/store/interrupted': '-Wl,--wrap=g_cancellable_set_error_if_cancelled,--wrap=sqlite3_step'}

foreach name : [
  'unit/analysis/figures',
  'unit/analysis/listing',
  'unit/analysis/numbers',
  'unit/analysis/request-path',
  'unit/analysis/source',
  'unit/analysis/stacks',
  'unit/analysis/trend',
  'unit/analysis/what-if',
  'unit/base/id-set',
  'unit/base/input',
  'unit/base/stage',
  'unit/base/units',
  'unit/export/picture',
  'unit/export/table',
  'unit/findings/detectors',
  'unit/import/damage',
  'unit/import/fuzzed',
  'unit/import/record',
  'unit/ingest/causes',
  'unit/ingest/remote-pairs',
  'unit/ingest/nodes',
  'unit/ingest/order',
  'unit/ingest/pairing',
  'unit/ingest/states',
  'unit/load/load',
  'unit/load/snapshots',
  'unit/model/names',
  'unit/record/feed',
  'unit/record/options',
  'unit/record/watch',
  'unit/store/interrupted',
  'unit/store/tracks',
  'unit/store/workspace',
  'unit/term/term',
  'unit/views/cluster',
  'unit/views/code',
  'unit/views/diagrams',
  'unit/views/lanes',
  'unit/views/samples',
  'cli/bookmarks',
  'cli/budget',
  'cli/commands',
  'cli/crash-dumps',
  'cli/critical-path',
  'cli/diff',
  'cli/false-alarms',
  'cli/faults',
  'cli/figures',
  'cli/findings',
  'cli/fleet',
  'cli/foreign',
  'cli/gateways',
  'cli/guides',
  'cli/history',
  'cli/html',
  'cli/inputs',
  'cli/install',
  'cli/locks',
  'cli/logs',
  'cli/memory',
  'cli/messages',
  'cli/migrate',
  'cli/otlp',
  'cli/patterns',
  'cli/platforms',
  'cli/probes',
  'cli/profiles',
  'cli/query',
  'cli/rabbitmq',
  'cli/real-calls',
  'cli/real-defects',
  'cli/real-nodes',
  'cli/real-vm',
  'cli/record-commands',
  'cli/record-events',
  'cli/record-harm',
  'cli/record-losses',
  'cli/record-nodes',
  'cli/released',
  'cli/requests',
  'cli/runnable',
  'cli/samples',
  'cli/secrets',
  'cli/spans',
  'cli/stacks',
  'cli/top',
  'cli/via',
  'cli/what-if',
  'gui/code',
  'gui/faults',
  'gui/live',
  'gui/messages',
  'gui/overview',
  'gui/record',
  'gui/replays',
  'gui/requests',
  'gui/findings',
  'gui/window',
]
  test(name,
    executable(name.underscorify(), name + '.c', dependencies: support, link_args: wraps.get(name, []), build_by_default: false),
    suite: name in slow_tests ? 'slow' : name.split('/')[0],
    protocol: 'tap',
    env: test_environment,
    depends: [beamline, beamline_window],
    timeout: 900,
    # Input that is typed into a window depends on the window keeping up, and a healthy program on having its cores.
    is_parallel: not name.startswith('gui/') and name not in ['cli/budget', 'cli/guides', 'cli/locks', 'cli/memory', 'cli/rabbitmq', 'cli/real-defects', 'cli/requests', 'cli/runnable', 'cli/stacks', 'cli/what-if'],
  )
endforeach

if get_option('b_sanitize').contains('address')
  checked_tracer = shared_module('checked-tracer', tracer_sources,
    include_directories: root,
    c_args: tracer_arguments,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  )
  test('cli/checked-tracer',
    executable('cli_checked_tracer', 'cli/checked-tracer.c', dependencies: support, build_by_default: false),
    args: [checked_tracer, run_command(compiler, '-print-file-name=libasan.so', check: true).stdout().strip()],
    suite: 'cli',
    protocol: 'tap',
    env: test_environment,
    depends: [beamline, beamline_window],
    timeout: 900,
  )
endif

# It links only in the build that ./dev fuzz sets up.
executable('fuzzer', 'fuzz/fuzzer.c', dependencies: support, link_args: '-fsanitize=fuzzer', build_by_default: false)

executable('window-benchmarks', files('bench/live.c', 'bench/measure.c', 'bench/overview.c', 'bench/pages.c', 'bench/stalls.c', 'bench/window.c'),
  dependencies: support,
  build_by_default: false,
)

executable('manual', 'manual/manual.c', dependencies: support, build_by_default: false)

executable('node-benchmarks', files('bench/measure.c', 'bench/production.c'), dependencies: support, build_by_default: false)

executable('benchmarks', files('bench/bench.c', 'bench/cluster.c', 'bench/code.c', 'bench/files.c', 'bench/harm.c', 'bench/import.c', 'bench/measure.c', 'bench/recorder.c', 'bench/requests.c', 'bench/stacks.c', 'bench/what-if.c', 'support/cluster.c'),
  dependencies: core,
  build_by_default: false,
)
