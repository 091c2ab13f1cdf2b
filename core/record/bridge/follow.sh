# shellcheck shell=sh
# Reads a recording that is under way, here or at the far end of --via.
# usage: list WORKSPACE, or follow SPOOL

list() {
  for spool in "$1".*.spool; do
    read -r signature <"$spool" && [ "$signature" = "BEAMLINE SPOOL 2" ] && echo "spool: $spool"
  done 2>/dev/null
  echo "listed"
}

# The recorder removes a spool once it has saved the workspace.
follow() {
  tail -c +1 -f -- "$1" &
  while [ -e "$1" ] && kill -0 $! 2>/dev/null; do
    sleep 1
  done
  kill $! 2>/dev/null
}
