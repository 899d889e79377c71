#!/bin/bash
# SPDX-License-Identifier: MIT
#
# npuctl on spatial tasks, on the sim.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=tests/support/links.sh
. "$top/tests/support/links.sh"

export NPURT_DEVICE=sim
example=$top/libnpurt/examples/matmul

# core NODE LINE...: task/cNODE.inst
core() {
	mkdir -p task
	printf '%s\n' "operators:" "${@:2}" >"task/c$1.inst"
}

# repeat COUNT BYTES
repeat() {
	local spaces

	printf -v spaces '%*s' "$1" ''
	printf '%b' "${spaces// /$2}"
}

test_the_corpus_link_for_link() {
	need_corpus
	expect 0 check_corpus_links
	contains stdout "7 tables match"
}

test_the_corpus_with_its_trees() {
	need_corpus
	expect 0 npuctl run "$NPU_CORPUS/spatialsim/inception"
	contains stdout "407 sent, 555 delivered, 0 dropped"
	expect 0 npuctl run "$NPU_CORPUS/spatialsim/bert-large_b1w1024_4x4"
	contains stdout "242 sent, 290 delivered, 0 dropped"
}

test_the_incomplete_task_of_the_corpus() {
	need_corpus
	expect 1 npuctl run "$NPU_CORPUS/spatialsim/bert-large_b1w1024_8x8" --links links
	contains stderr "8x8/c1.inst:3: the receive of tensor 16 has no sender"
	[[ ! -e links ]]
}

# B is all ones, and band n of A all 2^n, so band n of C is all 128 * 2^n.
test_the_example() {
	local band inputs=()

	repeat $((128 * 96)) '\x00\x3c' >b
	for band in 0 1 2 3; do
		repeat $((64 * 128)) "\\x00\\x$(printf %x $((0x3c + 4 * band)))" >a$band
		repeat $((64 * 96)) "\\x00\\x$(printf %x $((0x58 + 4 * band)))" >>wanted
		inputs+=(--in "1$band=a$band")
	done
	expect 0 npuctl run "$example" --in 1=b "${inputs[@]}" --out 30=c --out 30=c.npy \
		--out 1@10=b10 --links links --repeat 2
	cmp wanted c
	cmp b b10
	contains c.npy "'shape': (256, 96)"
	contains stdout "packets: 9 sent, 12 delivered, 0 dropped"
	contains stderr "c15.inst:4: warning: "
	[[ $(head -n 3 links) == $'from\tto\tflits\n0\t1\t576\n0\t4\t128' ]]
}

test_an_input_that_is_made_again() {
	core 0 "compute # ijk, ijk -> kji # 0 # 0, 0" "data:" "0 # # 2, 1, 1"
	printf '\x00\x40\x00\x42' >in
	expect 0 npuctl run task --in 0=in --out 0=out.npy --repeat 3
	contains out.npy "'shape': (1, 1, 2)"
	cmp <(tail -c 4 out.npy) <(printf '\x00\x44\x80\x48')
}

test_json() {
	expect 0 npuctl run "$example" --json
	jq -e '.mesh | .side == 4 and .sent == 9 and .lanes[5].name == "core 15" and
		.links[0] == {from: 0, to: 1, packets: 4, bytes: 73728, flits: 576}' stdout
	expect 0 npuctl check "$example" --json
	jq -e '.valid and .mesh_side == 4 and .warnings[0].line == 4' stdout
}

test_the_heat_map() {
	expect 0 npuctl run "$example" --heatmap map.svg --links links
	[[ $(grep -c '<title>' map.svg) == $(($(wc -l <links) - 1)) ]]
	contains map.svg "<title>0 to 1: 576 flits, 4 packets, 73728 bytes</title>"
	contains map.svg "fill='#70103a'/><text x='152' y='185' text-anchor='middle'>576</text>"

	core 0 "CPU.poll"
	expect 0 npuctl run task --heatmap idle.svg
	contains idle.svg "Links used: 0."
}

test_unicast_and_send_order() {
	core 0 "assemble # NI.send 3 1 2" "data:" "2 # # 1" "3 # # 200"
	expect 1 npuctl check task
	contains stderr "task/c0.inst:2: tensor 3 is a multicast"
	expect 0 npuctl check task/ --unicast
	expect 0 npuctl run task --unicast --links links
	[[ $(tail -n +2 links) == $'0\t1\t2\n0\t2\t2' ]]
	expect 0 npuctl run task --unicast --send-order dest-tid --links links
	[[ $(tail -n +2 links) == $'0\t1\t2\n1\t3\t1' ]]
	expect 2 npuctl run task --send-order backwards
}

test_a_deadlock_names_each_core() {
	core 0 "assemble # NI.recv 1" "assemble # NI.send 0 1" "data:" "0 # # 4"
	core 1 "CPU.poll" "compute # # 1 # 0" "data:" "1 # 0 #"
	expect 1 timeout 5 npuctl run task --timeout 60000 --out 1=out --links links --trace trace
	contains stderr "task/c0.inst:2: deadlock: core 0 waits for tensor 1"
	contains stderr "task/c1.inst:3: deadlock: core 1 waits for tensor 0"
	[[ $(echo *) == "stderr stdout task trace" ]]
}

test_a_task_that_never_ends() {
	core 0 "manipulate # 1 # 4000000000 # 0" "data:" "0 # 1 # 8"
	expect 1 timeout 20 npuctl run task --timeout 100
	contains stderr "task/c0.inst:2: "
	contains stderr "timeout: the job ran for more than 100 ms"
}

test_the_wrong_kind_of_input() {
	expect 1 npuctl run "$example/c0.inst"
	contains stderr "give the task's folder"
	expect 1 npuctl run .
	contains stderr "this folder has none"
	expect 2 npuctl run "$top/libnpurt/examples/mlp.yml" --unicast
	expect 1 npuctl run "$top/libnpurt/examples/mlp.yml" --links links
	contains stderr "does not use the mesh"
}

test_a_misnamed_file_is_not_passed_over_in_silence() {
	core 0 "CPU.poll"
	touch task/{C1.inst,core2.inst,task_spec.txt,Routing_Board,._c0.inst,notes.txt}
	expect 0 npuctl check task
	diff stderr - <<'END'
task: warning: task_spec.txt is not read, as it is not named task_spec
task: warning: C1.inst does not run, as it is not named like c0.inst
task: warning: core2.inst does not run, as it is not named like c0.inst
task: warning: Routing_Board is not read, as it is not named routing_board
END
	echo "tasks = {c0.inst,C1.inst};" >task/task_spec
	touch task/routing_board
	expect 0 npuctl check task
	[[ $(cat stderr) == "task/task_spec:1: warning: tasks leaves out core2.inst, so it does not run" ]]
}

test_a_folder_is_a_task_whatever_its_name() {
	cp -r "$example" task.mlir
	expect 0 npuctl check task.mlir --unicast
	contains stdout "it needs a mesh of 4x4 tiles"
	expect 0 npuctl run task.mlir
	contains stdout "9 sent, 12 delivered"
	expect 2 npuctl run task.mlir --lock l=1
}

test_dump_decodes_a_launch() {
	core 0 "manipulate # 5 # 3 # 0" "data:" "0 # 1 # 8"
	core 1 "NI.recv 0"
	expect 0 npuctl compile task -o stream
	expect 0 npuctl dump stream
	contains stdout "launch side=2 body_bytes=288 flit_bytes=256"
	contains stdout "route segments=[{parent=0 tile=1 copies=1 mailbox=0}]"
	contains stdout "capacity=16 quota=16"
	contains stdout "lane tile=0 bytes=128"
	contains stdout "loop count=3"
	contains stdout "send route=0x0 address=0x10000 bytes=16"
	contains stdout "delay cycles=5"
	contains stdout "receive mailbox=0"
}

run_tests
