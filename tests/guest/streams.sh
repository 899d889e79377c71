#!/bin/bash
# SPDX-License-Identifier: MIT
#
# npu-vm with standard streams that are closed, full or not its own, and a command that is stopped.
# shellcheck disable=SC2016 # the guest's shell expands these

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# redirected REDIRECTIONS ARGUMENT...
redirected() {
	sh -c "exec npu-vm --timeout 600 \"\$@\" $1" sh "${@:2}"
}

test_closed_streams_do_not_disturb_the_command() {
	expect 7 redirected '<&- >&- 2>&-' -- sh -c 'cat >input; echo warning >&2; exit 7'
	[[ -e input && ! -s input ]]
	expect 2 redirected '2>&-' --fast
	expect 2 redirected '2>/dev/full' --fast
	expect 125 redirected '2>/dev/full' --kernel /nowhere -- true
}

test_output_that_is_lost_is_an_error() {
	expect 121 redirected '>/dev/full' -- yes
	contains stderr "npu-vm: cannot write the standard output: No space left on device"
	expect 121 redirected '>&-' -- echo lost
	contains stderr "npu-vm: cannot write the standard output: Bad file descriptor"
}

test_errors_that_are_lost_do_not_end_the_command_or_hide_its_status() {
	expect 9 redirected '2>/dev/full' -- sh -c 'echo a >&2; sleep 1; echo b >&2; echo c; exit 9'
	contains stdout c
}

test_the_console_may_be_a_stream_and_is_judged_even_if_that_is_lost() {
	local warn=(-- sh -c 'echo "<3>BUG: planted" >/dev/kmsg')

	echo before >log
	expect 122 redirected '2>>log' --console /dev/stderr "${warn[@]}"
	[[ $(head -n 1 log) == before && $(grep -c 'BUG: planted' log) == 2 ]]
	redirected '' --console - -- sh -c 'echo "<3>a remark" >/dev/kmsg' | cat >piped
	contains piped "a remark"
	[[ ! -e - ]]
	expect 122 redirected '' --console /dev/full "${warn[@]}"
	contains stderr "No space left on device"
	expect 125 redirected '' --console /nowhere/console -- true
}

test_n_leaves_the_input_to_the_shell() {
	printf '%s\n' one two | { npu-vm -n -- sh -c 'cat; sleep 1' >guest && cat >host; }
	[[ ! -s guest && $(xargs <host) == "one two" ]]
}

test_a_command_that_is_stopped_can_clean_up() {
	local pid

	mkfifo output
	npu-vm -- sh -c 'trap "rm temporary" TERM; : >temporary; echo started; sleep 1000 & wait' \
		>output &
	pid=$!
	exec 3<output
	read -r -u 3
	kill "$pid"
	timeout 30 cat <&3
	[[ ! -e temporary ]]
}

test_under_nohup_a_hangup_does_not_stop_the_command() {
	local pid

	mkfifo output
	setsid nohup npu-vm -- sh -c 'echo started; until [ -e go ]; do sleep 0.1; done' >output &
	pid=$!
	exec 3<output
	read -r -u 3
	kill -HUP -- "-$pid"
	touch go
	wait "$pid"
}

test_a_qemu_that_is_killed_is_named() {
	local pid status=0

	mkfifo output
	npu-vm --qemu -pidfile --qemu qemu.pid -- sh -c 'echo started; sleep 1000' >output 2>errors &
	pid=$!
	exec 3<output
	read -r -u 3
	kill -KILL "$(<qemu.pid)"
	wait "$pid" || status=$?
	((status == 125))
	contains errors "QEMU was ended by a signal: Killed"
}

test_a_shared_mapping_reaches_the_hosts_file() {
	printf 'old text' >file
	expect 0 npu-vm -- /usr/bin/python3 -ISc 'if True:
		import mmap
		with open("file", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
			mapping[:3] = b"new"'
	[[ $(<file) == "new text" ]]
}

run_tests
