# SPDX-License-Identifier: LGPL-2.1-or-later
"""The desktop entry and the MIME type, as GLib's own tools see them."""
import configparser
import shutil
from xml.etree import ElementTree

from package.installed import SAMPLE, InstallCase
from support.harness import run

TYPE = "application/x-trace-cmd"


class Desktop(InstallCase):
    def setUp(self):
        self.prefix = self.install()
        self.entry = self.prefix / "share/applications/vmshark.desktop"
        run("update-mime-database", self.prefix / "share/mime", env={"PKGSYSTEM_ENABLE_FSYNC": 0})
        run("update-desktop-database", self.entry.parent)
        self.env = self.windowless_kernelshark()
        self.env |= {"PATH": f"{self.prefix}/bin:{self.env['PATH']}",
                     "XDG_DATA_DIRS": f"{self.prefix}/share:/usr/share", "XDG_DATA_HOME": None,
                     "XDG_CONFIG_HOME": None, "DBUS_SESSION_BUS_ADDRESS": "disabled:"}

    def content_type(self, path):
        return run("gio", "info", "-a", "standard::content-type", path, env=self.env).stdout.split()[-1]

    def test_the_entry_is_valid(self):
        self.assertEqual(run("desktop-file-validate", self.entry).stdout, "")

    def test_the_entry_has_its_icon(self):
        entry = configparser.ConfigParser(interpolation=None)
        entry.read(self.entry)
        icon = self.prefix / f"share/icons/hicolor/scalable/apps/{entry['Desktop Entry']['Icon']}.svg"
        self.assertEqual(ElementTree.parse(icon).getroot().tag, "{http://www.w3.org/2000/svg}svg")

    def test_content_decides_the_type(self):
        trace, folder = self.prefix / SAMPLE / "trace.dat", self.folder()
        (folder / "other.dat").write_bytes(b"\x17\x08\x44tracks\0")
        self.assertEqual(self.content_type(trace), TYPE)
        self.assertEqual(self.content_type(shutil.copy(trace, folder / "monday")), TYPE)
        self.assertNotEqual(self.content_type(folder / "other.dat"), TYPE)

    def test_opening_a_trace_starts_the_window(self):
        result = run("gio", "open", self.prefix / SAMPLE / "trace-guest2.dat", env=self.env)
        self.assert_opened_sample(result.stdout, self.prefix)
