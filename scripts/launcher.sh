#!/bin/sh
# fluid. The first run unpacks the archive that follows this script; later runs go straight to the program.
id=@ID@
files="@FILES@"

# Whether this folder is the user's own and holds the program as it was unpacked. All files get one old date, so a
# later write shows without reading them.
intact() {
  [ -O "$1" ] && [ ! -L "$1" ] && [ -x "$1/deno" ] && [ -f "$1/unpacked" ] || return
  for file in deno $files; do [ -s "$1/$file" ] && [ ! "$1/$file" -nt "$1/unpacked" ] || return; done
}

launch() {
  home=$1
  shift
  intact "$home" || return
  true 2>/dev/null >"$home/fluid-last-used"
  # Compiled eagerly, all functions get into the code cache, and later runs compile nothing.
  DENO_DIR=$home/cache DENO_NO_UPDATE_CHECK=1 DENO_NO_PACKAGE_JSON=1 \
    exec "$home/deno" run --no-config --no-lock --no-remote --no-npm --v8-flags=--no-lazy @PERMISSIONS@ "$home/main.js" "$@"
}

# Removes the folders with this prefix that nothing has started from for a day, unless their program still runs.
# Linux refuses to open a running program for writing, even one in another container; elsewhere ps tells.
prune() {
  running=$(ps -A -ww -o args=) || [ "$(uname)" = Linux ] || return
  for old in "$1"*; do
    [ -O "$old" ] && [ ! -L "$old" ] && [ -n "$(find "$old/fluid-last-used" -mtime +0)" ] || continue
    case $running in *"/${old##*/}/main.js"*) continue ;; esac
    [ ! -e "$old/deno" ] || true >>"$old/deno" && rm -rf "$old"
  done
}

# Launches at the same moment wait for the first, to spare the disk. Nothing breaks if they give up waiting.
take_turn() {
  waited=0
  until ln -s $$ "$1"; do
    kill -0 "$(readlink "$1")" && [ $((waited += 1)) -lt 300 ] && sleep 0.2 || return
  done
}

# Unpacks beside the folder and renames, so that no launch ever sees half of it.
unpack() (
  PATH=${PATH:+$PATH:}/usr/bin:/bin
  umask 077
  mkdir -p "${1%/*}" && work=$(mktemp -d "$1.XXXXXX") || exit
  lock=$1.lock
  trap 'rm -rf "$work" "$lock"' EXIT
  trap 'exit 130' HUP INT TERM
  # With this mark, what a killed launch leaves is pruned too. A folder mounted noexec is of no use.
  mark=$work/fluid-last-used
  : >"$mark" && chmod +x "$mark" && [ -x "$mark" ] || exit
  take_turn "$lock"
  intact "$1" && exit
  prune "${1%"$id"}"
  mkdir "$work/${1##*/}" && cd "$work/${1##*/}" || exit
  archive | tar -xzof - && touch -t 200001010000 unpacked deno $files || exit
  intact "$1" && exit
  [ ! -O "$1" ] || mv "$1" "$work/damaged"
  mv "$work/${1##*/}" "${1%/*}/"
)

archive() { tail -c +@OFFSET@ "$self"; }

case $0 in /*) self=$0 ;; *) self=$PWD/$0 ;; esac
for attempt in launch unpack; do
  for place in "$FLUID_CACHE_DIR" "${XDG_CACHE_HOME:+$XDG_CACHE_HOME/fluid}" "${HOME:+$HOME/.cache/fluid}" tmp:; do
    case $place in
      "") continue ;;
      tmp:) folder=${TMPDIR:-/tmp}/fluid-$(PATH=${PATH:+$PATH:}/usr/bin:/bin; id -u)-$id ;;
      /*) folder=$place/$id ;;
      *) folder=$PWD/$place/$id ;;
    esac
    [ $attempt = launch ] || unpack "$folder" 2>/dev/null
    launch "$folder" "$@"
    # The user's own choice is unpacked to even if another place already has the program.
    [ $attempt = launch ] && [ "$place" = "$FLUID_CACHE_DIR" ] && break
  done
done
PATH=${PATH:+$PATH:}/usr/bin:/bin
if ! command -v tar >/dev/null || ! command -v gzip >/dev/null; then
  echo "fluid: cannot unpack itself without tar and gzip. Install them." >&2
elif archive | gzip -t 2>/dev/null; then
  echo "fluid: cannot unpack itself. Set FLUID_CACHE_DIR to a folder that you can write to and run programs from (250 MB)." >&2
else
  echo "fluid: $self is damaged or cut short. Install it again." >&2
fi
exit 1
