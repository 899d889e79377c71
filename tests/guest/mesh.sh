#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Spatial tasks through the driver and QEMU's device.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=tests/support/links.sh
. "$top/tests/support/links.sh"

unset NPURT_DEVICE

# The lines of a report that depend only on the work.
results() {
	grep -vE '^(device|time):' "$1"
}

test_the_corpus_link_for_link() {
	need_corpus
	NPURT_DEVICE=sim check_corpus_links >wanted
	expect 0 "$top/tools/npu-vm" -- env NPU_CORPUS="$NPU_CORPUS" \
		bash -c "$(declare -f check_corpus_links); check_corpus_links"
	contains stdout "7 tables match"
	[[ $(grep -c '^device:  /dev/accel/' stdout) == 7 ]]
	diff <(results wanted) <(results stdout)
}

test_the_same_bytes_as_the_sim() {
	local run=(npuctl run "$top/libnpurt/examples/matmul" --seed 5)

	"${run[@]}" --device sim --out 30=sim.out --trace sim.trace >wanted
	expect 0 "$top/tools/npu-vm" -- "${run[@]}" --out 30=out --trace trace
	contains stdout "device:  /dev/accel/"
	cmp sim.out out
	cmp sim.trace trace
	diff <(results wanted) <(results stdout)
}

test_the_size_of_the_mesh() {
	mkdir task
	printf '%s\n' "operators:" "NI.send 0 255" "data:" "0 # # 1" >task/c0.inst
	expect 1 "$top/tools/npu-vm" -- npuctl run task
	contains stderr "task: needs a mesh of 16x16 tiles, and /dev/accel/accel0 has 4x4"
	contains stderr "npu-vm --npu mesh=16"
	expect 0 "$top/tools/npu-vm" --npu mesh=16 -- npuctl run task
	contains stdout "links:   30 used"
}

run_tests
