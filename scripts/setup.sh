# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing on Debian, and builds.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$(realpath -m "${VMSHARK_BUILD:-$root/build}")

# shellcheck disable=SC2034 # the scripts that source this file use them
{
	command_packages=(
		gcc libc6-dev make cmake pkg-config libtraceevent-dev libtraceevent1-plugin
		libtracefs-dev libzstd-dev libdeflate-dev libjson-c-dev libglib2.0-dev
	)
	product_packages=(
		"${command_packages[@]}" g++ kernelshark libkshark-dev libtracecmd-dev
		libgl-dev libglu1-mesa-dev libgl1-mesa-dri
	)
}

is_installed() {
	[[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_missing PACKAGE...
install_missing() {
	local package missing=() as_root=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian, so install the equivalents yourself: $*" >&2
		return
	fi
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || as_root=(sudo)
	echo "Installing ${missing[*]}" >&2
	"${as_root[@]}" apt-get update -qq >&2
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# The plugin is built with the Qt that KernelShark was built with.
install_product_packages() {
	install_missing "${product_packages[@]}"
	if [[ $(ldd "$(command -v kernelshark)") == *libQt5Core* ]]; then
		install_missing qtbase5-dev libqt5svg5-dev libkf5plotting-dev
	else
		install_missing qt6-base-dev qt6-svg-dev qt6-svg-plugins libkf6plotting-dev
	fi
}

# build_project [CMAKE_OPTION...]
# All output goes to stderr, which leaves stdout to vmshark.
build_project() {
	cmake -S "$root" -B "$build" --log-level=WARNING "$@" >&2
	cmake --build "$build" --parallel "$(nproc)" >&2
}
