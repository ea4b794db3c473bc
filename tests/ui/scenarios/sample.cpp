// SPDX-License-Identifier: LGPL-2.1-or-later
#include "sample.hpp"

namespace sample {

QStringList combos()
{
	return {comboName(GUEST1, 0, HOST, 168), comboName(GUEST1, 1, HOST, 169),
		comboName(GUEST2, 0, HOST, 217), comboName(GUEST2, 1, HOST, 218)};
}

QString path(const QString &file)
{
	return SAMPLE_DIR "/" + file;
}

qint64 lag(const QString &file)
{
	constexpr __int128 TSC_MULTIPLIER = 878170597;
	constexpr int TSC_SHIFT = 31;
	const QMap<QString, qint64> tscOffsets = {{GUEST1, 30096913182}, {GUEST2, 55158273327}};

	return qint64(tscOffsets[file] * TSC_MULTIPLIER >> TSC_SHIFT);
}

QString timeFaults(Clock clock, const QStringList &files)
{
	constexpr qint64 ROUNDING = 1;
	QString faults;

	for (const QString &file : files)
		faults += ::timeFaults(
			file, reportedTimes(path(file), clock == Clock::RAW ? -lag(file) : 0),
			ROUNDING);
	return faults;
}

int count(const std::function<bool(const Event &)> &test)
{
	int total = 0;

	for (const QString &file : FILES) {
		const Events &events = reportedEvents(path(file));

		total += int(std::count_if(events.begin(), events.end(), test));
	}
	if (!total)
		abandon("no event of the sample matches, so the check would prove nothing");
	return total;
}

} // namespace sample
