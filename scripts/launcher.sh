#!/bin/sh
# fluid. The first run unpacks the archive that follows this script; later runs go straight to the program.
id=@ID@
files="@FILES@"

# Runs the unpacked program, if this folder is the user's own and still holds it whole.
launch() {
  home=$1
  shift
  [ -O "$home" ] && [ ! -L "$home" ] && [ -x "$home/deno" ] || return
  for file in $files; do [ -s "$home/$file" ] || return; done
  DENO_DIR=$home/cache DENO_NO_UPDATE_CHECK=1 DENO_NO_PACKAGE_JSON=1 \
    exec "$home/deno" run --no-config --no-lock --no-remote --no-npm @PERMISSIONS@ "$home/main.js" "$@"
}

# Unpacks beside the folder and renames, so that launches at the same moment never see half of it.
unpack() (
  PATH=${PATH:+$PATH:}/usr/bin:/bin
  umask 077
  mkdir -p "${1%/*}" && work=$(mktemp -d "$1.XXXXXX") || exit
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM
  mkdir "$work/${1##*/}" && cd "$work/${1##*/}" || exit
  # A folder mounted noexec is of no use.
  : >probe && chmod +x probe && [ -x probe ] && rm probe || exit
  tail -c +@OFFSET@ "$self" | tar -xzof - || exit
  if [ -O "$1" ]; then
    for file in deno $files; do [ -s "$1/$file" ] && [ -x "$1/deno" ] || { mv "$1" "$work/damaged"; break; }; done
  fi
  mv "$work/${1##*/}" "${1%/*}/"
)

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
echo "fluid: cannot unpack itself. Set FLUID_CACHE_DIR to a folder that you can write to and run programs from (250 MB)." >&2
exit 1
