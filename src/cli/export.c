// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/cli.h"

static int export_run(G_GNUC_UNUSED struct invocation *call, struct error *err)
{
	return error_set(err, -ENOSYS, "export is not built yet");
}

const struct command export_command = {
	.name = "export",
	.summary = "Write the vCPUs' states as Trace Event JSON or CSV.",
	.run = export_run,
};
