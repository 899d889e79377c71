#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What a guest sees of the host's files, and what it can change.
# shellcheck disable=SC2016 # the guest's shell expands these

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

unset NPURT_DEVICE

# The disk is a small tmpfs, which only this namespace has.
test_a_full_disk_fails_the_command_and_spares_the_old_output() {
	cat >big.yml <<-EOF
		version: 0.1
		buffers: [{id: A, addr: 0x10000000, bytes: 200000}]
		ops: [{id: copy, type: dma_copy, src: A, dst: A, bytes: 8}]
	EOF
	mkdir small
	expect 0 unshare --map-root-user --mount sh -ec '
		mount -t tmpfs -o size=64k none small
		cd small
		echo old >kept
		npu-vm -- sh -c "
			npuctl run ../big.yml --out A=kept >&2; echo npuctl \$?
			head -c 200000 /dev/zero >zeros; echo head \$?" || echo vm $?
		ls -A
		cat kept'
	[[ $(xargs <stdout) == "npuctl 1 head 1 vm 121 kept zeros old" ]] || fail "$(cat stdout stderr)"
	contains stderr "kept: cannot write: No space left on device"
}

test_a_mapping_that_does_not_reach_a_full_disk_is_an_error() {
	mkdir small
	expect 121 unshare --map-root-user --mount sh -ec '
		mount -t tmpfs -o size=64k none small
		cd small
		truncate -s 400000 file
		npu-vm -- /usr/bin/python3 -ISc "$0"' 'if True:
		import mmap
		with open("file", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
			mapping[:] = b"x" * 400000'
	contains stderr "a write in the current folder failed: No space left on device"
}

test_a_launcher_with_no_room_says_so_before_it_boots() {
	mkdir small
	expect 125 unshare --map-root-user --mount sh -c '
		mount -t tmpfs -o size=4k none small
		head -c 4096 /dev/zero >small/filler
		TMPDIR=$PWD/small npu-vm -- true'
	contains stderr "there is no room in $PWD/small"
	expect 125 env TMPDIR=/nowhere npu-vm -- true
}

# The guest looks at each file before the host changes it, and so would have it cached.
test_the_hosts_files_are_current_and_tmp_is_the_guests_own() {
	local folder pid

	in_tmp=$(mktemp -d /tmp/npurt.XXXXXX) elsewhere=$(mktemp -d /var/tmp/npurt.XXXXXX)
	trap 'rm -rf "$in_tmp" "$in_tmp.new" "$elsewhere"' EXIT
	for folder in "$in_tmp" "$elsewhere"; do
		echo old | tee "$folder"/{rewritten,replaced,removed,hosts} >/dev/null
	done
	mkfifo output
	npu-vm --timeout 600 -- sh -ec '
		look() {
			cat "$1/rewritten" "$1/replaced" "$1/removed" "$1/added" 2>/dev/null || true
		}
		look "$1" >/dev/null; look "$2" >/dev/null; test ! -e "$1.new"
		echo looked
		until [ -e "$1.new" ]; do sleep 0.1; done
		look "$1"; look "$2"

		echo guest >>"$1/hosts"; echo own >"$1/own"
		cat "$1/hosts" "$1/own"
		touch "$2/own" 2>/dev/null || true
		TMPDIR=/tmp mktemp >/dev/null && echo temporary' sh "$in_tmp" "$elsewhere" \
		>output 2>errors &
	pid=$!
	exec 3<output
	read -r -u 3
	for folder in "$in_tmp" "$elsewhere"; do
		echo "longer" >"$folder/rewritten"
		echo another >"$folder/next" && mv "$folder/next" "$folder/replaced"
		rm "$folder/removed"
		echo added >"$folder/added"
	done
	touch "$in_tmp.new"
	xargs <&3 >seen
	wait "$pid"

	diff seen <(echo longer another added longer another added old guest own temporary)
	[[ $(<"$in_tmp/hosts") == old && ! -e $in_tmp/own && ! -e $elsewhere/own ]]
	contains errors "$in_tmp/own is discarded"
}

run_tests
