#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The man pages and bash completion agree with --help.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=packaging/completion.sh
. "$top/packaging/completion.sh"

"$top/tools/setup/packages" install-test || exit

options() {
	grep -oE -- '--[a-z][a-z0-9-]*' | sort -u
}

commands() {
	npuctl --help | sed -n 's/^npuctl \([a-z]*\).*/\1/p'
}

# Readline's own completion of files shows as FILES.
compopt() {
	COMPREPLY+=(FILES)
}

# completions WORD...: as readline splits them.
completions() {
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))

	"$(complete -p "$1" | cut -d ' ' -f 3)" "$1" || true
	printf '%s\n' "${COMPREPLY[@]}" | sort
}

# offers "COMPLETION..." WORD...
offers() {
	local got

	got=$(completions "${@:2}" | xargs)
	[[ $got == "$1" ]] || fail "'${*:2}' offers '$got', not '$1'"
}

test_a_man_page_has_the_options_that_help_has() {
	local name

	for name in npuctl npu-vm; do
		expect 0 env LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings -l "$top/build/packaging/$name.1"
		diff /dev/null stderr
		$name --help | options >help
		# The synopsis is made from --help, so it does not count.
		sed -n '/^DESCRIPTION/,$p' stdout | options | comm -13 - help |
			sed "s|.*|Add & to Documentation/$name.md|" >faults
		# An option that the page lists is at the start of a line.
		grep -E '^ {7}--' stdout | options | comm -23 - help |
			sed "s|.*|Documentation/$name.md has &, but $name --help does not|" >>faults
		grep -E '`|\]\(|^ *\|' stdout | sed 's/^ */Markdown is left in: /' >>faults || true
		diff /dev/null faults
	done
}

test_every_command_and_option_is_completed() {
	local command

	diff <(completions npuctl '' | grep -v '^-') <(commands | sort)
	for command in $(commands); do
		diff <(completions npuctl "$command" --) <({ npuctl "$command" --help && echo --help; } | options)
	done
	diff <(completions npu-vm --) <({ npu-vm --help && echo --help; } | options)
}

test_values_are_completed() {
	offers "check compile" npuctl c
	offers FILES npuctl run ''
	offers FILES npuctl run --json ''
	offers FILES npuctl as program.s -o ''
	offers "" npuctl run --seed ''
	offers "FILES sim" npuctl run --device s
	offers "beats bytes" npuctl dpu --i0-format b
	offers "beats bytes i32" npuctl dpu --i0-format =
	offers i32 npuctl dpu --i0-format = i
	offers tid-dest npuctl check --send-order t
	offers FILES npuctl compile --kernel name = file
	offers "" npuctl run --in na
	offers FILES npuctl run --in name = file
	offers "FILES debug" npu-vm --kernel d
	offers "" npu-vm --cpus ''
	offers --iommu npu-vm --s3 --io
	offers npuctl npu-vm --iommu -- npuct
	offers FILES npu-vm -- cat --cpus ''
}

run_tests
