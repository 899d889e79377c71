#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Finding Debian's mirror among apt's sources, which here are the test's own.

# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

export NPU_CACHE=cache

# with_setup SCRIPT: runs it as one of the set-up scripts.
with_setup() {
	bash -c ". \"\$0\"; $1" "$top/tools/setup/common.sh"
}

# Prints where a package of each archive would come from, once apt has shown that it can choose one.
fetch_lists() {
	# shellcheck disable=SC2016 # the script expands this
	with_setup 'apt_open "$PWD" "deb bookworm" "deb bookworm-security"
		private_apt apt-get download --print-uris hello >/dev/null
		private_apt apt-cache madison linux-image-6.12-amd64 hello'
}

# sources LINE...: MIRROR and SECURITY stand for the places that this machine really uses.
sources() {
	fetch_lists >found
	mirror=$(awk '/^ *hello/ { print $5; exit }' found)
	security=$(awk '/-security\// { print $5; exit }' found)
	rm -r apt
	printf '%s\n' "$@" | sed "s|MIRROR|$mirror|; s|SECURITY|$security|" >sources.list
	apt-config dump | grep -v '^Dir::Etc::\(source\|parts\|main\)' >apt.conf
	printf 'Dir::Etc::%s "%s";\n' sourcelist "$PWD/sources.list" sourceparts /dev/null \
		parts /dev/null main /dev/null >>apt.conf
	export APT_CONFIG=$PWD/apt.conf
}

finds_the_mirrors() {
	expect 0 fetch_lists
	contains stdout "$mirror bookworm/main"
	contains stdout "$security bookworm-security/main"
}

test_a_vendors_repository_and_a_disc_are_passed_over() {
	mkdir -p vendor/dists/bookworm/main/binary-amd64
	: >vendor/dists/bookworm/main/binary-amd64/Packages
	sources "deb cdrom:[Debian 12]/ bookworm main" "deb [trusted=yes] file:$PWD/vendor bookworm main" \
		"deb MIRROR bookworm main" "deb SECURITY bookworm-security main"
	finds_the_mirrors
}

test_debian_13s_sources_serve() {
	sources "deb MIRROR trixie main" "deb SECURITY trixie-security main"
	finds_the_mirrors
}

test_a_default_release_does_not_matter() {
	sources "deb MIRROR stable main" "deb SECURITY stable-security main"
	echo 'APT::Default-Release "trixie";' >>apt.conf
	finds_the_mirrors
}

test_a_derivative_is_told_how_to_name_a_mirror() {
	sources "deb file:$PWD/derivative noble main"
	expect 1 fetch_lists
	contains stderr "no mirror that serves Debian's bookworm; set NPU_MIRROR"
	NPU_MIRROR=$mirror NPU_SECURITY_MIRROR=$security finds_the_mirrors
}

run_tests
