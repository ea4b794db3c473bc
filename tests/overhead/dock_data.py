# SPDX-License-Identifier: LGPL-2.1-or-later
"""dock_data.py FOLDER writes the host and the calibration that ui/scenarios/overhead.cpp opens."""
import sys
from pathlib import Path

from overhead.calibrations import overhead
from support import clock_cases, kernel_formats
from support.trace_builder import Trace

VCPU, HOG, MS = 500, 600, 10**6

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
overhead(folder, tracepoint=10_000)

host = Trace()
host.add_guest("=<b>vm</b>\t\x1b", Trace(trace_id=clock_cases.HOST_ID + 1), [VCPU], [])
host.names[HOG] = '"<i>hog'
vcpu = host.task(VCPU, "@<u>cpu\a")
# Ten rounds of a millisecond, each with five events of the vCPU's thread.
for start in range(1000 * MS, 1010 * MS, MS):
    vcpu.enter(start).exit(start + 100_000, kernel_formats.VMX_MSR_WRITE).enter(start + 120_000)
    vcpu.exit(start + 200_000).leave(start + 250_000, HOG).arrive(start + 950_000, HOG)
vcpu.enter(1010 * MS)
host.write(folder / "trace.dat")
