// SPDX-License-Identifier: LGPL-2.1-or-later
/* A cancel, at every moment at which one is possible, leaves nothing in the target folder. */
#include "out/attach.h"
#include "out/export.h"
#include "session/vcpus.h"
#include "support/generated.h"

typedef int (*writer)(struct session *session, const char *path, const struct progress *progress,
		      struct error *err);

static bool count_down(void *left, G_GNUC_UNUSED const struct machine *machine, double fraction)
{
	assert_true(fraction >= 0 && fraction < 1.001);
	return (*(int *)left)-- > 0;
}

static int write_copies(struct session *session, const char *path, const struct progress *progress,
			struct error *err)
{
	struct attach_report report;
	const int status = attach_write(session, path, progress, &report, err);

	attach_report_clear(&report);
	return status;
}

static int write_export(struct session *session, const char *path, const struct progress *progress,
			struct error *err)
{
	struct export_job job = {.session = session, .path = path, .n_stalls = 1};
	const int status = export_prepare(&job, progress, err);

	if (status)
		return status;

	g_autoptr(GPtrArray) vcpus = session_vcpus(session, WANT_EXITS | WANT_TIMELINES, progress);

	job.vcpus = vcpus;
	return vcpus ? export_write(&job, progress, err) : -ECANCELED;
}

static int count_files(const char *folder)
{
	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
	int n = 0;

	while (g_dir_read_name(files))
		n++;
	return n;
}

static void cancel_ever_later(writer run, const char *name, int n_files)
{
	struct generated input = generated_open("--seconds=0.02 --guests=2 --bias-ns=30000");
	struct generated output = {.folder = g_dir_make_tmp("vmshark-test.XXXXXX", NULL)};
	g_autofree char *path = g_build_filename(output.folder, name, NULL);
	int n_cancels = 0;

	for (;; n_cancels++) {
		struct error err;
		struct session *session = session_reopen(input.session, &err);
		int left = n_cancels;
		const int status = run(session, path, &(struct progress){count_down, &left}, &err);

		session_free(session);
		assert_int_equal(status, left < 0 ? -ECANCELED : 0);
		assert_int_equal(count_files(output.folder), status ? 0 : n_files);
		if (!status)
			break;
	}
	assert_true(n_cancels > 4);
	generated_close(&input);
	generated_close(&output);
}

TEST(attach_is_cancelled)
{
	cancel_ever_later(write_copies, "", 3);
}

TEST(json_is_cancelled)
{
	cancel_ever_later(write_export, "out.json", 1);
}

TEST(csv_is_cancelled)
{
	cancel_ever_later(write_export, "out.csv", 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attach_is_cancelled),
		cmocka_unit_test(json_is_cancelled),
		cmocka_unit_test(csv_is_cancelled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
