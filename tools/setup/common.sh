# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Shared by the set-up scripts: paths and messages, the cache, and a private apt.
# Each script prints its result on stdout and talks to the user on stderr.

set -euo pipefail
shopt -s inherit_errexit

# Debian keeps depmod and modprobe off an ordinary user's path.
PATH=$PATH:/usr/sbin:/sbin

setup=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$setup/../..")
# An installed copy has nothing to build, and keeps what was built among its other files.
# shellcheck disable=SC2034 # for the scripts that source this file
if [[ -e $top/meson.build ]]; then
	installed=false build=$top/build
else
	installed=true build=$top
fi
cache=${XDG_CACHE_HOME:-~/.cache}
cache=$(realpath -m "${NPU_CACHE:-$cache/npurt}")

# A key depends on the order of a glob, which must not follow the user's locale. Other scripts
# keep the locale, as they pass it on to the user's commands.
if [[ $(dirname "$(realpath "$0")") == "$setup" ]]; then
	unset LC_ALL
	LC_COLLATE=C
fi

# A message that cannot be written is no reason to stop.
say() {
	printf 'npurt: %s\n' "$*" >&2 || true
}

die() {
	say "$@"
	exit 1
}

# step DESCRIPTION COMMAND...: run quietly, showing signs of life, and the
# end of the output if it fails.
step() {
	local description=$1 log ticker status=0
	shift

	say "$description"
	mkdir -p "$cache/logs"
	log=$(mktemp "$cache/logs/XXXXXX.log")
	(
		# Reading from a pipe that nobody writes is a sleep that a signal ends.
		exec 3<> <(:)
		SECONDS=0
		while ! read -rt 30 -u 3 && kill -0 $$ 2>/dev/null; do
			say "  ${SECONDS}s: $(tail -n 1 "$log" | cut -c 1-64)"
		done
	) >/dev/null &
	ticker=$!
	"$@" </dev/null >"$log" 2>&1 || status=$?
	kill "$ticker" 2>/dev/null || true
	if ((status)); then
		tail -n 40 "$log" >&2 || true
		die "failed while $description; the whole log is $log"
	fi
	rm -f "$log"
}

# copy_changed DIR FILE...: copy into DIR, leaving equal files' times alone.
# The copies can be written, even if the originals are in a read-only prefix.
copy_changed() {
	local dir=$1 file
	shift

	mkdir -p "$dir"
	for file; do
		cmp -s "$file" "$dir/${file##*/}" || cp --no-preserve=mode "$file" "$dir/"
	done
}

# apply_fix TREE PATCH: a newer tree that it does not fit may well have a fix of its own.
apply_fix() {
	if patch -d "$1" -p1 -sfF0 --dry-run <"$2" >/dev/null; then
		patch -d "$1" -p1 -sF0 --no-backup-if-mismatch <"$2"
	elif ! patch -d "$1" -p1 -RsfF0 --dry-run <"$2" >/dev/null; then
		say "going on without ${2##*/}, which does not fit this version"
	fi
}

in_dir() {
	(cd "$1" && "${@:2}")
}

# shellcheck source=tools/setup/cache.sh
. "$setup/cache.sh"
# shellcheck source=tools/setup/apt.sh
. "$setup/apt.sh"
