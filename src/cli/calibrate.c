// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/cli.h"

static int calibrate_run(G_GNUC_UNUSED struct invocation *call, struct error *err)
{
	return error_set(err, -ENOSYS, "calibrate is not built yet");
}

const struct command calibrate_command = {
	.name = "calibrate",
	.summary = "Measure what tracing costs on this machine.",
	.run = calibrate_run,
};
