# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
#
# The cache. An entry is a folder that is made once. A product is a file that is built inside one,
# for each state of the checkout. Each has a record of what it held, by which damage is noticed.

# A script sets these for its entry. The vital files are read whole at each use. The others are known
# by their size, and by whether they can be run. The changing paths are not judged at all.
vital=() changing=()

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

# record RECORD COMMAND...: keep the lines with which the command describes some files.
record() {
	"${@:2}" | LC_ALL=C sort >"$1.$$.partial" && mv "$1.$$.partial" "$1"
}

# is_unchanged RECORD COMMAND...: whether it still prints every line of the record, if there is one.
is_unchanged() {
	[[ ! -e $1 || ! $("${@:2}" | LC_ALL=C sort | LC_ALL=C comm -23 "$1" - 2>&1) ]]
}

# is_whole RECORD COMMAND...: as that, but records what an older npurt made without a record.
is_whole() {
	if [[ -e $1 ]]; then
		is_unchanged "$@"
	else
		record "$@" 2>/dev/null || true
	fi
}

describe_entry() (
	local path skipped=(-name __pycache__ -o -path './.record*')

	for path in "${changing[@]}"; do
		skipped+=(-o -path "./$path")
	done
	cd "$1" || exit
	find . '(' "${skipped[@]}" ')' -prune -o ! -type d -printf '%s %P\n' \
		-type f -perm -u+x -printf 'executable %P\n'
	((!${#vital[@]})) || cksum "${vital[@]}"
)

# has_entry NAME: whether it is there, and undamaged.
has_entry() {
	local entry=$cache/$1 file

	[[ -d $entry ]] || return
	for file in "${vital[@]}"; do
		[[ -s $entry/$file ]] || return
	done
	is_whole "$entry/.record" describe_entry "$entry"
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
	! has_entry "$1" || return 0
	[[ ! -e $entry ]] || say "$entry is damaged, and will be made again"
	partial=$(scratch "$entry")
	for filler in "${@:2}"; do
		"$filler" "$partial"
	done
	record "$partial/.record" describe_entry "$partial"
	rm -rf "$entry"
	mv "$partial" "$entry"
}

describe_product() {
	stat -c %A "$1" | cut -c 4
	cksum <"$1"
}

# has_product FILE: whether it is there, and undamaged. If so, it counts as used today.
has_product() {
	[[ -s $1 ]] && is_whole "$1.record" describe_product "$1" || return
	touch -c "$1" "$1.record" 2>/dev/null || true
}

# publish FILE: make a product of FILE.partial. Those beside it are dropped if they have not been
# used for a day, beyond the newest four.
publish() {
	[[ ! -e $1 ]] || say "$1 was damaged, and has been made again"
	record "$1.record" describe_product "$1.partial"
	mv "$1.partial" "$1"
	find "${1%/*}" -mindepth 1 -maxdepth 1 -printf '%T@ %p\0' | sort -zrn |
		tail -zn +9 | cut -zd ' ' -f 2- |
		xargs -0 -I '{}' find '{}' -maxdepth 0 -mtime +0 -delete
}
