# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# For tests in shell. Define functions named test_*, and end with run_tests.
# Each runs in an empty folder of its own, and fails at its first failing command.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=$top/build/bin:$PATH
readonly SKIPPED=77

fail() {
	echo "$*" >&2
	exit 1
}

# expect STATUS COMMAND...: keeps the output in ./stdout and ./stderr.
expect() {
	local wanted=$1 status=0
	shift

	"$@" >stdout 2>stderr || status=$?
	((status == wanted)) || fail "'$*' gave $status, not $wanted: $(cat stdout stderr)"
}

# contains FILE TEXT
contains() {
	grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(cat "$1")"
}

# qmp SOCKET COMMAND [ARGUMENTS]: prints the answer of QEMU's monitor.
qmp() {
	perl -MIO::Socket::UNIX -e '
		$monitor = IO::Socket::UNIX->new(shift) or die "QMP: $!\n";
		for $request (@ARGV) {
			print $monitor "$request\n";
			do { $reply = <$monitor> // die "QMP: closed\n" } until $reply =~ /^\{"(return|error)"/;
			$1 eq "return" or die "QMP: $reply";
		}
		print $reply' "$1" '{"execute": "qmp_capabilities"}' \
		"{\"execute\": \"$2\", \"arguments\": {${3-}}}"
}

need_corpus() {
	[[ ${NPU_CORPUS-} ]] || exit $SKIPPED
}

run_tests() {
	local name names number=0 work status

	mapfile -t names < <(compgen -A function test_)
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		number=$((number + 1))
		work=$(mktemp -d)
		mkdir "$work/folder"
		(
			set -euo pipefail
			cd "$work/folder"
			"$name"
		) >"$work/log" 2>&1 </dev/null
		status=$?
		case $status in
		0) echo "ok $number - $name" ;;
		"$SKIPPED") echo "ok $number - $name # SKIP NPU_CORPUS is not set" ;;
		*)
			sed 's/^/# /' "$work/log"
			echo "not ok $number - $name"
			;;
		esac
		rm -rf "$work"
	done
}
