// SPDX-License-Identifier: LGPL-2.1-or-later
// Runs the worker of Perfetto's web page, whose folder is the argument, on stdin and stdout.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));

Object.assign(globalThis, {
  self: globalThis,
  location: { href: "" },
  importScripts() {},
  XMLHttpRequest: class {
    open(method, name) {
      this.response = read(name);
    }
    send() {}
  },
});
vm.runInThisContext(read("engine_bundle.js").toString());

const port = { postMessage: (bytes) => process.stdout.write(bytes) };

self.onmessage({ data: port });
process.stdin.on("data", (data) => port.onmessage({ data }));
