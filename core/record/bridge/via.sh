# shellcheck shell=sh
# Runs at the far end of --via, with nothing but the shell's own commands. It finds the VMs there, and starts
# the scout and then the bridge with their own ERTS.
# usage: main PID SCOUT BRIDGE [FLAG...], where PID may be empty, and the next two are Erlang expressions.

fail() {
  echo "beamline: $*" >&2
  exit 1
}

# The shell leaves the zero bytes out of the command line.
is_vm() {
  name='' words=''
  { read -r name <"/proc/$1/comm" && read -r words <"/proc/$1/cmdline"; } 2>/dev/null
  case $words in *beamline_bridge*) return 1 ;; esac
  [ "$name" = beam.smp ]
}

# Sets BINDIR.
find_erts() {
  {
    while read -r _ _ _ _ _ path; do
      case $path in */beam.smp | *"/beam.smp (deleted)") BINDIR=${path%/*} && return ;; esac
    done <"/proc/$1/maps"
  } 2>/dev/null
  return 1
}

find_vms() {
  vms='' others=''
  [ -d /proc/self ] || fail "There is no /proc, by which to find the VM."
  for folder in /proc/${1:-[0-9]*}; do
    is_vm "${folder#/proc/}" || continue
    if find_erts "${folder#/proc/}"; then
      vms="$vms ${folder#/proc/}"
    else
      others=${folder#/proc/}
    fi
  done
  [ -z "$vms" ] || return 0
  [ -z "$others" ] || fail "The VM with pid $others is another user's. Become that user, as with sudo -u."
  [ -z "$1" ] || fail "There is no Erlang VM with pid $1."
  fail "No Erlang VM is running there."
}

# A release keeps its boot files with its versions, and they name its folder of libraries in several ways.
find_boot() {
  boot=''
  for file in "$ROOTDIR"/releases/*/start_clean.boot "$ROOTDIR"/releases/*/no_dot_erlang.boot "$ROOTDIR"/bin/no_dot_erlang.boot; do
    [ ! -r "$file" ] || boot=${file%.boot}
  done
  [ -n "$boot" ] || fail "$ROOTDIR has no boot file with which to start a helper VM."
}

helper() {
  expression=$1
  shift
  exec "$BINDIR/erlexec" -boot "$boot" -boot_var RELEASE_LIB "$ROOTDIR/lib" -boot_var SYSTEM_LIB_DIR "$ROOTDIR/lib" \
    -boot_var ERTS_LIB_DIR "$ROOTDIR/lib" -eval "$expression" "$@"
}

main() {
  find_vms "$1"
  scout=$2 bridge=$3
  shift 3
  [ -x "$BINDIR/erlexec" ] || fail "The VM's programs are not in $BINDIR. If it is in a container, go there with --via."
  ROOTDIR=${BINDIR%/*/*}
  find_boot
  # The container's own settings would give the helper the node's name, and a crash dump would hold the cookie.
  unset ERL_AFLAGS ERL_FLAGS ERL_ZFLAGS ERL_LIBS
  export BINDIR ROOTDIR EMU=beam PROGNAME=erl HOME=/nonexistent ERL_CRASH_DUMP_SECONDS=0
  exec 3>&1 1>&2
  # shellcheck disable=SC2086 # Each pid is a word.
  connection=$(helper "$scout" "$@" -extra $vms) || exit
  eval "$connection"
  helper "$bridge" "$@"
}
