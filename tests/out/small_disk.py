# SPDX-License-Identifier: LGPL-2.1-or-later
"""A file system of 64 KiB that only one command sees."""
import subprocess
import unittest

from support.harness import FAILED, VMSHARK, run

PRIVATELY = ("unshare", "--map-root-user", "--mount")

needs_small_disk = unittest.skipIf(subprocess.run([*PRIVATELY, "true"], capture_output=True, check=False).returncode,
                                   "this user cannot make a mount namespace")


def run_on_small_disk(folder, *args):
    """vmshark must fail. The names that it leaves in the folder are added to its stdout."""
    script = 'mount -t tmpfs -o size=64k none "$0" || exit 9; "$@"; status=$?; ls -A "$0"; exit $status'
    return run(*PRIVATELY, "sh", "-c", script, folder, VMSHARK, *args, statuses=(FAILED,))
