# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# A private apt, which unpacks Debian's packages without installing them. Of the machine's own
# it takes only the way to the network, and the addresses of its mirrors.

debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg
debian_suites='bookworm|trixie|forky|sid|(old)*stable|testing|unstable'
# A script that has another way round sets its own.
without_apt="set QEMU_SRC and pass --kernel DIR"

# repositories SUFFIX: those of the machine's sources that have a suite named as Debian's are.
repositories() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' \
		'Created-By: Packages' 'Component: main' |
		awk -v suite="^($debian_suites)$1\$" '$1 ~ suite && $2 !~ /^cdrom:/ { print $2 }'
}

# mirrors main|security: the places that may be a mirror of that archive, the likeliest first.
mirrors() {
	if [[ $1 == security ]]; then
		[[ ! ${NPU_SECURITY_MIRROR-} ]] || { echo "$NPU_SECURITY_MIRROR" && return; }
		repositories -security
		mirrors main | sed 's|/*$|-security|'
	elif [[ ${NPU_MIRROR-} ]]; then
		echo "$NPU_MIRROR"
	else
		repositories '(-updates|-backports)?'
	fi
}

# add_sources main|security "TYPE SUITE"...: from the first mirror whose lists Debian has signed.
# Nothing else tells a mirror from a vendor's repository that uses the same names.
add_sources() {
	local list=$apt_dir/sources/$1.list variable=NPU_MIRROR uri entry

	[[ $1 == main ]] || variable=NPU_SECURITY_MIRROR
	while read -r uri; do
		for entry in "${@:2}"; do
			echo "${entry% *} [signed-by=$debian_keyring] $uri ${entry#* } main"
		done | sort -u >"$list"
		private_apt apt-get update --error-on=any </dev/null && return
	done < <(mirrors "$1" | awk '!seen[$0]++')
	echo "apt's sources name no mirror that serves Debian's ${2#* }; set $variable to one's URL"
	return 1
}

# apt_open DIR "TYPE SUITE"...: fetch those suites' lists into DIR, for private_apt.
# The packages are for $apt_arch, or else for the guest.
apt_open() {
	local entry main=() security=()

	command -v apt-get >/dev/null || die "fetching needs apt; without it, $without_apt"
	[[ -e $debian_keyring ]] || die "fetching needs $debian_keyring, from debian-archive-keyring"
	apt_dir=$1/apt
	shift
	mkdir -p "$apt_dir"/{lists/partial,cache/archives/partial,empty,sources}
	: >"$apt_dir/status"
	# The machine's choice of releases means nothing here, and its hooks are for its own lists.
	printf '#clear %s;\n' APT::Default-Release APT::Update >"$apt_dir/apt.conf"
	for entry; do
		if [[ $entry == *-security ]]; then security+=("$entry"); else main+=("$entry"); fi
	done
	step "reading Debian's package lists" add_sources main "${main[@]}"
	((!${#security[@]})) ||
		step "reading the lists of Debian's security archive" add_sources security "${security[@]}"
}

private_apt() {
	"$1" -c "$apt_dir/apt.conf" \
		-o Dir::Etc::sourcelist=/dev/null -o "Dir::Etc::sourceparts=$apt_dir/sources" \
		-o Dir::Etc::preferences=/dev/null -o "Dir::Etc::preferencesparts=$apt_dir/empty" \
		-o "Dir::State::lists=$apt_dir/lists" \
		-o "Dir::State::status=$apt_dir/status" \
		-o "Dir::Cache=$apt_dir/cache" \
		-o "APT::Architecture=${apt_arch:-amd64}" -o "APT::Architectures=${apt_arch:-amd64}" \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 "${@:2}"
}

# unpack DIR PACKAGE...: download packages and unpack them, uninstalled.
unpack() {
	local dir=$1 deb
	shift

	mkdir -p "$dir" "$apt_dir/debs"
	step "downloading ${*:1:4}${5:+ and more}" \
		in_dir "$apt_dir/debs" private_apt apt-get download "$@"
	for deb in "$apt_dir"/debs/*.deb; do
		dpkg -x "$deb" "$dir"
		rm "$deb"
	done
}

download_source() {
	step "downloading the source of $1" in_dir "$apt_dir" \
		private_apt apt-get source --download-only "$1"
}

# unpack_source DIR PACKAGE: download a source package, and unpack it as DIR with Debian's patches.
unpack_source() {
	download_source "$2"
	step "unpacking $2" dpkg-source --no-copy -x "$apt_dir/$2"_*.dsc "$1"
}
