# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints, as JSON, the map that a stock KernelShark's KVM Combo gets for the files named."""
import ctypes as c
import json
import os
import sys


class Guest(c.Structure):
    _fields_ = [("guest", c.c_int), ("host", c.c_int), ("name", c.c_char_p),
                ("n_vcpus", c.c_int), ("tids", c.POINTER(c.c_int))]


def main(paths):
    kshark, context, guests = c.CDLL("libkshark.so.2"), c.c_void_p(), c.POINTER(Guest)()
    assert kshark.kshark_instance(c.byref(context))
    names = {kshark.kshark_open(context, os.fsencode(path)): os.path.basename(path) for path in paths}
    assert min(names) == 0
    count = kshark.kshark_tracecmd_get_hostguest_mapping(c.byref(guests))
    json.dump({names[guest.guest]: [names[guest.host], guest.name.decode(), guest.tids[:guest.n_vcpus]]
               for guest in (guests[index] for index in range(count))}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1:])
