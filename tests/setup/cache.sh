#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The cache's keys, and damage to it. The trees of QEMU and Linux are toys, which build at once.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

setup=$top/tools/setup
export NPU_CACHE=cache

toy_qemu() {
	mkdir -p qemu/{hw,pc-bios,configs/devices/x86_64-softmmu}
	echo 10.0.0 | tee qemu/{VERSION,meson.build,main.c} \
		qemu/pc-bios/{bios-256k,kvmvapic,linuxboot_dma,pvh}.bin >/dev/null
	cat >qemu/build.ninja <<-'EOF'
		rule compile
		  command = cp $in $out
		rule link
		  command = grep -x 10.0.0 main.o >$out && chmod +x $out
		build main.o: compile ../src/main.c
		build qemu-system-x86_64: link main.o
	EOF
	printf '#!/bin/sh\ncp ../src/build.ninja .\n' >qemu/configure
	chmod +x qemu/configure
	export QEMU_SRC=$PWD/qemu
}

toy_kernel() {
	mkdir -p linux/arch/x86/boot
	echo image | tee linux/Module.symvers >linux/arch/x86/boot/bzImage
	# shellcheck disable=SC2016 # make expands this
	printf 'modules_install:\n\tinstall -D Makefile $(INSTALL_MOD_PATH)/lib/modules/a.ko\n' \
		>linux/Makefile
}

# repairs FILE DAMAGE COMMAND...: the damage is a command, which is given the file.
repairs() {
	cp -p "$1" good
	$2 "$1"
	expect 0 "${@:3}"
	contains stderr damaged
	cmp good "$1"
	[[ $(stat -c %a good) == $(stat -c %a "$1") ]]
	expect 0 "${@:3}"
	diff /dev/null stderr
}

overwrite() {
	printf X | dd of="$1" conv=notrunc status=none
}

test_keys_do_not_depend_on_the_locale() {
	toy_qemu
	localedef -i en_US -f ISO-8859-1 "$PWD/en_US"
	export LOCPATH=$PWD
	[[ $(LC_ALL=en_US bash -c 'cd "$0" && echo *' "$top") != $(cd "$top" && LC_ALL=C && echo *) ]]
	LC_ALL=C "$setup/qemu" >plain
	LC_ALL=en_US "$setup/qemu" | diff plain -
	LC_ALL='' LANG=en_US "$setup/qemu" | diff plain -
}

test_a_damaged_kernel_is_made_again() {
	local entry

	toy_kernel
	entry=$("$setup/kernel" linux)
	repairs "$entry/vmlinuz" overwrite "$setup/kernel" linux
	repairs "$entry/lib/modules/a.ko" "truncate -s 5" "$setup/kernel" linux
	repairs "$entry/lib/modules/a.ko" "chmod -x" "$setup/kernel" linux
	repairs "$entry/lib/modules/a.ko" rm "$setup/kernel" linux
	find "$entry" -mindepth 1 -delete
	expect 0 "$setup/kernel" linux
	cmp "$entry/vmlinuz" linux/arch/x86/boot/bzImage
}

test_a_damaged_qemu_is_made_again() {
	local emulator entry

	toy_qemu
	emulator=$("$setup/qemu")
	entry=${emulator%/bin/*}
	repairs "$emulator" overwrite "$setup/qemu"
	repairs "$emulator" "chmod -x" "$setup/qemu"
	repairs "$entry/firmware/pvh.bin" overwrite "$setup/qemu"
	repairs "$entry/src/main.c" rm "$setup/qemu"
	rm "$emulator"
	repairs "$entry/build/main.o" "truncate -s 2" "$setup/qemu"

	rm -r "${entry:?}/bin"
	truncate -s 2 "$entry/build/qemu-system-x86_64"
	"$setup/qemu"
	[[ $(<"$emulator") == 10.0.0 ]]
}

test_a_cache_can_be_moved_but_not_to_where_linux_cannot_be_built() {
	local emulator

	toy_qemu
	# As Meson does, this writes the build's own path into it.
	# shellcheck disable=SC2016 # configure expands this
	echo 'sed -i "s|\.\./src|$PWD/&|" build.ninja' >>qemu/configure
	emulator=$("$setup/qemu")
	rm "$emulator"
	mv cache moved
	emulator=$(NPU_CACHE=moved "$setup/qemu")
	[[ $emulator == */moved/* && $(<"$emulator") == 10.0.0 ]]

	NPU_CACHE="my cache" expect 1 "$setup/kernel" stock
	contains stderr "my cache', which has a space or a colon; set NPU_CACHE"
}

test_an_entry_from_before_there_were_records_is_kept_and_then_watched() {
	local entry

	toy_kernel
	entry=$("$setup/kernel" linux)
	rm "$entry/.record"
	mkdir "$entry/npu"
	echo built >"$entry/npu/npu.ko"
	expect 0 "$setup/kernel" linux
	echo "built again" >"$entry/npu/npu.ko"
	expect 0 "$setup/kernel" linux
	contains "$entry/npu/npu.ko" again
	repairs "$entry/vmlinuz" overwrite "$setup/kernel" linux
}

run_tests
