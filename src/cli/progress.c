// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"

#define FIRST_DELAY_US 500000
#define INTERVAL_US 100000
#define ERASE_LINE "\r\033[K"

static gint64 due;
static bool shown;

void progress_show(const char *action, const char *subject, double fraction)
{
	const gint64 now = g_get_monotonic_time();

	if (!due)
		due = now + FIRST_DELAY_US;
	if (now < due)
		return;
	due = now + INTERVAL_US;
	if (!isatty(STDERR_FILENO))
		return;

	g_autofree char *safe = text_escaped(subject);

	fprintf(stderr, ERASE_LINE "%s %s: %.0f%%", action, safe, 100 * fraction);
	shown = true;
}

void progress_clear(void)
{
	if (shown)
		fputs(ERASE_LINE, stderr);
	shown = false;
}

static bool show_reading(G_GNUC_UNUSED void *context, const struct machine *machine,
			 double fraction)
{
	progress_show("reading", machine->name, fraction);
	return true;
}

const struct progress cli_progress = {show_reading, NULL};

void cli_read(struct session *session, unsigned wants)
{
	session_read(session, wants, &cli_progress);
	progress_clear();
}
