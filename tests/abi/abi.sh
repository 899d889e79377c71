#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What has been published stays as it is: symbols, prototypes, layouts, ioctls and constants.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

export LC_ALL=C
abi=$top/tests/abi
library=$top/build/libnpurt/libnpurt.so
map=libnpurt/libnpurt.map

# check_promises TREE [RECORD]
check_promises() {
	"$abi/describe" "$1" now || return
	"$abi/compare" "${2:-$abi/promised}" now
}

# declared_calls TREE
declared_calls() {
	local libdrm

	read -ra libdrm < <(pkg-config --cflags libdrm)
	printf '#include "%s"\n' "$1"/libnpurt/include/*.h >headers.c
	gcc -I "$1/uapi" -I "$1/libnpurt/include" "${libdrm[@]}" -aux-info calls -fsyntax-only headers.c
	sed -nE 's/.*\*\/ extern .*[ *](npurt_\w+) \(.*\);$/\1/p' calls
}

# check_symbols TREE LIBRARY: the headers, the list and the library name the same calls.
check_symbols() {
	local block

	declared_calls "$1" | sort -u >declared
	awk '/^NPURT_/ { block = $1 } sub(/;$/, "", $1) && $1 ~ /^npurt_/ { print $1 "@@" block }' \
		"$1/$map" | sort >versioned
	sed 's/@.*//' versioned | sort >listed
	nm -D --defined-only "$2" | awk '$2 != "A" { print $3 }' | sort >symbols
	sed 's/@.*//' symbols | sort >exported
	block=$(grep -o '^NPURT_[0-9.]*' "$1/$map" | tail -n 1)

	{
		comm -23 listed exported | sed "s|.*|& is in $map, but is not exported. Put it back.|"
		comm -13 listed exported | comm -12 - declared | sed "s|.*|& is exported, but not listed. \
Add the line '&;' to the $block block of $map, then run 'make'.|"
		comm -13 declared exported |
			sed "s|.*|& is exported, but no public header declares it. Declare it or hide it.|"
		comm -23 declared exported | comm -23 - listed |
			sed "s|.*|& is in a public header, but the library does not define it.|"
	} >faults
	[[ -s faults ]] || comm -23 versioned symbols | sed "s|.*|The library lacks &. Run 'make'.|" >faults
	! grep . faults
}

# edited FILE SED-SCRIPT: ./tree becomes the public files, with that one change.
edited() {
	rm -rf tree && mkdir -p tree/libnpurt
	ln -s "$top/build" tree/
	cp -r "$top/uapi" tree/
	cp -r "$top/libnpurt/include" "$top/$map" tree/libnpurt/
	sed -i -E "$2" "tree/$1"
	! cmp -s "$top/$1" "tree/$1" || fail "'$2' no longer changes $1"
}

# breaks FILE SED-SCRIPT MESSAGE
breaks() {
	edited "$1" "$2"
	expect 1 check_promises tree
	contains stdout "$3"
}

# allows FILE SED-SCRIPT
allows() {
	edited "$1" "$2"
	check_promises tree
}

# had_promised SED-SCRIPT MESSAGE: the library would fail if its record were changed in that way.
had_promised() {
	cp -rT "$abi/promised" record
	sed -i -E "$1" record/library.abi
	expect 1 check_promises "$top" record
	contains stdout "$2"
}

# append_to STRUCT MEMBER: a sed script.
append_to() {
	echo "/^struct $1 \{/,/^\};/s/^\};/$2; };/"
}

test_every_promise_is_kept() {
	check_promises "$top"
}

test_the_library_exports_exactly_the_listed_calls() {
	check_symbols "$top" "$library"
	readelf -d "$library" | grep -F 'soname: [libnpurt.so.0]'
}

test_a_symbol_that_goes_or_is_not_listed_is_noticed() {
	edited $map 's/npurt_version;/&\n\tnpurt_vanished;/'
	expect 1 check_symbols tree "$library"
	contains stdout "npurt_vanished is in $map, but is not exported"

	edited $map '/npurt_version;/d'
	expect 1 check_symbols tree "$library"
	contains stdout "Add the line 'npurt_version;' to the NPURT_"
}

test_a_call_that_goes_moves_or_changes_is_noticed() {
	local void

	void=$(sed -nE "/<type-decl name='void'/{ s/.* id='(\w+)'.*/\1/p; q }" "$abi/promised/library.abi")
	had_promised 's/npurt_version/npurt_vanished/g' "[D] 'function const char* npurt_vanished("
	had_promised '/npurt_version/s/NPURT_0\.1/NPURT_0.0/g' "npurt_version@@NPURT_0.0"
	had_promised "/<function-decl name='npurt_device_close'/{ n; p }" "parameter 2"
	had_promised "/<function-decl name='npurt_version'/{ n; s/type-id='\w+'/type-id='$void'/ }" \
		"return type changed"
	had_promised 's/<abi-corpus /<unreadable /' "could not compare"
	had_promised "s/soname='libnpurt.so.0'/soname='libnpurt.so.9'/" "SONAME changed"
}

test_a_change_of_layout_is_noticed() {
	breaks uapi/drm/npu_accel.h 's/^struct drm_npu_bo_create \{/& __u64 first;/' \
		"'__u64 size' offset changed from 0 to 8"
	breaks uapi/drm/npu_coredump.h 's/__le32 pid;/__le16 pid, spare;/' "'struct npu_coredump' changed"
	breaks uapi/npu/desc.h 's/^\t\t__le32 count;/__le32 first, count;/' "level[4]' size changed"
	breaks libnpurt/include/npurt.h 's/unsigned int line;/size_t line;/' "'struct npurt_diag' changed"
	breaks libnpurt/include/npurt.h 's/unsigned int line;//' "data member deletion"
	breaks libnpurt/include/npurt-mesh.h "$(append_to npurt_task_file 'int last')" \
		"sizeof(struct npurt_task_file) 0x18"
	breaks uapi/drm/npu_accel.h '/__u64 reserved\[2\];/d' "type size changed"
}

test_a_change_of_number_is_noticed() {
	breaks uapi/drm/npu_accel.h 's/(define DRM_NPU_SUBMIT\s+)0x0a/\10x3f/' DRM_IOCTL_NPU_SUBMIT
	breaks uapi/drm/npu_accel.h 's/\(SUBMIT, submit\)/(SUBMIT, vm_destroy)/' \
		"DRM_IOCTL_NPU_SUBMIT has shrunk from 32 bytes to 8"
	breaks uapi/npu/regs.h '/define NPU_REG_CYCLES\s/d' NPU_REG_CYCLES
	breaks uapi/drm/npu_coredump.h 's/"NPUCORE"/"NPUDUMP"/' NPU_COREDUMP_MAGIC
	breaks libnpurt/include/npurt.h 's/^enum npurt_status \{/& NPURT_FIRST,/' \
		"NPURT_OK' from value '0' to '1'"
	breaks uapi/npu/stream.h 's/^\tNPU_STREAM_BYTES,/NPU_STREAM_BEATS,/; s/^\tNPU_STREAM_BEATS,/NPU_STREAM_BYTES,/' \
		"NPU_STREAM_BYTES' from value"
}

test_a_change_of_name_is_noticed() {
	breaks libnpurt/include/npurt.h 's/unsigned int line;/unsigned int row;/' "'npurt_diag::row'"
	breaks libnpurt/include/npurt.h 's/NPURT_FP64/NPURT_DOUBLE/' "enumerator deletion"
	breaks uapi/npu/desc.h '/struct npu_desc_fill fill;/d' npu_desc_fill
}

test_an_addition_does_not_hide_a_change() {
	breaks libnpurt/include/npurt.h \
		"s/unsigned int line;/float line;/; $(append_to npurt_diag 'int last')" "'float'"
}

test_appending_is_allowed() {
	allows uapi/drm/npu_accel.h "$(append_to drm_npu_submit '__u64 last')"
	allows uapi/drm/npu_accel.h 's/__u32 pad;/__u32 meaning;/'
	allows uapi/drm/npu_accel.h 's/__u64 reserved\[2\];/__u64 meaning, reserved[1];/'
	allows uapi/npu/desc.h 's/^union npu_desc \{/& __le32 another;/'
	allows uapi/npu/error.h 's/^\tNPU_ERR_COUNT/NPU_ERR_NEW, &/'
	allows uapi/npu/regs.h 's/^#define NPU_REG_CYCLES\s/#define NPU_REG_NEW 0xffc\n&/'
	allows libnpurt/include/npurt.h "$(append_to npurt_device_info 'int last')"
}

run_tests
