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

# check_promises TREE
check_promises() {
	"$abi/describe" "$1" >now || return
	awk -f "$abi/compare.awk" now "$abi/promised"
}

# check_symbols TREE LIBRARY: the headers, the list and the library name the same calls.
check_symbols() {
	local block

	"$abi/describe" "$1" >now || return
	sed -n 's/(): .*//p' now | sort >declared
	sed -n 's/: exported in /@@/p' now | sort >versioned
	sed 's/@.*//' versioned | sort >listed
	nm -D --defined-only "$2" | awk '$2 != "A" { print $3 }' | sort >symbols
	sed 's/@.*//' symbols | sort >exported
	block=$(grep -o '^NPURT_[0-9.]*' "$1/$map" | tail -n 1)

	{
		comm -23 listed exported | sed "s|.*|& is in $map, but is not exported. Put it back.|"
		comm -13 listed exported | comm -12 - declared | sed "s|.*|& is exported, but not listed. \
Add the line '&;' to the $block block of $map, then run 'make' and 'tests/abi/record'.|"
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

	breaks $map '/npurt_version;/d' "npurt_version has gone"
	expect 1 check_symbols tree "$library"
	contains stdout "Add the line 'npurt_version;' to the NPURT_"
}

test_a_change_of_layout_number_or_prototype_is_noticed() {
	breaks uapi/drm/npu_accel.h 's/^struct drm_npu_bo_create \{/& __u64 first;/' \
		"struct drm_npu_bo_create.size was: offset 0, size 8; it is now: offset 8, size 8"
	breaks uapi/drm/npu_accel.h 's/(define DRM_NPU_SUBMIT\s+)0x0a/\10x3f/' \
		"DRM_IOCTL_NPU_SUBMIT was: direction 3, type 'd', number 0x4a"
	breaks uapi/drm/npu_coredump.h 's/__le32 pid;/__le16 pid, spare;/' "struct npu_coredump.pid was"
	breaks uapi/npu/desc.h 's/^\t\t__le32 count;/__le32 first, count;/' "npu_desc_nd.level[0].count was"
	breaks libnpurt/include/npurt.h 's/^enum npurt_status \{/& NPURT_FIRST,/' \
		"NPURT_OK was: 0; it is now: 0x1"
	breaks libnpurt/include/npurt.h 's/unsigned int line;/size_t line;/' "struct npurt_diag.line was"
	breaks libnpurt/include/npurt.h 's/npurt_version\(void\)/npurt_version(int)/' "npurt_version() was"
	breaks libnpurt/include/npurt-mesh.h "$(append_to npurt_task_file 'int last')" \
		"struct npurt_task_file was: size 24; it is now: size 32"
}

test_appending_is_allowed() {
	edited uapi/drm/npu_accel.h "$(append_to drm_npu_submit '__u64 last')"
	check_promises tree
	edited uapi/drm/npu_accel.h 's/__u32 pad;/__u32 meaning;/'
	check_promises tree
	edited uapi/npu/error.h 's/^\tNPU_ERR_COUNT/NPU_ERR_NEW, &/'
	check_promises tree
	edited libnpurt/include/npurt.h "$(append_to npurt_device_info 'int last')"
	check_promises tree
}

run_tests
new=$("$abi/describe" "$top" | grep -cvxFf "$abi/promised")
((!new)) || echo "# skipped $new new facts, until tests/abi/record adds them to tests/abi/promised"
