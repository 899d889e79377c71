#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Whole schedules through npuctl: the driver against the sim, and both against the reference.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# agrees_everywhere SCHEDULE OUTPUT INPUT...: the arguments after the first name buffers.
agrees_everywhere() {
	local schedule=$1 output=$2 name saves=()
	shift 2

	expect 0 npu-vm -- npuctl run "$schedule" --seed 1 --out "$output=driver.bin"
	contains stdout /dev/accel/accel0

	# No op writes the inputs, so they come out as they were seeded.
	for name in "$@"; do
		saves+=(--out "$name=$name")
	done
	expect 0 npuctl run "$schedule" --device sim --seed 1 --out "$output=sim.bin" "${saves[@]}"
	"$top/build/tests/api/ops/run_reference" "$schedule" "$output" "$@" >reference.bin

	cmp driver.bin sim.bin
	cmp driver.bin reference.bin
	(($(od -An -v -tu1 -w1 driver.bin | sort -u | wc -l) > 2)) ||
		fail "the output is all saturated"
}

test_example_on_the_driver_equals_the_sim_and_the_reference() {
	agrees_everywhere "$top/libnpurt/examples/mlp.yml" scores input weights{1,2,3} bias{1,2,3}
}

test_mnist_on_the_driver_equals_the_sim_and_the_reference() {
	need_corpus
	agrees_everywhere "$NPU_CORPUS/schedules/run_mnist_mlp.yml" Y_DRAM X_DRAM {W,b}{1,2,3}_DRAM
}

test_every_schedule_gives_the_same_checksums_on_the_driver_and_the_sim() {
	need_corpus
	local schedules=("$NPU_CORPUS"/schedules/*.yml)

	cat >run-all <<'EOF'
device=$1
shift
for schedule; do
	echo "schedule: $schedule"
	npuctl run "$schedule" --device "$device" --seed 1 || exit
done
EOF
	sh run-all sim "${schedules[@]}" >sim.log
	npu-vm -- sh run-all /dev/accel/accel0 "${schedules[@]}" >driver.log

	(($(grep -c '^device: .*/dev/accel/accel0' driver.log) == ${#schedules[@]})) ||
		fail "not every schedule ran on the driver: $(cat driver.log)"
	(($(grep -c '^written: crc32' driver.log) >= ${#schedules[@]})) ||
		fail "checksums are missing: $(cat driver.log)"
	diff <(grep -E '^(schedule|events|written):' sim.log) \
		<(grep -E '^(schedule|events|written):' driver.log)
}

run_tests
