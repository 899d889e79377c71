#!/bin/bash
# SPDX-License-Identifier: MIT
#
# npu-vfio-user: networks, clients that come and go, and a server that dies.
# shellcheck disable=SC2016 # the guest's shell expands these

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

unset NPURT_DEVICE
examples=$top/libnpurt/examples

start_server() {
	npu-vfio-user "$@" npu.sock &
	server=$!
	trap 'kill "$server" 2>/dev/null || true' EXIT
	until [[ -S npu.sock ]]; do kill -0 "$server" && sleep 0.1 || return; done
}

# As the manual adds it to a QEMU of one's own. The driver refuses npu-vm's own NPU.
client=(npu-vm --attach vfio-user --timeout 600 --npu mmu=off
	--qemu -device --qemu "pcie-root-port,id=npu-port,chassis=9"
	--qemu -device --qemu '{"driver": "vfio-user-pci", "bus": "npu-port",
		"socket": {"type": "unix", "path": "npu.sock"}}')

# Returns once the device is at work on it. The guest prints the job's status.
start_endless_job() {
	printf '.loop 1048576\n.loop 1048576\nadd a0, a0, a0\n.end\n.end\n' >endless.s
	mkfifo output
	"${client[@]}" --append npu.max_budget_ms=3000000 "$@" -- bash -c '
		npuctl dpu endless.s -o /dev/null --timeout 3000000 2>error &
		until npuctl top --interval 1 --json | grep -q "busy_ns\": [1-9]"; do
			kill -0 $! || { cat error >&2; exit; }
		done
		echo busy
		wait $!
		echo $?' >output 2>log &
	guest=$!
	exec 3<output
	read -r -u 3 || fail "the job did not start: $(<log)"
}

test_networks_give_the_sims_scores() {
	local classify='for model in "$1"/*.onnx; do "$0" "$model" "$2" 200; done'
	local words=("$top/build/libnpurt/examples/example-classify" "$examples/fashion"
		"${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}")

	NPURT_DEVICE=sim sh -ec "$classify" "${words[@]}" >wanted
	expect 0 npu-vm --attach vfio-user --cpus 2 -- sh -ec "$classify" "${words[@]}"
	contains stdout /dev/accel/accel0
	(($(grep -c ^Scores: stdout) == 2))
	diff <(grep ^Scores: wanted) <(grep ^Scores: stdout)
}

# Nothing else would end the job before npu-vm's timeout.
test_a_job_fails_when_its_server_is_killed() {
	start_server
	start_endless_job
	kill -KILL "$server"
	[[ $(cat <&3) == 1 ]] || fail "$(cat error log)"
	wait "$guest"
	contains error "the device was reset, suspended or removed"
}

test_the_next_client_gets_a_fresh_device_when_one_dies_in_a_job() {
	start_server --npu queues=3
	start_endless_job --qemu -pidfile --qemu qemu.pid
	kill -KILL "$(<qemu.pid)"
	wait "$guest" || (($? == 125))

	npuctl run "$examples/mlp.yml" --device sim --seed 1 --out scores=sim
	expect 0 "${client[@]}" -- sh -ec '
		npuctl info --device /dev/accel/accel0
		npuctl run "$1" --seed 1 --out scores=driver' sh "$examples/mlp.yml"
	grep -qE '^hw_queues: +3$' stdout
	cmp sim driver

	kill "$server"
	wait "$server"
	[[ ! -e npu.sock ]]
}

# The rings were mapped before the suspend, so QEMU must announce them to the server again.
test_dma_works_after_a_suspend_behind_an_iommu() {
	npuctl run "$examples/mlp.yml" --device sim --seed 1 --out scores=sim
	expect 0 npu-vm --attach vfio-user --timeout 600 --s3 --iommu -- sh -ec '
		echo +20 >/sys/class/rtc/rtc0/wakealarm
		echo deep >/sys/power/mem_sleep
		echo mem >/sys/power/state
		npuctl run "$1" --device /dev/accel/accel0 --seed 1 --out scores=driver' \
		sh "$examples/mlp.yml"
	cmp sim driver
}

test_a_fault_can_be_armed_from_the_start() {
	expect 1 npu-vm --attach vfio-user --npu inject-abort-dma=1 -- npuctl run "$examples/mlp.yml"
	contains stderr "DMA fault"
}

test_the_server_has_its_commands_status_and_ends_with_it() {
	# The server holds the pipe too, so that ends only when it has gone.
	{ npu-vfio-user npu.sock -- sh -c 'test -S npu.sock && exit 42' || echo $?; } | cat >status
	[[ $(<status) == 42 && ! -e npu.sock ]]
	expect 127 npu-vfio-user other.sock -- /nowhere
}

test_a_qemu_that_goes_into_the_background_keeps_its_server() {
	local qemu

	qemu=$("$top/tools/setup/stock-qemu")
	npu-vfio-user npu.sock -- "$qemu" -daemonize -pidfile qemu.pid -S -nodefaults -display none \
		-L "${qemu%/*}/../firmware" -qmp unix:monitor,server=on,wait=off \
		-machine q35,memory-backend=ram -object memory-backend-memfd,id=ram,size=128M,share=on \
		-device '{"driver": "vfio-user-pci", "socket": {"type": "unix", "path": "npu.sock"}}'
	trap 'kill "$(<qemu.pid)"' EXIT
	sleep 1
	qmp monitor query-pci | grep -q '"class": 4608'
	[[ -S npu.sock ]]

	trap - EXIT
	kill "$(<qemu.pid)"
	timeout 30 sh -c 'while [ -e npu.sock ]; do sleep 0.1; done'
}

test_mistakes_are_named() {
	expect 2 npu-vfio-user
	expect 2 npu-vfio-user a b
	expect 2 npu-vfio-user --npu queues=65 a
	contains stderr "queues must be from 1 to 64, not '65'"
	expect 2 npu-vfio-user --npu simd=maybe a
	expect 2 npu-vfio-user --npu colour=red a
	contains stderr "there is no property 'colour'"
	expect 125 env NPURT_DPU_PLUGIN=/no,where.so npu-vm --attach vfio-user -- true
	contains stderr "cannot load the DPU plug-in /no,where.so"
	echo precious >file
	expect 1 npu-vfio-user file
	contains stderr "file: already exists"
	contains file precious
	expect 2 npu-vm --attach glue
	expect 125 npu-vm --attach vfio-user --npu msix=off,msi=off -- true
	contains stderr "there is no INTx over vfio-user"
}

run_tests
