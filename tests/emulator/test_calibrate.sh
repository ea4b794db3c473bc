# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=dash
# vmshark calibrate: its figures, and what it leaves. The machine's clock runs by the instructions
# that it executes, so the load on the real machine changes no figure.
# qemu: -icount shift=1,sleep=off
[ "${VMSHARK_INSIDE_EMULATOR:-}" ] || { echo "start this with tests/emulator/run" >&2; exit 2; }
set -eu

top=/sys/kernel/tracing
kinds="tracepoint syscall kprobe kretprobe function function_graph marker"
calls=20000

fail() {
	echo "FAILED: $*"
	tail -n 100 out err
	exit 1
}

same() {
	[ "$2" = "$3" ] || fail "$1: $2, not $3"
}

says() {
	grep -q -e "$1" err || fail "it did not say: $1"
}

# calibrate STATUS ARGUMENT...: leaves its process id in the file "pid".
calibrate() {
	local wanted=$1 status=0

	shift
	# shellcheck disable=SC2016
	sh -c 'echo $$ >pid; exec vmshark calibrate "$@"' sh "$@" >out 2>err || status=$?
	same "the exit status" "$status" "$wanted"
}

# field KIND KEY, of the JSON in "out"
field() {
	sed -n "/\"kind\": \"$1\"/,/}/s/.*\"$2\": \"*\([^\",]*\).*/\1/p" out
}

# statuses STATUS KIND...
statuses() {
	local wanted=$1 kind

	shift
	for kind; do
		same "$kind" "$(field "$kind" status)" "$wanted"
	done
}

# All that a session can see of tracefs.
state() (
	cd $top
	ls instances
	cat dynamic_events enabled_functions
	for buffer in . instances/*; do
		[ -d "$buffer" ] || continue
		for file in current_tracer tracing_on set_event set_ftrace_filter trace_clock \
			tracing_cpumask trace_options per_cpu/cpu0/buffer_size_kb trace; do
			echo "$buffer/$file"
			cat "$buffer/$file"
		done
	done
)

unchanged() {
	state >after
	diff before after || fail "$1 changed tracefs"
	echo "ok: $1"
}

# Only where instances lack the graph tracer does a busy top buffer keep it from being measured.
mkdir $top/instances/probe
graph_buffer="$top/instances/*"
grep -q function_graph $top/instances/probe/available_tracers || graph_buffer=$top
rmdir $top/instances/probe

# graph_gave_way REASON
graph_gave_way() {
	if [ "$graph_buffer" = $top ]; then
		statuses busy function_graph
		says "function_graph was not measured: it needs the top buffer, $1"
	else
		statuses measured function_graph
	fi
}

# hide FOLDER: as if the kernel lacked all that is in it.
hide() {
	mount -t tmpfs none "$1"
}

# The kernel has work left after its boot and after each change. Idle time costs no real time.
settle() {
	sleep 10
}

# slowdown KIND: what the loop loses for each event in the buffer, with the kind turned on by hand.
slowdown() (
	settle
	bare=$(call-loop $calls)
	buffer=$top/instances/by-hand
	[ "$1" != function_graph ] || buffer=$top
	mkdir $top/instances/by-hand
	cd $buffer
	echo 0 >tracing_on
	marker=
	case $1 in
	tracepoint) echo 'raw_syscalls:*' >set_event ;;
	syscall) echo sys_enter_getppid sys_exit_getppid >set_event ;;
	kprobe) echo 'p:hand/probe __task_pid_nr_ns' >$top/kprobe_events ;;
	kretprobe) echo 'r:hand/probe __task_pid_nr_ns' >$top/kprobe_events ;;
	function*) echo __task_pid_nr_ns >set_ftrace_filter && echo "$1" >current_tracer ;;
	marker) marker=trace_marker ;;
	esac
	[ ! -d events/hand ] || echo 1 >events/hand/enable
	settle
	echo 1 >tracing_on
	traced=$(call-loop $calls $marker)
	echo 0 >tracing_on
	events=$(awk '/^(entries|overrun):/ { n += $2 } END { print n }' per_cpu/cpu0/stats)
	echo nop >current_tracer
	echo >set_ftrace_filter
	echo >set_event
	echo 1 >tracing_on
	cd /
	rmdir $top/instances/by-hand
	echo >$top/kprobe_events
	echo $(((traced - bare) / events))
)

test_figures_match_the_slowdown() {
	local kind ns reference percent tolerance_percent

	for kind in $kinds; do
		slowdown "$kind" >"slowdown-$kind"
	done
	# An idle top buffer, with settings that must come back, and one that an instance inherits.
	echo 0 >$top/tracing_on
	echo global >$top/trace_clock
	echo 8 >$top/buffer_size_kb
	echo 1 >$top/options/stacktrace
	state >before
	calibrate 0 --rounds 7 --json -o file
	unchanged "a whole run"
	echo 0 >$top/options/stacktrace
	echo 1408 >$top/buffer_size_kb
	echo local >$top/trace_clock
	echo 1 >$top/tracing_on

	cmp out file || fail "the file is not what was printed"
	grep -q '"version": 1,' file || fail "no version"
	for kind in $kinds; do
		statuses measured "$kind"
		same "$kind's events" "$(field "$kind" events_written)" "$(field "$kind" events_expected)"
		ns=$(field "$kind" ns)
		reference=$(cat "slowdown-$kind")
		echo "$kind: $ns ns ($(field "$kind" low_ns) to $(field "$kind" high_ns)), by hand $reference"
		tolerance_percent=4
		# A sanitizer checks the text of each write.
		[ "$kind" != marker ] || tolerance_percent=8
		percent=$((100 * ${ns%.*} / reference - 100))
		[ "${percent#-}" -lt $tolerance_percent ] ||
			fail "$kind is more than $tolerance_percent% off"
	done
}

# await GLOB PATTERN
await() {
	# shellcheck disable=SC2086
	until grep -qs "$2" $1; do usleep 500; done
}

# interrupt SIGNAL STATUS FILE PATTERN: sends the signal at a moment when the file matches.
interrupt() {
	echo old >file
	state >before
	(await "$3" "$4" && kill "-$1" "$(cat pid)") &
	calibrate "$2" --rounds 1000 -o file
	wait
	same "the output" "$(cat out file)" old
	unchanged "SIG$1"
}

test_signals_leave_nothing() {
	interrupt INT 130 "$graph_buffer/current_tracer" function_graph
	interrupt TERM 143 "$top/instances/*/set_event" on_return
	interrupt HUP 129 $top/kprobe_events on_entry
}

# The steps are those of docs/overhead.md.
test_the_remains_of_a_killed_run_can_be_removed() {
	local probe

	state >before
	(await "$top/instances/*/set_event" on_entry && kill -KILL "$(cat pid)") &
	calibrate 137 --rounds 1000
	wait
	rmdir $top/instances/vmshark_*
	grep -o 'vmshark_[^ ]*' $top/kprobe_events | while read -r probe; do
		echo "-:$probe" >>$top/kprobe_events
	done
	unchanged "SIGKILL, cleaned up by hand"
}

test_a_run_under_nohup_goes_on_and_keeps_a_second_out() {
	local first status=0

	state >before
	(trap '' HUP && exec vmshark calibrate --rounds 1000 2>/dev/null) &
	first=$!
	await $top/kprobe_events on_entry
	kill -HUP $first
	await "$graph_buffer/current_tracer" function_graph
	calibrate 1
	says "another vmshark calibrate is running"
	kill $first
	wait $first 2>/dev/null || status=$?
	same "the first run's exit status" $status 143
	unchanged "two runs"
}

test_other_sessions_are_untouched() {
	mkdir $top/instances/other
	echo 'p:kprobes/on_entry do_mkdirat' >$top/kprobe_events
	echo kprobes:on_entry syscalls:sys_enter_rename >$top/instances/other/set_event
	echo kept >$top/instances/other/trace_marker
	echo syscalls:sys_enter_link >$top/set_event
	state >before
	calibrate 0 --rounds 6 --json
	graph_gave_way "whose set_event is set"
	statuses measured tracepoint syscall kprobe kretprobe function marker
	# Its probe saw the making of vmshark's instance, and so it still works.
	same "its events" "$(grep -c 'vmshark.* on_entry:' $top/instances/other/trace)" 1
	state | grep -v 'vmshark.* on_entry:' | sed 's|entries-written: 2/2|entries-written: 1/1|' >after
	diff before after || fail "another session was changed"
	echo "ok: other sessions"
	echo >$top/set_event
	rmdir $top/instances/other
	echo >$top/kprobe_events
}

busy_because() {
	state >before
	calibrate 0 --rounds 6 --json
	graph_gave_way "$1"
	unchanged "a top buffer $1"
}

test_missing_kinds_and_a_busy_top_buffer() {
	local reader

	echo function_graph nop >tracers
	mount --bind tracers $top/available_tracers
	hide $top/events/syscalls

	echo unread >$top/trace_marker
	busy_because "which holds events"
	statuses missing syscall function
	statuses measured tracepoint kprobe kretprobe marker
	same "a missing kind's cost" "$(field syscall ns)" null
	says "syscall was not measured: the kernel has no event syscalls:sys_enter_getppid"
	says "function was not measured: the kernel has no function tracer"
	hide $top/events/raw_syscalls
	echo 1 >$top/snapshot
	busy_because "which holds events or a snapshot"
	echo 0 >$top/snapshot
	echo >$top/trace

	echo do_mkdirat >$top/set_ftrace_filter
	busy_because "whose set_ftrace_filter is set"
	echo >$top/set_ftrace_filter

	exec 3<$top/trace_pipe
	cat <&3 >/dev/null &
	reader=$!
	exec 3<&-
	busy_because "which a program is reading"
	kill $reader
	wait $reader 2>/dev/null || true
	umount $top/available_tracers $top/events/syscalls $top/events/raw_syscalls
}

test_a_wrong_count_is_a_failure() {
	echo function nop >tracers
	mount --bind tracers $top/available_tracers
	echo 0 >/proc/sys/kernel/ftrace_enabled
	state >before
	calibrate 3 --rounds 6
	grep -Eq '^function +failed +- +0 of 12000$' out || fail "no row for the failed kind"
	grep -Eq '^tracepoint +[0-9.]+ +[0-9.]+ to [0-9.]+ +24000 of 24000$' out || fail "no row"
	says "function was not measured: the count of events was wrong in 6 of 6 rounds"
	unchanged "a failed kind"
	calibrate 1 --rounds 6 -o /dev/full
	says "cannot write /dev/full: No space left"
	echo 1 >/proc/sys/kernel/ftrace_enabled
	umount $top/available_tracers
}

as_nobody() {
	local status=0

	# libtracefs leaks a path when it cannot make an instance.
	su nobody -c 'ASAN_OPTIONS=detect_leaks=0 vmshark calibrate' >out 2>err || status=$?
	same "the exit status" $status 1
	says "$1.*run it as root"
	[ ! -s out ] || fail "a result was printed"
}

test_refusals() {
	mkdir -p /etc
	echo nobody:x:65534:65534::/:/bin/sh >/etc/passwd
	echo nogroup:x:65534: >/etc/group
	chmod 755 /
	state >before
	calibrate 2 --rounds 5
	says "takes 6 to 1000"
	as_nobody "$top: Permission denied"
	chmod 755 $top
	as_nobody "cannot make an instance in $top: Permission denied"
	unchanged "a refusal"
	umount $top
	as_nobody "tracefs is not mounted"
}

touch out err
test_figures_match_the_slowdown
test_signals_leave_nothing
test_the_remains_of_a_killed_run_can_be_removed
test_a_run_under_nohup_goes_on_and_keeps_a_second_out
test_other_sessions_are_untouched
test_missing_kinds_and_a_busy_top_buffer
test_a_wrong_count_is_a_failure
test_refusals
