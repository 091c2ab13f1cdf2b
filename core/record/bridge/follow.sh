# shellcheck shell=sh
# Reads a recording that is under way, here or at the far end of --via.
# usage: list WORKSPACE, or follow SPOOL

list() {
  for spool in "$1".*.spool; do
    read -r signature <"$spool" && [ "$signature" = "BEAMLINE SPOOL 2" ] && echo "spool: $spool"
  done 2>/dev/null
  echo "listed"
}

# It ends when the recorder has saved the workspace and removed the spool, or when Beamline has closed standard
# input. This shell may have been killed by then.
follow() {
  exec 3<&0
  tail -c +1 -f -- "$1" &
  reader=$!
  { read -r _ <&3; kill $reader; } >/dev/null 2>&1 &
  while [ -e "$1" ] && kill -0 $reader 2>/dev/null; do
    sleep 1
  done
  kill $! $reader 2>/dev/null
}
