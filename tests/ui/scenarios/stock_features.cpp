// SPDX-License-Identifier: LGPL-2.1-or-later
/* KernelShark's own features, on the streams that vmshark loads. */
#include "sample.hpp"

using namespace sample;

namespace {

/* trace-cmd prints the wrong letters for task states. */
QString comparable(const Event &event)
{
	static const QRegularExpression state(R"(\] \S+ ==>)");

	return event.identity().replace(state, "] ==>");
}

/* Filters are set for one stream, and must leave the others alone. */
void verifyListed(const QString &file, const std::function<bool(const Event &)> &passes)
{
	const auto isListed = [&](const Event &event) {
		return event.file != file || passes(event);
	};

	QCOMPARE(nListed(), count(isListed));
}

void clearFilters()
{
	chooseMenu({"Filter", "Clear all filters"});
	QCOMPARE(nListed(), N_EVENTS);
}

void zoomToLatencies()
{
	zoomTo({46 * SEC, 46200 * MSEC});
	zoomTo({46100 * MSEC, 46120 * MSEC});
}

void togglePlugin(const QString &name)
{
	CheckLists({"Tools", "Manage Plotting plugins"}).toggleInAll(name).apply();
}

} // namespace

SCENARIO(list_text)
{
	QMap<QPair<QString, int>, QQueue<Event>> reported;

	for (const QString &file : FILES)
		for (const Event &event : reportedEvents(path(file)))
			reported[{file, event.cpu}].enqueue(event);
	QCOMPARE(nListed(), N_EVENTS);
	for (const Event &event : listedEvents()) {
		QQueue<Event> &ofCpu = reported[{event.file, event.cpu}];

		QVERIFY(!ofCpu.isEmpty());

		const Event expected = ofCpu.dequeue();

		QCOMPARE(comparable(event), comparable(expected));
		if (expected.task != "<...>")
			QCOMPARE(event.task, expected.task);
	}
}

SCENARIO(search_columns)
{
	QCOMPARE(search("Info", "EXIT_HLT"),
		 count([](const Event &event) { return event.info.contains("EXIT_HLT"); }));
	QCOMPARE(selectedEvent().name, "kvm_exit");

	/* This one runs on several threads. */
	QCOMPARE(search("Task", "CPU 1/KVM"),
		 count([](const Event &event) { return event.task == "CPU 1/KVM"; }));
	QCOMPARE(selectedEvent().task, "CPU 1/KVM");
}

SCENARIO(filters)
{
	CheckLists({"Filter", "Show tasks"}).tickOnly(streamOf(HOST), "168").apply();
	verifyListed(HOST, [](const Event &event) {
		/* sched_events gives a switch to the task that comes in. */
		return event.name == "sched_switch" ? event.info.contains("==> CPU 0/KVM:168 ")
						    : event.pid == 168;
	});
	clearFilters();

	CheckLists({"Filter", "Show CPUs"}).tickOnly(streamOf(GUEST1), "CPU 1").apply();
	verifyListed(GUEST1, [](const Event &event) { return event.cpu == 1; });
	clearFilters();

	const auto isIdle = [](const Event &event) { return event.name == "cpu_idle"; };

	CheckLists({"Filter", "Show events"}).tickOnly(streamOf(GUEST2), "cpu_idle").apply();
	verifyListed(GUEST2, isIdle);
	/* From here on it is our loader that applies the filter. */
	switchClock(Clock::RAW);
	verifyListed(GUEST2, isIdle);
	clearFilters();
}

SCENARIO(advanced_filter)
{
	chooseMenu({"Filter", "TEP Advance Filtering"});

	QWidget *dialog = awaitWindow("KsAdvFilteringDialog");

	typeInto(childWhere<QLineEdit>(dialog, "field for the filter",
				       [=](QObject *each) { return each->parent() == dialog; }),
		 "sched/sched_migrate_task:dest_cpu==2");
	press(button(dialog, "Apply"));
	settle();
	verifyListed(HOST, [](const Event &event) {
		return event.name == "sched_migrate_task" && event.info.endsWith("dest_cpu=2");
	});
	VERIFY_NONE(sample::timeFaults());
	QCOMPARE(comboPlots(), combos());
	clearFilters();
}

SCENARIO(task_plot)
{
	zoomToLatencies();

	const int nInCombos = nLatencyBoxes();

	CheckLists({"Plots", "Tasks"}).tickOnly(streamOf(HOST), "168").apply();
	QVERIFY(plots().contains("trace.dat task 168"));

	const int nBoxes = nLatencyBoxes();

	QVERIFY(nBoxes > nInCombos);
	/* sched_events points into the entries, which each switch makes anew. */
	switchClock(Clock::RAW);
	switchClock(Clock::HOST);
	QCOMPARE(nLatencyBoxes(), nBoxes);
}

SCENARIO(kvm_combo_dialog)
{
	CheckLists vcpus({"Plots", "KVM Combo plots"}, "KsComboPlotDialog");

	choose(child<QComboBox>(vcpus.dialog()), GUEST2);
	vcpus.tickOnly(0, "vCPU 1*").apply();
	QCOMPARE(comboPlots(), QStringList({combos()[3]}));
	doubleClickVcpu("guest1", 0);
	QCOMPARE(comboPlots(), QStringList({combos()[3], combos()[0]}));
}

SCENARIO(time_offset)
{
	chooseMenu({"Tools", "Add Time Offset"});

	QWidget *dialog = awaitWindow("KsWidgetsLib::KsTimeOffsetDialog");

	typeInto(child<QDoubleSpinBox>(dialog), "1500");
	press(button(dialog, "OK"));
	settle();

	/* KernelShark 2.2.1 moves the first stream, whichever one its dialog names. */
	const Times moved = reportedTimes(path(HOST), 1500 * USEC);

	VERIFY_NONE(::timeFaults(HOST, moved, 1) +
		    sample::timeFaults(Clock::HOST, {GUEST1, GUEST2}));
	switchClock(Clock::RAW);
	VERIFY_NONE(::timeFaults(HOST, moved, 1) +
		    sample::timeFaults(Clock::RAW, {GUEST1, GUEST2}));
}

SCENARIO(manage_plugins)
{
	zoomToLatencies();

	const int nBoxes = nLatencyBoxes();

	QVERIFY(nBoxes);
	togglePlugin("sched_events");
	QCOMPARE(nLatencyBoxes(), 0);
	togglePlugin("sched_events");
	QCOMPARE(nLatencyBoxes(), nBoxes);

	/* Turning off our drawing must neither take the streams away nor break the dock. */
	togglePlugin("*vmshark*");
	VERIFY_NONE(sample::timeFaults());
	QCOMPARE(vcpuRows(), VCPU_ROWS);
	doubleClickVcpu("guest1", 0);
	QCOMPARE(comboPlots(), combos());
}

/* Of those in the middle of the sample, which leave room to zoom. */
static Range longestTimeInGuest(int tid)
{
	Range longest = {};
	qint64 entered = 0;

	for (const Event &event : reportedEvents(path(HOST))) {
		if (event.pid != tid || event.time < 47 * SEC || event.time > 52 * SEC)
			continue;
		if (entered && event.time - entered > longest.to - longest.from)
			longest = {entered, event.time};
		entered = event.name == "kvm_entry" ? event.time : 0;
	}
	return longest;
}

SCENARIO(hovering)
{
	/* The first event of guest2 has no other close to it. */
	const Event &event = reportedEvents(path(GUEST2)).first();
	const QString plot = QString("%1 cpu %2").arg(GUEST2).arg(event.cpu);

	zoomTo({visibleRange().from, event.time + 100 * MSEC});
	zoomTo({visibleRange().from, event.time + 2 * MSEC});

	const QString bar = hover(plot, event.time).join('|');

	for (const QString &part :
	     {QString("%1-%2").arg(event.task).arg(event.pid), event.name, event.info})
		QVERIFY2(bar.contains(part), qPrintable(bar + " lacks " + part));

	/* Between events, KernelShark asks for the task of an entry that it has made up. */
	const Range gap = longestTimeInGuest(168);

	press(button(mainWindow(), "- -"));
	zoomTo({gap.from - 200 * MSEC, gap.to + 200 * MSEC});
	zoomTo({gap.from - 5 * MSEC, gap.to + 5 * MSEC});

	const QStringList between = hover("trace.dat task 168", (gap.from + gap.to) / 2);

	QVERIFY2(between.contains("CPU 0/KVM-168") && !between.join('|').contains("kvm_"),
		 qPrintable(between.join('|')));
}
