# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Shared by the set-up scripts: messages, the cache, and a private apt.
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

say() {
	printf 'npurt: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# digest FILE...: a short key for the files' contents.
digest() {
	cat -- "$@" | b2sum -l 48 | cut -d ' ' -f 1
}

# qemu_origin: what tells one tree in QEMU_SRC from another, for a key.
qemu_origin() {
	[[ ! ${QEMU_SRC-} ]] || { realpath "$QEMU_SRC" && cat "$QEMU_SRC/VERSION"; }
}

# lock NAME: keep other runs out of a cache entry until this shell exits.
lock() {
	local fd

	mkdir -p "$cache/locks"
	exec {fd}>"$cache/locks/$1"
	if ! flock -n "$fd"; then
		say "waiting for another run to prepare $1"
		flock "$fd"
	fi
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
		tail -n 40 "$log" >&2
		die "failed while $description; the whole log is $log"
	fi
	rm -f "$log"
}

# scratch DIR: make DIR.partial anew and print its name. An entry is renamed
# into place once it is whole, so an interrupted run leaves nothing trusted.
scratch() {
	rm -rf "$1.partial"
	mkdir -p "$1.partial"
	echo "$1.partial"
}

# make_entry NAME FUNCTION...: make a cache entry, unless another run has done so
# meanwhile. Each function is given the folder to fill.
make_entry() {
	local entry=$cache/$1 partial filler

	lock "$1"
	[[ ! -d $entry ]] || return 0
	partial=$(scratch "$entry")
	for filler in "${@:2}"; do
		"$filler" "$partial"
	done
	mv "$partial" "$entry"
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

# apply_fix TREE PATCH: a tree that it does not fit has the fix, or one of its own.
apply_fix() {
	if patch -d "$1" -p1 -sfF0 --dry-run <"$2" >/dev/null; then
		patch -d "$1" -p1 -sF0 --no-backup-if-mismatch <"$2"
	fi
}

# prune DIR: drop what has not been used for a day, beyond the newest four.
prune() {
	find "$1" -mindepth 1 -maxdepth 1 -printf '%T@ %p\0' | sort -zrn |
		tail -zn +5 | cut -zd ' ' -f 2- |
		xargs -0 -I '{}' find '{}' -maxdepth 0 -mtime +0 -delete
}

# mirror PATTERN: the machine's own mirror for the suite matching PATTERN.
mirror() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' \
		'Created-By: Packages' 'Component: main' |
		awk -v suite="^($1)\$" '$1 ~ suite && !seen++ { print $2 }'
}

# apt_open DIR "TYPE SUITE"...: fetch those suites' lists into DIR, for
# private_apt. The machine's own apt state is neither needed nor changed.
# The packages are for $apt_arch, or else for the guest.
apt_open() {
	local entry suite uri keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	command -v apt-get >/dev/null ||
		die "fetching needs Debian 12; elsewhere, set QEMU_SRC and pass --kernel DIR"
	apt_dir=$1/apt
	shift
	mkdir -p "$apt_dir"/{lists/partial,cache/archives/partial,empty}
	: >"$apt_dir/status"
	for entry; do
		suite=${entry#* }
		case $suite in
		*-security) uri=$(mirror "$suite|(old)*stable-security") ;;
		*) uri=$(mirror 'bookworm|trixie|(old)*stable') ;;
		esac
		[[ $uri ]] || die "apt's sources name no Debian mirror that serves $suite"
		echo "${entry% *} [signed-by=$keyring] $uri $suite main"
	done >"$apt_dir/sources.list"
	step "reading Debian's package lists" private_apt apt-get update --error-on=any
}

private_apt() {
	"$1" -o "Dir::Etc::sourcelist=$apt_dir/sources.list" \
		-o "Dir::Etc::sourceparts=$apt_dir/empty" \
		-o "Dir::State::lists=$apt_dir/lists" \
		-o "Dir::State::status=$apt_dir/status" \
		-o "Dir::Cache=$apt_dir/cache" \
		-o "APT::Architecture=${apt_arch:-amd64}" -o "APT::Architectures=${apt_arch:-amd64}" \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 "${@:2}"
}

# unpack DIR PACKAGE...: download packages and unpack them, uninstalled.
unpack() {
	local dir=$1 deb
	shift

	mkdir -p "$dir" "$apt_dir/debs"
	step "downloading $*" in_dir "$apt_dir/debs" private_apt apt-get download "$@"
	for deb in "$apt_dir"/debs/*.deb; do
		dpkg -x "$deb" "$dir"
		rm "$deb"
	done
}

# unpack_source DIR PACKAGE: download a source package, and unpack it as DIR with Debian's patches.
unpack_source() {
	step "downloading the source of $2" in_dir "$apt_dir" \
		private_apt apt-get source --download-only "$2"
	step "unpacking $2" dpkg-source --no-copy -x "$apt_dir/$2"_*.dsc "$1"
}

in_dir() {
	(cd "$1" && "${@:2}")
}
