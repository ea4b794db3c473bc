# SPDX-License-Identifier: LGPL-2.1-or-later
"""The real KernelShark, made to look like another by the names of its libraries."""
import os
import shutil
from pathlib import Path

from package.installed import SOURCE
from support.harness import FAILED, PLUGIN, TestCase, run, vmshark

VERSION, QT = os.environ["KSHARK_VERSION"], os.environ["KSHARK_QT"]
LIBKSHARK = Path(os.environ["KSHARK_LIBDIR"], f"libkshark.so.{VERSION}")
SAMPLE = SOURCE / "tests/data/two-guests"
REFUSED = "cannot load plugin"


class OtherKernelShark(TestCase):
    def setUp(self):
        self.home = self.folder()
        (self.home / "setting.ini").write_text("[General]\nnoRootWarn=true\n")
        self.env = {"HOME": self.home, "KS_USER_CACHE_DIR": self.home, "XDG_RUNTIME_DIR": self.home,
                    "QT_QPA_PLATFORM": "offscreen", "LD_LIBRARY_PATH": self.home,
                    "LD_PRELOAD": os.environ["VMSHARK_LIBASAN"], "ASAN_OPTIONS": "detect_leaks=0"}

    def load(self, plugin=PLUGIN):
        """KernelShark's stderr, once it has loaded the plugin and gone on to print its version."""
        result = run("kernelshark", "-p", plugin, "-v", env=self.env)
        self.assertIn(f"kernelshark - {VERSION}", result.stdout)
        return result.stderr

    def assert_refused(self, message):
        complaints = self.load()
        self.assertIn(message, complaints)
        self.assertIn(REFUSED, complaints)
        complaints = vmshark(SAMPLE, status=FAILED, env=self.env).stderr
        self.assertIn(message, complaints.splitlines()[-1])

    def test_the_right_one_loads_it_through_a_link(self):
        link = self.home / PLUGIN.name
        link.symlink_to(PLUGIN)
        self.assertNotRegex(self.load(link), f"vmshark:|{REFUSED}")

    def test_another_release_with_the_same_soname(self):
        (self.home / "libkshark.so.2").symlink_to(shutil.copy(LIBKSHARK, self.home / "libkshark.so.2.99.0"))
        self.assert_refused(f"vmshark: built for KernelShark {VERSION}, but this is KernelShark 2.99.0; rebuild")

    def test_another_qt(self):
        self.env["LD_PRELOAD"] += f":{shutil.copy(LIBKSHARK, self.home / 'libQt9Core.so.9')}"
        self.assert_refused(f"vmshark: built for Qt {QT}, but this KernelShark uses Qt 9; rebuild")

    def test_another_soname_behind_a_wrapper_script(self):
        library = shutil.copy(LIBKSHARK, self.home / "libkshark.so.3.0.0")
        wrapper = self.home / "kernelshark"
        wrapper.write_text(f"#!/bin/sh\nLD_PRELOAD=$LD_PRELOAD:{library} exec /bin/true\n")
        wrapper.chmod(0o755)
        result = vmshark(SAMPLE, status=FAILED, env={**self.env, "PATH": self.home})
        self.assertIn("but this is KernelShark 3.0.0", result.stderr)

    def test_the_check_needs_none_of_kernelsharks_libraries(self):
        for module in PLUGIN, PLUGIN.with_name("vmshark-shim.so"):
            self.assertNotRegex(run("readelf", "--dynamic", module).stdout, "libkshark|libQt")

    def test_a_plugin_without_its_body(self):
        complaints = self.load(shutil.copy(PLUGIN, self.home))
        self.assertIn(f"vmshark: {self.home}/vmshark-window.so: cannot open", complaints)
        self.assertIn(REFUSED, complaints)
