# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=dash
# vmshark probe, server and client, over the emulated machine's loopback. Each step waits for a
# condition and never for a time, so a slow machine only makes it longer.
[ "${VMSHARK_INSIDE_EMULATOR:-}" ] || { echo "start this with tests/emulator/run" >&2; exit 2; }
set -eu

tracing=/sys/kernel/tracing
patient=--timeout=300

fail() {
	echo "FAILED: $*"
	tail -n 40 ./*.out ./*.err
	exit 1
}

same() {
	[ "$2" = "$3" ] || fail "$1: $2, not $3"
}

# start NAME ARGUMENT...: leaves the process id in $!.
start() {
	local name=$1

	shift
	: >"$name.err"
	vmshark probe "$@" >"$name.out" 2>"$name.err" &
}

# ends NAME PID STATUS [MESSAGE]
ends() {
	local status=0

	wait "$2" 2>/dev/null || status=$?
	same "the $1's exit status" "$status" "$3"
	[ $# = 3 ] || grep -q -e "$4" "$1.err" || fail "the $1 did not say: $4"
}

succeeds() {
	start command "$@"
	ends command $! 0
}

# fails STATUS MESSAGE ARGUMENT...
fails() {
	local status="$1" message="$2"

	shift 2
	start command "$@"
	ends command $! "$status" "$message"
	[ ! -s command.out ] || fail "a result was printed"
}

eventually() {
	for _ in $(seq 1200); do
		"$@" && return
		sleep 0.1
	done
	fail "never true: $*"
}

start_server() {
	start server --listen "$@"
	server=$!
	eventually grep -q listening server.err
}

# lengths EVENT DIRECTION: of the traced data packets, in order.
lengths() {
	grep "$1: .*$2.* op=RW" $tracing/trace | sed 's/.* len=\([0-9]*\) .*/\1/'
}

# has_sent COUNT
has_sent() {
	[ "$(lengths alloc_pkt '-> 1:8230 ' | wc -l)" -ge "$1" ]
}

# start_endless_client COUNT: returns once it has sent that many probes.
start_endless_client() {
	: >$tracing/trace
	start client --connect 1 --count 10000000 --interval-us 20000 $patient
	client=$!
	eventually has_sent "$1"
}

json_number() {
	sed -n "s/.*\"$1\": \([0-9]*\).*/\1/p" command.out
}

test_wrong_usage() {
	fails 2 'either --listen or --connect'
	fails 2 'either --listen or --connect' --listen --connect 1
	fails 2 'go with --connect' --listen --count 5
	fails 2 'goes with --listen' --connect 1 --once
	fails 2 '--connect takes' --connect guest1
	fails 2 '--port takes' --listen --port 4294967295
	fails 2 '--count takes' --connect 1 --count 0
	fails 2 '--interval-us takes' --connect 1 --interval-us=-1
}

test_help_names_events_that_exist() {
	succeeds --help
	grep -o 'vsock:[a-z_]*' command.out | sort >named
	grep ^vsock: $tracing/available_events | sort | cmp - named || fail "other events are named"
}

test_refused() {
	fails 1 'CID 1 port 8230: refused' --connect 1 $patient
}

test_each_probe_is_four_events_of_one_length() {
	start_server --once $patient
	: >$tracing/trace
	succeeds --connect 1 --json --interval-us 0 $patient
	ends server "$server" 0
	same probes "$(json_number probes)" 5000
	[ "$(json_number min_round_trip_ns)" -gt 0 ] || fail "no time passed"
	[ "$(json_number min_round_trip_ns)" -lt "$(json_number median_round_trip_ns)" ] ||
		fail "the median is not above the minimum"

	lengths alloc_pkt '-> 1:8230 ' >sent
	same "packets sent" "$(wc -l <sent)" 5000
	lengths recv_pkt '-> 1:8230 ' | cmp - sent || fail "the server received other lengths"
	lengths alloc_pkt ':8230 ->' | cmp - sent || fail "the server sent other lengths"
	lengths recv_pkt ':8230 ->' | cmp - sent || fail "the client received other lengths"
	same "lengths out of range" "$(awk '$1 < 16 || $1 > 512' sent | wc -l)" 0
	# By chance, two runs of six are equal once in a thousand million tests.
	same "repeated runs of six lengths" "$(awk '{ n[NR] = $1; run = "" }
		NR >= 6 { for (i = NR - 5; i <= NR; i++) run = run " " n[i]; repeats += seen[run]++ }
		END { print repeats }' sent)" 0
}

test_server_takes_clients_until_interrupted() {
	start_server --port 9000 $patient
	fails 1 'port 9000: Address already in use' --listen --port 9000
	for run in first second; do
		: >$tracing/trace
		succeeds --connect 1 --port 9000 --count 10 $patient
		grep -q '^10 probes, round trip: min [0-9.]* us, median [0-9.]* us$' command.out ||
			fail "no summary"
		lengths alloc_pkt '-> 1:9000 ' >$run
	done
	! cmp -s first second || fail "two runs have the same lengths"
	kill -INT "$server"
	ends server "$server" 0
}

test_interval_spreads_the_probes() {
	start_server --once $patient
	: >$tracing/trace
	succeeds --connect 1 --count 3 --interval-us 400000 $patient
	ends server "$server" 0
	same "pauses of over 0.3 s" "$(grep 'alloc_pkt: .*-> 1:8230 .* op=RW' $tracing/trace |
		awk '{ n += NR > 1 && $4 - last > 0.3; last = $4 + 0 } END { print n }')" 2
}

test_server_gone_in_mid_run() {
	start_server $patient
	start_endless_client 3
	kill -KILL "$server"
	ends client "$client" 1 'after [1-9][0-9]* of 10000000 probes: the peer closed'
	ends server "$server" 137
}

test_silent_server() {
	start_server $patient
	kill -STOP "$server"
	fails 1 'timed out' --connect 1 --timeout 1
	kill -KILL "$server"
	ends server "$server" 137
}

test_server_outlives_a_silent_client() {
	start_server --timeout 1
	# The server's wait must not begin until the client is stopped.
	kill -STOP "$server"
	start_endless_client 1
	kill -STOP "$client"
	kill -CONT "$server"
	eventually grep -q 'lost a client: timed out' server.err
	kill -CONT "$client"
	ends client "$client" 1 'the peer closed'
	kill -TERM "$server"
	ends server "$server" 0
}

# Older kernels raise no SIGPIPE for vsock, so a pipe stands in.
test_survives_sigpipe() {
	start_server --once $patient
	mkfifo pipe
	# shellcheck disable=SC2094 # opened for reading only so that the writer's open returns
	vmshark probe --connect 1 --count 1 $patient 3<>pipe >pipe 3<&- 2>client.err &
	ends client $! 1 'cannot write the output'
	ends server "$server" 0
}

# First, while no socket holds the modules.
test_without_vsock() {
	rmmod vsock_loopback
	fails 1 'no vsock transport' --connect 1
	rmmod vmw_vsock_virtio_transport_common vsock
	fails 1 'this kernel has no vsock' --connect 1
	fails 1 'this kernel has no vsock' --listen
	while read -r module; do
		insmod "/modules/$module".ko*
	done </modules/order
}

check() {
	"test_$1"
	echo "ok $1"
}

check without_vsock
echo 4096 >$tracing/buffer_size_kb
echo 1 >$tracing/events/vsock/enable
check wrong_usage
check help_names_events_that_exist
check refused
check each_probe_is_four_events_of_one_length
check server_takes_clients_until_interrupted
check interval_spreads_the_probes
check server_gone_in_mid_run
check silent_server
check server_outlives_a_silent_client
check survives_sigpipe
