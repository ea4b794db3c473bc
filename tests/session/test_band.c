// SPDX-License-Identifier: LGPL-2.1-or-later
/* The true offset lies inside the band that the drift plot shows. */
#include <inttypes.h>

#include "base/array.h"
#include "session/drift.h"
#include "session/prepare.h"
#include "support/generated.h"

static GArray *band_of(struct session *session, const char *name, int vcpu)
{
	assert_true(session_read(session, WANT_CENSUS | WANT_ALIGNMENT | WANT_MEASUREMENT, NULL));

	const struct machine *guest = session_find(session, name);

	assert_true(guest->alignment.fit.n_bands);
	return drift_band(session, guest, guest->alignment.fit.n_bands > 1 ? vcpu : 0);
}

/* False where the band claims nothing. */
static bool assert_inside(const GArray *band, int64_t time, int64_t offset)
{
	const struct drift_span *spans = (const struct drift_span *)band->data;
	const size_t next = PARTITION_POINT(i, 0, band->len, spans[i].time <= time);

	if (!next || next == band->len || !spans[next - 1].claimed || !spans[next].claimed)
		return false;

	const struct drift_span a = spans[next - 1], b = spans[next];

	assert_in_range(offset, a.low + (b.low - a.low) * (time - a.time) / (b.time - a.time),
			a.high + (b.high - a.high) * (time - a.time) / (b.time - a.time));
	return true;
}

static void check_generated(const char *options)
{
	struct generated generated = generated_open(options);
	g_autoptr(GArray) band = band_of(generated.session, "vm0", 0);
	FILE *table = generated_table(&generated, "truth-vm0.tsv");
	int64_t stored, time, n_events = 0, n_claimed = 0;

	// NOLINTNEXTLINE(cert-err34-c)
	for (; fscanf(table, "%*d %" SCNd64 " %" SCNd64, &stored, &time) == 2; n_events++)
		n_claimed += assert_inside(band, time, time - stored);
	assert_true(n_claimed > n_events * 9 / 10);
	fclose(table);
	generated_close(&generated);
}

TEST(generated_sessions_with_noisy_samples)
{
	for (int seed = 1; seed <= 4; seed++) {
		g_autofree char *options = g_strdup_printf(
			"--guests=1 --bias-ns=20000 --jitter-ns=3000 --outlier-rate=0.04 "
			"--drift-ppm=30 --seed=%d --seconds=%d",
			seed, seed);

		check_generated(options);
	}
}

/* The offset is in ABOUT.txt after `label`, and holds throughout. */
static void check_recording(const char *name, const char *label)
{
	g_autofree char *folder =
		g_build_filename(g_getenv("VMSHARK_CORPUS"), "recordings", name, NULL);
	g_autofree char *path = g_build_filename(folder, "ABOUT.txt", NULL), *about = NULL;
	struct opened opened;
	struct session *session = folder_open(folder, &opened);

	assert_true(g_file_get_contents(path, &about, NULL, NULL));

	const int64_t offset = g_ascii_strtoll(strstr(about, label) + strlen(label), NULL, 10);

	for (int vcpu = 0; vcpu < machine_n_vcpus(session_find(session, "guest1")); vcpu++) {
		g_autoptr(GArray) band = band_of(session, "guest1", vcpu);
		guint n_claimed = 0;

		array_for_each(const struct drift_span, span, band)
			n_claimed += assert_inside(band, span->time, offset);
		assert_true(n_claimed > band->len / 2);
	}
	opened_clear(&opened);
}

TEST(real_recordings_with_the_ptp_protocol)
{
	const char *corpus = g_getenv("VMSHARK_CORPUS");

	if (!corpus || !*corpus)
		skip();
	check_recording("ptp", "host - guest = ");
	check_recording("ptp-mono", "host - guest = ");
	check_recording("ptp-tsc", "tsc-offset -");
	check_recording("ptp-no-vcpu-map", "tsc-offset -");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generated_sessions_with_noisy_samples),
		cmocka_unit_test(real_recordings_with_the_ptp_protocol),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
