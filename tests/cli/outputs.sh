#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Where npuctl's outputs go, and what it leaves when it cannot finish.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

export NPURT_DEVICE=sim
examples=$top/libnpurt/examples
run=(npuctl run "$examples/mlp.yml" --seed 1)

names() {
	find "$1" -mindepth 1 -printf '%P\n' | sort | xargs
}

test_a_dash_is_the_standard_output() {
	expect 0 "${run[@]}" --out scores=file
	expect 0 "${run[@]}" --out scores=-
	cmp file stdout
	contains stderr "device:  sim"
	npuctl as "$examples/relu.s" -o program
	npuctl as "$examples/relu.s" -o - | cmp - program
	expect 1 npuctl map "$examples/fashion/fashion.onnx" -o -
	contains stderr "map writes a folder"
	expect 1 npuctl vectors -o -
	contains stderr "vectors writes a folder"
	[[ ! -e - ]]
	"${run[@]}" --out scores=./-
	cmp file ./-
}

test_a_descriptor_is_shared_and_not_opened_again() {
	local name

	ln -s /dev/stderr link
	for name in /dev/stderr /dev/fd/2 /proc/{,thread-}self/fd/2 link /dev/fd/7; do
		echo before >log
		{ "${run[@]}" --trace "$name" && echo after >&2; } 2>>log 7>&2
		[[ $(head -n 1 log) == before && $(tail -n 1 log) == after ]] || fail "$name: $(<log)"
		sed '1d; $d' log | jq -e .traceEvents >/dev/null
	done
	{ echo before && npuctl as "$examples/relu.s" -o /dev/fd/1; } >log
	cmp log <(echo before && npuctl as "$examples/relu.s" -o /dev/stdout)
}

test_an_output_to_a_closed_descriptor_fails() {
	expect 1 sh -c '"$@" >&-' sh "${run[@]}" --out scores=-
	contains stderr "-: cannot write: Bad file descriptor"
	expect 1 "${run[@]}" --out scores=/dev/fd/9 9>&-
	contains stderr "/dev/fd/9: cannot write: Bad file descriptor"
}

test_a_link_is_followed_and_a_long_name_is_taken() {
	local long

	mkdir folder
	ln -s target folder/link
	"${run[@]}" --out scores=folder/link
	[[ -L folder/link && -s folder/target ]]
	expect 1 "${run[@]}" --out scores=folder/link --trace folder/../folder/target
	contains stderr "is named for two outputs"
	ln -s loop loop
	expect 1 "${run[@]}" --out scores=loop
	printf -v long %0255d 0
	"${run[@]}" --out "scores=$long"
	cmp "$long" folder/target
}

# Only root can give a file to another user, but anyone can to another of their groups.
test_a_replaced_file_keeps_its_mode_and_its_owner() {
	local before

	echo old >file
	chmod 640 file
	if ((EUID)); then chgrp "$(id -G | awk '{ print $NF }')" file; else chown 65534:65534 file; fi
	before=$(stat -c '%a %u %g' file)
	"${run[@]}" --out scores=file
	[[ $(stat -c '%a %u %g' file) == "$before" ]]
}

# Opening a pipe waits for its reader, so npuctl has got that far with its outputs, and is running.
test_no_signal_leaves_a_file() {
	local signal pid

	ulimit -c 0
	mkdir out
	echo old >out/kept
	mkfifo pipe
	for signal in TERM QUIT USR1 KILL; do
		env --default-signal "${run[@]}" --repeat 100000000 --out scores=out/kept \
			--out ping=out/new --out input=pipe &
		pid=$!
		exec 3<pipe
		kill "-$signal" "$pid"
		wait "$pid" && fail "npuctl outlived SIG$signal"
		exec 3<&-
		[[ $(names out) == kept && $(<out/kept) == old ]] || fail "SIG$signal left $(names out)"
	done
}

# The limit on a file's size sends a signal in the middle of a write.
test_a_signal_while_writing_leaves_nothing() {
	local model=$examples/fashion/fashion.onnx

	mkdir out
	expect 153 prlimit --core=0 --fsize=4096 npuctl build "$model" --dim batch=1 -o out/a.npu
	expect 153 prlimit --core=0 --fsize=4096 npuctl map "$model" --dim batch=1 -o out/mapped
	[[ ! $(names out) ]] || fail "it left $(names out)"
}

run_tests
