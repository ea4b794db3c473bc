# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by other scripts: makes a minimal Debian in a folder, and runs commands in it.

# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/setup.sh"

# shellcheck disable=SC2034 # the scripts that source this file use it
roots=${XDG_CACHE_HOME:-$HOME/.cache}/vmshark

if ((EUID)); then
	echo "$0 needs root, for debootstrap and chroot" >&2
	exit 1
fi

# root_create SUITE FOLDER
# The mirror is $VMSHARK_MIRROR, or else the one that this machine's apt has Debian from.
root_create() {
	local suite=$1 folder=$2 mirror=${VMSHARK_MIRROR:-}

	[[ ! -e $folder/etc/vmshark-root ]] || return 0
	install_missing debootstrap debian-archive-keyring
	if [[ ! $mirror ]]; then
		# shellcheck disable=SC2016 # apt expands it
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	fi
	if [[ ! $mirror ]]; then
		echo "apt knows no Debian mirror: run apt-get update, or set VMSHARK_MIRROR" >&2
		return 1
	fi
	echo "Making Debian $suite in $folder" >&2
	mkdir -p "$folder/etc/dpkg/dpkg.cfg.d" "$folder/etc/apt/apt.conf.d"
	echo force-unsafe-io >"$folder/etc/dpkg/dpkg.cfg.d/vmshark"
	apt-config dump Acquire | grep -iE 'proxy|::Check-' >"$folder/etc/apt/apt.conf.d/vmshark" || true
	unshare --mount debootstrap --variant=minbase "$suite" "$folder" "$mirror" >/dev/null
	# Packages must start no daemon there.
	printf '#!/bin/sh\nexit 101\n' >"$folder/usr/sbin/policy-rc.d"
	chmod +x "$folder/usr/sbin/policy-rc.d"
	echo "$suite" >"$folder/etc/vmshark-root"
}

# root_run FOLDER [OUTSIDE:INSIDE...] -- [VARIABLE=VALUE...] COMMAND...
# The mounts are in a namespace of their own, so they end with the command.
root_run() {
	# shellcheck disable=SC2016 # the inner shell expands it
	unshare --mount bash -ec '
		folder=$1
		shift
		mount --rbind /dev "$folder/dev"
		mount --rbind /proc "$folder/proc"
		while [[ $1 != -- ]]; do
			mkdir -p "$folder${1##*:}"
			mount --bind "${1%:*}" "$folder${1##*:}"
			shift
		done
		exec chroot "$folder" env -i HOME=/root LANG=C.UTF-8 \
			PATH=/usr/sbin:/usr/bin "${@:2}"' root_run "$@"
}
