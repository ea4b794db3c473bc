// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Random steps, each checked against a model of what should be loaded and the generator's truth.
 * VMSHARK_SEED and VMSHARK_STEPS choose another day.
 */
#include <dlfcn.h>
#include <malloc.h>

#include <optional>
#include <random>

#include "plugin/kshark.h"
#include "scenario.hpp"
#include "toolbox/files.hpp"

namespace {

const QString HOST = "trace.dat", INSTANCE = "virt";
constexpr qint64 CLOCK_TOLERANCE = 20;
/* Painting with no graphics card takes most of a step's time. */
constexpr QSize SMALL_WINDOW(1000, 400);

struct Recording {
	QString name;
	Generated truth; /* never compressed, so that trace-cmd can read it */
	QStringList files;
	bool hasInstance;
};

const Recording &recording(int index)
{
	static const Recording all[] = {
		{"day-instance",
		 Generated("day-instance"),
		 {HOST, "trace-vm0.dat", "trace-vm1.dat"},
		 true},
		{"day-zlib", Generated("day-plain"), {HOST, "trace-vm0.dat"}, false},
	};

	return all[index];
}

struct Stream {
	QString file, buffer;
	bool isDrawnOn = true; /* by the plugin */

	QString guest() const { return file.section(QRegularExpression("[-.]"), 1, 1); }
};

struct Model {
	int index = 0; /* of the recording */
	QVector<Stream> streams;
	Clock clock = Clock::HOST;
	qint64 offset = 0; /* of the first stream */

	QStringList files() const
	{
		QStringList names;

		for (const Stream &stream : streams)
			names << stream.file;
		names.removeDuplicates();
		return names;
	}

	bool hasGuest() const { return files() != QStringList(HOST); }

	void add(const QString &file)
	{
		streams.append({file, {}});
		if (file == HOST && recording(index).hasInstance)
			streams.append({file, INSTANCE});
	}

	/* By CPU, with the times that the rows should have. */
	QMap<int, Events> events(int sd) const
	{
		const Stream &stream = streams[sd];
		const Generated &truth = recording(index).truth;
		const Times times = stream.file == HOST	  ? Times()
				    : clock == Clock::RAW ? truth.storedTimes(stream.guest(), 0)
							  : truth.trueTimes(stream.guest());
		QMap<int, Events> byCpu;

		for (Event event : reportedEvents(truth.path(stream.file))) {
			if (event.task.startsWith(INSTANCE + ':') == stream.buffer.isEmpty())
				continue;
			if (!times.isEmpty())
				event.time = times[event.cpu][byCpu[event.cpu].size()];
			event.time += sd ? 0 : offset;
			byCpu[event.cpu] << event;
		}
		return byCpu;
	}
};

int nTimesLoaded(const kshark_data_stream *ks, const QString &plugin)
{
	int n = 0;

	for (const kshark_dpi_list *item = ks->plugins; item; item = item->next)
		n += item->interface->name == plugin && (item->status & KSHARK_PLUGIN_LOADED);
	return n;
}

QString streamFaults(const Model &model, const QString &folder)
{
	if (kshark_current()->n_streams != model.streams.size())
		return QString("%1 streams, not %2")
			.arg(kshark_current()->n_streams)
			.arg(model.streams.size());
	for (int sd = 0; sd < model.streams.size(); sd++) {
		kshark_data_stream *ks = kshark_get_data_stream(kshark_current(), sd);
		const Stream &stream = model.streams[sd];
		const QString buffer = kshark_tep_is_top_stream(ks) ? "" : ks->name;

		if (ks->file != folder + '/' + stream.file || buffer != stream.buffer)
			return QString("stream %1 is %2:%3").arg(sd).arg(ks->file, buffer);
		if (nTimesLoaded(ks, "vmshark") != stream.isDrawnOn)
			return QString("the plugin is wrongly on or off in stream %1").arg(sd);
	}
	return {};
}

/* Every row's time and event, and the list's text of some. */
QString rowFaults(const Model &model)
{
	constexpr int TEXT_STRIDE = 97;
	QVector<QMap<int, Events>> left;
	qint64 previous = 0;

	for (int sd = 0; sd < model.streams.size(); sd++)
		left << model.events(sd);
	for (int row = 0, n = nListed(); row < n; row++) {
		const kshark_entry *entry = loadedEntry(row);

		if (entry->stream_id >= left.size() || left[entry->stream_id][entry->cpu].isEmpty())
			return QString("row %1 is stale").arg(row);

		const Event expected = left[entry->stream_id][entry->cpu].takeFirst();

		if (entry->ts < std::exchange(previous, entry->ts) ||
		    qAbs(entry->ts - expected.time) > CLOCK_TOLERANCE)
			return QString("row %1 is at %2, not %3")
				.arg(row)
				.arg(entry->ts)
				.arg(expected.time);
		if (row % TEXT_STRIDE)
			continue;

		const Event listed = listedEvent(row);

		if (listed.name != expected.name || listed.pid != expected.pid)
			return listed.identity() + " is listed for " + expected.identity();
	}
	for (const QMap<int, Events> &byCpu : left)
		for (const Events &events : byCpu)
			if (!events.isEmpty())
				return "no row has " + events.first().identity();
	return {};
}

QString dockFaults(const Model &model)
{
	const Recording &open = recording(model.index);
	const QStringList rows = vcpuRows();
	const bool hasHost = model.files().contains(HOST);

	if (model.hasGuest() && shownClock() != model.clock)
		return "the dock shows another clock";
	if (loadPeersButton()->isVisible() != (model.files().size() < open.files.size()))
		return "the dock is wrong about peers";
	for (const QString &row : open.truth.vcpuRows())
		if (hasHost && model.files().contains("trace-" + row.section(' ', 0, 0) + ".dat") &&
		    !rows.contains(row))
			return "the dock lacks " + row;
	if (hasHost && rows.size() != open.truth.vcpuRows().size())
		return "the dock has " + rows.join("; ");
	return {};
}

template <typename... Args> void callStock(const char *symbol, const char *className, Args... args)
{
	QObject *object = childWhere<QObject>(
		mainWindow(), className, [=](QObject *each) { return each->inherits(className); });

	reinterpret_cast<void (*)(QObject *, Args...)>(dlsym(RTLD_DEFAULT, symbol))(object,
										    args...);
}

/* The window has no control for this, and libkshark cannot load round a hole in the ids. */
void closeLastStream()
{
	auto *store = childWhere<QObject>(
		mainWindow(), "store", [](QObject *each) { return each->inherits("KsDataStore"); });

	callStock("_ZN14KsDualMarkerSM5resetEv", "KsDualMarkerSM");
	callStock("_ZN13KsTraceViewer5resetEv", "KsTraceViewer");
	callStock("_ZN12KsTraceGraph5resetEv", "KsTraceGraph");
	kshark_close(kshark_current(), kshark_current()->n_streams - 1);
	callStock("_ZN11KsDataStore6reloadEv", "KsDataStore");
	callStock("_ZN12KsTraceGraph8loadDataEP11KsDataStoreb", "KsTraceGraph", store, true);
	settle();
}

/* Each step returns false if it does not apply. */
class Day {
public:
	explicit Day(unsigned seed) : _random(seed)
	{
		for (const int index : {0, 1}) {
			scratchCopy(recording(index).name, "0/" + recording(index).name);
			/* These are kept, and must not pass for growth. */
			for (const QString &file : recording(index).files)
				reportedEvents(recording(index).truth.path(file));
		}
		writeFile(scratchPath("junk.dat"), "no trace");
	}

	void openAtRest() { open(0, HOST); }

	/* What is wrong after one more step, or nothing. */
	QString checkedStep()
	{
		_taken << step();

		const QString wrong = faults();

		return wrong.isEmpty() ? wrong : wrong + ", after: " + _taken.join(' ').right(300);
	}

	int nTaken() const { return int(_taken.size()); }

	bool hasTakenEveryKind() const
	{
		return std::all_of(steps().begin(), steps().end(), [this](const Step &kind) {
			return _taken.contains(kind.first);
		});
	}

private:
	using Step = QPair<QString, bool (Day::*)()>;

	static const QVector<Step> &steps()
	{
		static const QVector<Step> all = {
			{"open", &Day::openAny},	{"reopen", &Day::reopen},
			{"append", &Day::append},	{"append", &Day::append},
			{"peers", &Day::loadPeers},	{"close", &Day::close},
			{"clock", &Day::changeClock},	{"clock", &Day::changeClock},
			{"plugin", &Day::togglePlugin}, {"offset", &Day::addOffset},
			{"mark", &Day::markAndZoom},	{"junk", &Day::openJunk},
			{"save", &Day::save},		{"restore", &Day::restore},
			{"move", &Day::moveAndRestore},
		};

		return all;
	}

	QString step()
	{
		for (;;)
			if (const Step &chosen = steps()[below(steps().size())];
			    (this->*chosen.second)())
				return chosen.first;
	}

	QString faults() const
	{
		const QString streams = streamFaults(_model, folder());

		if (!mainWindow()->windowTitle().contains(folder()))
			return "the title is " + mainWindow()->windowTitle();
		return streams.isEmpty() ? rowFaults(_model) + dockFaults(_model) : streams;
	}

	int below(qsizetype n) { return int(_random() % n); }
	QString root() const { return scratchPath(QString::number(_nMoves)); }
	QString folder() const { return root() + '/' + recording(_model.index).name; }
	const QStringList &allFiles() const { return recording(_model.index).files; }

	void open(int index, const QString &file)
	{
		_model = {};
		_model.index = index;
		_model.add(file);
		openFile(folder() + '/' + file);
	}

	bool openAny()
	{
		const int index = below(2);

		open(index, recording(index).files[below(recording(index).files.size())]);
		return true;
	}

	bool reopen()
	{
		open(_model.index, _model.files().first());
		return true;
	}

	bool append()
	{
		const QString file = allFiles()[below(allFiles().size())],
			      path = folder() + '/' + file;

		if (!_model.files().contains(file)) {
			_model.add(file);
			appendFile(path);
		} else if (!refusalOf("Append Trace File", path).contains("open already")) {
			abandon("a file was refused for another cause than being open");
		}
		return true;
	}

	bool loadPeers()
	{
		if (_model.files().size() == allFiles().size())
			return false;
		for (const QString &file : allFiles())
			if (!_model.files().contains(file))
				_model.add(file);
		press(loadPeersButton());
		settle();
		return true;
	}

	bool close()
	{
		if (_model.streams.size() == 1)
			return false;
		_model.streams.removeLast();
		closeLastStream();
		return true;
	}

	bool changeClock()
	{
		if (!_model.hasGuest())
			return false;
		_model.clock = Clock((int(_model.clock) + 1 + below(2)) % 3);
		switchClock(_model.clock);
		return true;
	}

	bool togglePlugin()
	{
		for (Stream &stream : _model.streams)
			stream.isDrawnOn = !stream.isDrawnOn;
		CheckLists({"Tools", "Manage Plotting plugins"}).toggleInAll("*vmshark*").apply();
		return true;
	}

	bool addOffset()
	{
		constexpr int MAX_USEC = 500;

		if (_model.streams.size() == 1)
			return false;
		_model.offset = (1 + below(MAX_USEC)) * USEC;
		chooseMenu({"Tools", "Add Time Offset"});

		QWidget *dialog = awaitWindow("KsWidgetsLib::KsTimeOffsetDialog");

		typeInto(child<QDoubleSpinBox>(dialog), QString::number(_model.offset / USEC));
		press(button(dialog, "OK"));
		settle();
		return true;
	}

	/* Near the end, where the next load may have no row. */
	bool markAndZoom()
	{
		const Range all = visibleRange();
		const qint64 quarter = (all.to - all.from) / 4;

		if (showsAllEvents())
			zoomTo({all.from + quarter, all.to - quarter});
		setMarker(below(2) ? 'A' : 'B', nListed() - 1 - below(nListed() / 4));
		return true;
	}

	bool openJunk()
	{
		refusalOf(below(2) ? "Open Trace File" : "Append Trace File",
			  scratchPath("junk.dat"));
		return true;
	}

	bool save()
	{
		QFile::remove(root() + "/session.json");
		exportSession(root() + "/session.json");
		_saved = _model;
		return true;
	}

	bool restore()
	{
		if (!_saved)
			return false;
		_model = *_saved;
		importSession(root() + "/session.json");
		return true;
	}

	bool moveAndRestore()
	{
		const QString before = root();

		if (!_saved)
			return false;
		_nMoves++;
		moveFile(before, root());
		return restore();
	}

	std::mt19937 _random;
	QStringList _taken;
	Model _model;
	std::optional<Model> _saved;
	int _nMoves = 0;
};

struct Usage {
	qint64 bytes, descriptors;
};

Usage usageAtRest(Day &day)
{
	const auto sanitized = reinterpret_cast<size_t (*)()>(
		dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes"));

	day.openAtRest();
	/* KernelShark never deletes the dialogs that it has shown. */
	for (QWidget *dialog : QApplication::topLevelWidgets())
		if (dialog->inherits("KsWidgetsLib::KsCheckBoxDialog") ||
		    dialog->inherits("KsWidgetsLib::KsTimeOffsetDialog"))
			dialog->deleteLater();
	/* OpenGL's pictures are on the heap, and go by these sizes. */
	mainWindow()->resize(SMALL_WINDOW);
	settle();
	stockWidget("KsGLWidget")->resize(SMALL_WINDOW / 2);
	settle();

	const struct mallinfo2 heap = mallinfo2();

	return {qint64(sanitized ? sanitized() : heap.uordblks + heap.hblkhd),
		QDir("/proc/self/fd").count()};
}

} // namespace

SCENARIO(long_day)
{
	/* KernelShark leaks 2 kB a step itself, mostly a buffer for each thread that loads. */
	constexpr qint64 GROWTH_PER_STEP = 4000;
	const int nSteps = qEnvironmentVariable("VMSHARK_STEPS", "200").toInt(),
		  nMeasured = nSteps - nSteps / 4;
	Day day(qEnvironmentVariable("VMSHARK_SEED", "1").toUInt());

	/* The style would fill it with pictures, and it keeps their keys even when cleared. */
	QPixmapCache::setCacheLimit(0);
	mainWindow()->resize(SMALL_WINDOW);
	day.openAtRest();
	while (day.nTaken() < nSteps - nMeasured || !day.hasTakenEveryKind())
		VERIFY_NONE(day.checkedStep());

	const Usage warm = usageAtRest(day);

	for (int i = 0; i < nMeasured; i++)
		VERIFY_NONE(day.checkedStep());

	const Usage end = usageAtRest(day);

	qInfo() << "The heap grew by" << (end.bytes - warm.bytes) / nMeasured
		<< "bytes a step, from" << warm.bytes << "after" << day.nTaken() - nMeasured
		<< "steps";
	QVERIFY(end.bytes - warm.bytes < GROWTH_PER_STEP * nMeasured);
	QCOMPARE(end.descriptors, warm.descriptors);
}
