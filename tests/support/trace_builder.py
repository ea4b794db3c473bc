# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds small trace.dat files (version 6), event by event."""
from collections import defaultdict

from support import clock_cases as dat
from support import kernel_formats

PAGE_HEADER, RECORD_HEADER = 16, 4
DELTA_BITS, TIME_EXTEND, MISSED_EVENTS = 27, 30, 1 << 31
GAP = None
RUNNABLE, SLEEPING = 0, 1

_writer = dat.Writer(dat.Format(6))
pack = _writer.pack


def _pages(records):
    """Each record is (time, payload), or GAP where events were lost."""
    pages = []
    previous, after_gap = 0, False
    for record in records:
        if record is GAP:
            after_gap = True
            continue
        time, payload = record
        if after_gap or not pages or len(pages[-1][2]) + len(payload) > dat.PAGE - 2 * PAGE_HEADER:
            pages.append((time, MISSED_EVENTS * after_gap, bytearray()))
            previous, after_gap = time, False
        body = pages[-1][2]
        assert time >= previous, "a CPU's events must be added in order"
        high, low = divmod(time - previous, 1 << DELTA_BITS)
        if high:
            body += pack("II", TIME_EXTEND | low << 5, high)
        body += pack("I", len(payload) // RECORD_HEADER | (0 if high else low << 5)) + payload
        previous = time
    return b"".join((pack("QQ", time, flags | len(body)) + body).ljust(dat.PAGE, b"\0")
                    for time, flags, body in pages)


def _padded(data):
    return data + bytes(-len(data) % dat.PAGE)


class Trace:
    """One machine. `formats` are added to, or replace, the scheduler's."""

    def __init__(self, formats=kernel_formats.X86, n_cpus=2, trace_id=dat.HOST_ID):
        self.formats = {**kernel_formats.COMMON, **formats}
        self.ids = {name: number for number, name in enumerate(self.formats, 100)}
        self.n_cpus, self.trace_id = n_cpus, trace_id
        self.buffers = defaultdict(lambda: [[] for _ in range(n_cpus)])
        self.buffer_of_system = {}
        self.names = {}
        self.options = [(dat.TRACECLOCK, b"[local]\n\0"), (dat.TRACEID, pack("Q", trace_id))]

    def add(self, time, cpu, pid, event, /, **fields):
        """Fields that are not given are zero."""
        form = self.formats[event]
        payload = pack("HBBi", self.ids[event], 0, 0, pid) + form.pack(fields)
        self.buffers[self.buffer_of_system.get(form.system, "")][cpu].append((time, payload))

    def lose_events(self, cpu):
        """Between the CPU's last event and its next."""
        self.buffers[""][cpu].append(GAP)

    def task(self, pid, name, cpu=0):
        self.names[pid] = name
        return Task(self, pid, cpu)

    def name_of(self, pid):
        return self.names.get(pid, "swapper").encode()

    def switch(self, time, cpu, prev, following, state=RUNNABLE):
        self.add(time, cpu, prev, "sched_switch", prev_pid=prev, prev_comm=self.name_of(prev),
                 prev_state=state, next_pid=following, next_comm=self.name_of(following))

    def add_guest(self, name, guest, tids, samples):
        """Every vCPU gets the same samples, to be interpolated."""
        vcpus = b"".join(pack("Ii", *pair) for pair in enumerate(tids))
        self.options.append(
            (dat.GUEST, name.encode() + b"\0" + pack("QI", guest.trace_id, len(tids)) + vcpus))
        shift = _writer.time_shift(dat.Case(name, [samples] * guest.n_cpus, [], True))
        host_id = pack("Q", self.trace_id)
        guest.options.append((dat.TIME_SHIFT, host_id + shift[len(host_id):]))

    def _metadata(self):
        systems = defaultdict(list)
        for name, form in self.formats.items():
            systems[form.system].append(_writer.sized("Q", form.text(name, self.ids[name])))
        headers, ftrace, _, kallsyms, printk, _ = _writer.metadata()
        formats = pack("I", len(systems)) + b"".join(
            system.encode() + b"\0" + pack("I", len(texts)) + b"".join(texts)
            for system, texts in systems.items())
        names = _writer.sized("Q", "".join("%d %s\n" % task for task in self.names.items()))
        return headers + ftrace + formats + kallsyms + printk + names

    def _flyrecord(self, buffer, position):
        """The table of CPUs, which will lie at `position`, and their pages."""
        data = [_pages(records) for records in self.buffers[buffer]]
        clock = _writer.sized("Q", "[local]")
        table = b"flyrecord\0"
        start = at = len(_padded(bytes(position + len(table) + 16 * len(data) + len(clock))))
        for pages in data:
            table += pack("QQ", at, len(pages))
            at += len(pages)
        return (table + clock).ljust(start - position, b"\0") + b"".join(data)

    def write(self, path):
        def head(instances):
            options = self.options + [(dat.BUFFER, pack("Q", at) + name.encode() + b"\0")
                                      for name, at in instances.items()]
            return (b"\x17\x08\x44tracing6\0" + pack("BBI", 0, 8, dat.PAGE) + self._metadata()
                    + pack("I", self.n_cpus) + b"options  \0"
                    + b"".join(_writer.option(*option) for option in options) + pack("H", dat.DONE))

        instances = {name: 0 for name in self.buffers if name}
        start = len(head(instances))
        body = self._flyrecord("", start)
        for name in instances:
            instances[name] = start + len(body)
            body += self._flyrecord(name, instances[name])
        path.write_bytes(head(instances) + body)
        return path


class Task:
    """Logs on the CPU that it is on. Each method returns the task, so that calls can be chained."""

    def __init__(self, trace, pid, cpu):
        self.trace, self.pid, self.cpu = trace, pid, cpu

    def log(self, time, event, /, **fields):
        self.trace.add(time, self.cpu, self.pid, event, **fields)
        return self

    def enter(self, time, **fields):
        return self.log(time, "kvm_entry", **fields)

    def exit(self, time, reason=kernel_formats.VMX_INTERRUPT, isa=kernel_formats.VMX, **fields):
        """On x86."""
        return self.log(time, "kvm_exit", exit_reason=reason, isa=isa, **fields)

    def leave(self, time, to=0, state=RUNNABLE):
        self.trace.switch(time, self.cpu, self.pid, to, state)
        return self

    def sleep(self, time, to=0):
        return self.leave(time, to, SLEEPING)

    def arrive(self, time, after=0, cpu=None):
        self.cpu = self.cpu if cpu is None else cpu
        self.trace.switch(time, self.cpu, after, self.pid, SLEEPING if after else RUNNABLE)
        return self

    def wake(self, time, event="sched_wakeup", by=0, on=None):
        self.trace.add(time, self.cpu if on is None else on, by, event, pid=self.pid,
                       comm=self.trace.name_of(self.pid), target_cpu=self.cpu)
        return self
