project('beamline', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c17', 'warning_level=2', 'debug=true', 'optimization=3', 'b_lto=true'],
)

gnome = import('gnome')
compiler = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DBL_VERSION="@0@"'.format(meson.project_version()),
  # Debian 12's versions are the minimum, and newer ones then warn of nothing that they deprecate.
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  # Callbacks have parameters that they do not need.
  '-Wno-unused-parameter',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wformat=2',
  '-Wno-format-nonliteral',
  '-Wvla',
  language: 'c',
)

# gcc 12 moves a span or a term that came in two registers through memory into a vector one, and stalls on it.
# A switch by a table of jumps is also harder to predict than a few comparisons, in the loops over terms.
add_project_arguments('-fno-tree-slp-vectorize', '-fno-jump-tables', language: 'c')

root = include_directories('.')

subdir('resources')
subdir('core')
subdir('ui')
subdir('app')
subdir('data')
subdir('tests')
