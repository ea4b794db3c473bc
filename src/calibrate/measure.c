// SPDX-License-Identifier: LGPL-2.1-or-later
#include "calibrate/measure.h"

#include <math.h>
#include <signal.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "calibrate/trial.h"
#include "clock/select.h"
#include "overhead/median.h"

/* An interrupt may pass through the probed function too, in this thread's name. */
#define COUNT_TOLERANCE 0.01

struct samples {
	GArray *costs[N_MEASURED_KINDS]; /* ns for one event, from each trial whose count was right
					  */
	GArray *bare;			 /* ns for one call */
};

/* A blocked signal is pending even if it is ignored, as SIGHUP is under nohup. */
static bool told_to_stop(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	struct sigaction action;
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		if (sigismember(&pending, signals[i]) && !sigaction(signals[i], NULL, &action) &&
		    action.sa_handler != SIG_IGN)
			return true;
	return false;
}

static void cost_give_up(struct cost *cost, int status, const struct error *why)
{
	cost->status = status == -ENOTSUP ? COST_MISSING
		       : status == -EBUSY ? COST_BUSY
					  : COST_FAILED;
	g_strlcpy(cost->reason, why->text, sizeof(cost->reason));
}

static int kind_sample(struct rig *rig, enum probe_kind kind, struct cost *cost,
		       struct samples *samples, struct error *err)
{
	struct trial trial = {0};
	const int status = trial_run(rig, kind, &trial, err);

	if (status == -ENOTRECOVERABLE)
		return status;
	if (status) {
		cost_give_up(cost, status, err);
		return 0;
	}

	const double written = (double)trial.n_written / (double)trial.n_expected;

	cost->n_expected += trial.n_expected;
	cost->n_written += trial.n_written;
	g_array_append_val(samples->bare, trial.bare_ns);
	if (fabs(written - 1) <= COUNT_TOLERANCE) {
		const double ns =
			(trial.traced_ns - trial.bare_ns) / (written * kind_events_per_call(kind));

		g_array_append_val(samples->costs[kind], ns);
	}
	return 0;
}

/* Each round has every kind, so that a slow spell of the machine falls on all alike. */
static int rounds_run(struct rig *rig, void (*progress)(double), struct calibration *calibration,
		      struct samples *samples, struct error *err)
{
	const int n_trials = calibration->n_rounds * N_MEASURED_KINDS;

	calibration->cpu = rig->cpu;
	g_strlcpy(calibration->clock, rig->clock, sizeof(calibration->clock));
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++) {
		const int status = rig_prepare(rig, kind, err);

		calibration->costs[kind].status = COST_MEASURED;
		if (status)
			cost_give_up(&calibration->costs[kind], status, err);
	}
	for (int i = 0; i < n_trials; i++) {
		/* Each round starts with another kind. */
		const enum probe_kind kind = (i + i / N_MEASURED_KINDS) % N_MEASURED_KINDS;
		struct cost *cost = &calibration->costs[kind];

		if (told_to_stop())
			return error_set(err, -EINTR, "interrupted");
		if (cost->status == COST_MEASURED && kind_sample(rig, kind, cost, samples, err))
			return -ENOTRECOVERABLE;
		progress((double)i / n_trials);
	}
	return 0;
}

static void cost_conclude(struct cost *cost, GArray *samples, int n_rounds)
{
	if (cost->status != COST_MEASURED)
		return;
	if ((int)samples->len < MAX(MEDIAN_MIN_SAMPLES, n_rounds / 2)) {
		cost->status = COST_FAILED;
		g_snprintf(cost->reason, sizeof(cost->reason),
			   "the count of events was wrong in %d of %d rounds",
			   n_rounds - (int)samples->len, n_rounds);
		return;
	}

	const struct median median = median_of((double *)samples->data, samples->len);

	/* Only noise makes a loop faster for being traced. */
	cost->ns = CLAMP(median.value, 0, CALIBRATION_MAX_NS);
	cost->low_ns = CLAMP(median.low, 0, CALIBRATION_MAX_NS);
	cost->high_ns = CLAMP(median.high, 0, CALIBRATION_MAX_NS);
}

static void conclude(struct calibration *calibration, const struct samples *samples)
{
	const GArray *bare = samples->bare;
	struct utsname names;

	uname(&names);
	g_strlcpy(calibration->kernel, names.release, sizeof(calibration->kernel));
	g_strlcpy(calibration->architecture, names.machine, sizeof(calibration->architecture));
	calibration->call_ns = clock_median((double *)bare->data, bare->len);
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++)
		cost_conclude(&calibration->costs[kind], samples->costs[kind],
			      calibration->n_rounds);
}

/* Signals wait, so that there is one way out, and it cleans up. */
static int sample_undisturbed(void (*progress)(double), struct calibration *calibration,
			      struct samples *samples, struct error *err)
{
	sigset_t all, before;
	struct error leftover;
	struct rig rig;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	int status = rig_open(&rig, err);

	if (!status)
		status = rounds_run(&rig, progress, calibration, samples, err);
	progress(1);
	/* Said here, as a signal may be about to end the process. */
	if (rig_close(&rig, &leftover)) {
		text_complain("%s", leftover.text);
		status = status ? status : error_set(err, -EIO, "tracefs is not as it was");
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return status;
}

int calibration_measure(int n_rounds, void (*progress)(double fraction),
			struct calibration *calibration, struct error *err)
{
	struct samples samples = {.bare = g_array_new(FALSE, FALSE, sizeof(double))};

	*calibration = (struct calibration){.n_rounds = n_rounds};
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++)
		samples.costs[kind] = g_array_new(FALSE, FALSE, sizeof(double));

	const int status = sample_undisturbed(progress, calibration, &samples, err);

	if (!status)
		conclude(calibration, &samples);
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++)
		g_array_unref(samples.costs[kind]);
	g_array_unref(samples.bare);
	return status;
}
