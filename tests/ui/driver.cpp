// SPDX-License-Identifier: LGPL-2.1-or-later
/* Preloaded into KernelShark: runs the scenario that the environment names, then quits. */
#include "driver.hpp"

#include "scenario.hpp"

namespace {

constexpr int POLL_MS = 20;

using Steps = QMap<QPair<QString, Phase>, void (*)()>;

Steps &steps()
{
	static Steps all;

	return all;
}

auto stepOf(Phase phase)
{
	return steps().value({qEnvironmentVariable("VMSHARK_SCENARIO"), phase});
}

void run()
{
	Window test;

	settle();

	const int nFailures = QTest::qExec(&test);

	saveScreenshots("end");
	if (nFailures)
		abandon("the scenario failed");
	chooseMenu({"File", "Quit"});
	/* KernelShark would also exit with 0 if this module had never been loaded. */
	writeFile(scratchPath("passed"), {});
}

void poll(void (*task)(QTimer *))
{
	auto *timer = new QTimer(qApp);

	QObject::connect(timer, &QTimer::timeout, [=] { task(timer); });
	timer->start(POLL_MS);
}

void start()
{
	if (!stepOf(Phase::LOADED))
		abandon("VMSHARK_SCENARIO names no scenario");
	if (const auto prepare = stepOf(Phase::BEFORE_LOAD))
		prepare();
	poll([](QTimer *) { serveDialogs(); });
	poll([](QTimer *timer) {
		/* Files on the command line load before the main loop starts. */
		const bool isIdle = QThread::currentThread()->loopLevel() == 1 && !isBusy();
		/* A dialog's loop takes a turn to end. */
		static bool wasIdle;

		if (!std::exchange(wasIdle, isIdle) || !isIdle)
			return;
		timer->stop();
		run();
	});
}

} // namespace

void Window::scenario()
{
	stepOf(Phase::LOADED)();
}

bool registerStep(const char *scenario, Phase phase, void (*step)())
{
	steps()[{scenario, phase}] = step;
	return true;
}

Q_COREAPP_STARTUP_FUNCTION(start)
