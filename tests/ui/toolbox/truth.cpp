// SPDX-License-Identifier: LGPL-2.1-or-later
#include "truth.hpp"

#include "windows.hpp"

namespace {

/* Between samples, the generator's clocks wander a little from the straight line. */
constexpr qint64 GENERATED_TOLERANCE = 20;

QStringList traceCmd(const QStringList &arguments)
{
	QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
	QProcess process;

	environment.remove("LD_PRELOAD");
	process.setProcessEnvironment(environment);
	process.start("trace-cmd", arguments);
	if (!process.waitForFinished() || process.exitStatus() || process.exitCode())
		abandon("trace-cmd failed: " + arguments.join(' '));
	return QString(process.readAllStandardOutput()).split('\n');
}

/* Without the line of column names. */
QVector<QStringList> tsvRows(const QString &path)
{
	QVector<QStringList> rows;

	for (const QString &line : QString(contentOf(path)).split('\n', Qt::SkipEmptyParts).mid(1))
		rows << line.split('\t');
	return rows;
}

/* As the kernel writes them: "0-2,5". */
QString cpuList(const QJsonArray &cpus)
{
	QStringList runs;

	for (int first = 0, last; first < cpus.size(); first = last + 1) {
		for (last = first; cpus.at(last + 1).toInt(-1) == cpus[last].toInt() + 1;)
			last++;
		runs << QString::number(cpus[first].toInt());
		if (last > first)
			runs.last() += '-' + QString::number(cpus[last].toInt());
	}
	return runs.join(',');
}

} // namespace

QString generated(const QString &path)
{
	return GENERATED_DIR "/" + path;
}

QByteArray contentOf(const QString &path)
{
	QFile file(path);

	if (!file.open(QIODevice::ReadOnly))
		abandon("cannot read " + path);
	return file.readAll();
}

const Events &reportedEvents(const QString &path)
{
	static const QRegularExpression format(
		R"(^ *(.*?)-(\d+) +\[(\d+)\] +(?:\S+ +)?(\d+)\.(\d{9}): (\w+): *(.*))");
	static std::map<QString, Events> cache;
	const QString file = QFileInfo(path).fileName();
	Events &events = cache[path];

	if (!events.isEmpty())
		return events;
	for (const QString &line : traceCmd({"report", "-t", "-i", path}))
		if (const auto match = format.match(line); match.hasMatch())
			events.append({file, match.captured(3).toInt(), match.captured(2).toInt(),
				       match.captured(4).toLongLong() * SEC +
					       match.captured(5).toLongLong(),
				       match.captured(1), match.captured(6),
				       match.captured(7).simplified()});
	if (events.isEmpty())
		abandon("trace-cmd reports no events in " + path);
	return events;
}

Times reportedTimes(const QString &path, qint64 shift)
{
	Times times;

	for (const Event &event : reportedEvents(path))
		times[event.cpu] << event.time + shift;
	return times;
}

QVector<QVector<ClockSample>> dumpedSamples(const QString &path)
{
	const QRegularExpression count(R"((\d+) \[samples count)"),
		sample(R"((-?\d+) 1 0 (\d+)\[offset)");
	const QString dump = traceCmd({"dump", "--options", "-i", path}).join('\n');
	QRegularExpressionMatchIterator samples = sample.globalMatch(dump);
	QVector<QVector<ClockSample>> vcpus;

	for (auto counts = count.globalMatch(dump); counts.hasNext();) {
		vcpus.append(QVector<ClockSample>(counts.next().captured(1).toInt()));
		for (ClockSample &each : vcpus.last()) {
			const QRegularExpressionMatch match = samples.next();

			each = {match.captured(2).toLongLong(), match.captured(1).toLongLong()};
		}
	}
	return vcpus;
}

Times caseTimes(const QString &name, const QString &role)
{
	enum {
		CASE,
		ROLE,
		CPU,
		STORED,
		EXPECTED
	};
	Times times;

	for (const QStringList &row : tsvRows(generated("clock-cases/expected.tsv")))
		if (row[CASE] == name && row[ROLE] == role)
			times[row[CPU].toInt()] << row[EXPECTED].toLongLong();
	return times;
}

QString timeFaults(const QString &file, const Times &expected, qint64 tolerance)
{
	const Times loaded = loadedTimes(file);

	if (expected.isEmpty() || loaded.keys() != expected.keys())
		return QString("%1 has events on %2 CPUs, not %3. ")
			.arg(file)
			.arg(loaded.size())
			.arg(expected.size());
	for (const int cpu : expected.keys()) {
		const QVector<qint64> got = loaded[cpu], wanted = expected[cpu];
		const QString where = QString("%1, CPU %2: ").arg(file).arg(cpu);

		if (got.size() != wanted.size())
			return where +
			       QString("%1 events, not %2. ").arg(got.size()).arg(wanted.size());
		for (int i = 0; i < got.size(); i++)
			if (qAbs(got[i] - wanted[i]) > tolerance)
				return where + QString("event %1 is at %2, not %3. ")
						       .arg(i)
						       .arg(got[i])
						       .arg(wanted[i]);
	}
	return {};
}

Generated::Generated(const QString &name) : _folder(generated(name))
{
	const QJsonDocument truth = QJsonDocument::fromJson(contentOf(path("truth.json")));

	_files = truth["files"].toArray();
	_vcpus = truth["vcpus"].toArray();
}

QJsonObject Generated::machine(const QString &name) const
{
	for (const QJsonValue &file : _files)
		if (file["name"] == name)
			return file.toObject();
	abandon(_folder + " has no machine " + name);
}

int Generated::nEvents() const
{
	int total = 0;

	for (const QJsonValue &file : _files)
		total += file["events"].toInt();
	return total;
}

Times Generated::timesIn(const QString &guest, TruthColumn column, qint64 shift) const
{
	Times times;

	for (const QStringList &row : tsvRows(path("truth-" + guest + ".tsv")))
		times[row[CPU].toInt()] << row[column].toLongLong() + shift;
	return times;
}

QString Generated::guestTimeFaults() const
{
	QString faults;

	for (const QJsonValue &file : _files)
		if (!file["host"].isUndefined())
			faults +=
				timeFaults(file["file"].toString(),
					   trueTimes(file["name"].toString()), GENERATED_TOLERANCE);
	return faults;
}

QVector<Interval> Generated::intervals() const
{
	QVector<Interval> all;

	for (const QStringList &row : tsvRows(path("truth-states.tsv")))
		all.append({row[0], row[1].toInt(), row[2].toLongLong(), row[3].toLongLong(),
			    row[4], row[5].toInt(), row[6].toInt()});
	return all;
}

qint64 Generated::timeIn(const QStringList &states, const QString &guest, int vcpu,
			 Range range) const
{
	qint64 total = 0;

	for (const Interval &each : intervals())
		if (each.guest == guest && each.vcpu == vcpu && states.contains(each.state))
			total += qMax(0LL, qMin(each.end, range.to) - qMax(each.start, range.from));
	return total;
}

int Generated::hostTid(const QString &guest, int vcpu) const
{
	return machine(guest).value("host_tids")[vcpu].toInt();
}

QString Generated::task(const QString &machineName, int pid) const
{
	const QString number = QString::number(pid);

	return machine(machineName).value("tasks")[number].toString() + '-' + number;
}

int Generated::guestPid(const QString &guest, int vcpu, qint64 time) const
{
	const QVector<qint64> times = trueTimes(guest).value(vcpu);
	int index = 0;

	/* The next event is the task's own, even if it is the switch away from it. */
	for (const Event &event : reportedEvents(path(machine(guest).value("file").toString())))
		if (event.cpu == vcpu && times[index++] > time)
			return event.pid;
	abandon(guest + " has no later event");
}

QStringList Generated::vcpuRows() const
{
	QStringList rows;

	for (const QJsonValue &vcpu : _vcpus) {
		rows << QString("%1 | %2 | %3 | %4")
				.arg(vcpu["guest"].toString())
				.arg(vcpu["vcpu"].toInt())
				.arg(task("host", vcpu["host_tid"].toInt()),
				     cpuList(vcpu["host_cpus"].toArray()));
	}
	return rows;
}

QString Generated::combo(const QString &guest, int vcpu, const QString &hostBuffer) const
{
	return comboName(machine(guest).value("file").toString(), vcpu, hostBuffer,
			 hostTid(guest, vcpu));
}
