# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Bash completion for vmshark. Commands and options are read from its --help.

# _vmshark_offer START WORD...: offers the words that begin with START.
_vmshark_offer() {
	local word

	for word in "${@:2}"; do
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

# _vmshark_value OPTION PLACEHOLDER CURRENT
_vmshark_value() {
	local chosen=${3%"${3##*,}"}

	case $1:$2 in
	--clock:*) _vmshark_offer "$3" raw recorded refined ;;
	--by:*) _vmshark_offer "$3" "$chosen"{vcpu,detail,task,function} ;;
	*:FILE) compopt -o default ;;
	*:DIR) compopt -o dirnames ;;
	esac
}

_vmshark() {
	local program=${1/#\~\//$HOME/} current=$2 previous=$3 line commands=() command=() options=()
	local command_line='^  vmshark ([a-z]+)  '
	local option_line='^  ((-[a-z]), )?(--[a-z-]+)(=([^ ]+))? '

	COMPREPLY=()
	# Bash splits --option=value into three words.
	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	while IFS= read -r line; do
		[[ $line =~ $command_line ]] || continue
		commands+=("${BASH_REMATCH[1]}")
		if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} == "${BASH_REMATCH[1]}" ]]; then
			command=("${COMP_WORDS[1]}")
		fi
	done < <("$program" --help 2>/dev/null)

	local help takes_paths=
	help=$("$program" "${command[@]}" --help 2>/dev/null)
	[[ $help != *PATH...* ]] || takes_paths=1
	while IFS= read -r line; do
		[[ $line =~ $option_line ]] || continue
		options+=("${BASH_REMATCH[3]}")
		if [[ ${BASH_REMATCH[5]} ]] &&
			[[ $previous == "${BASH_REMATCH[3]}" || $previous == "${BASH_REMATCH[2]}" ]]; then
			_vmshark_value "${BASH_REMATCH[3]}" "${BASH_REMATCH[5]}" "$current"
			return
		fi
	done <<<"$help"

	if [[ $current == -* || ! $takes_paths ]]; then
		_vmshark_offer "$current" "${options[@]}"
		return
	fi
	if ((COMP_CWORD == 1)); then
		_vmshark_offer "$current" "${commands[@]}"
	fi
	if ((${#COMPREPLY[@]})); then
		compopt -o filenames
		mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
	else
		compopt -o default
	fi
}

complete -F _vmshark vmshark
