# SPDX-License-Identifier: MIT
# shellcheck shell=bash

# Runs each task of the corpus that has a table of links, on the default device, and compares.
check_corpus_links() {
	local table name options count=0

	for table in "$NPU_CORPUS"/spatialsim/expected/*.links.tsv; do
		name=${table##*/} options=()
		[[ $name != *.uc.* ]] || options=(--unicast)
		npuctl run "$NPU_CORPUS/spatialsim/${name%%.*}" "${options[@]}" --seed 1 \
			--links "$name" || return
		grep -v '^#' "$table" | diff - "$name" || return
		count=$((count + 1))
	done
	echo "$count tables match"
}
