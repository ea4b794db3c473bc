// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stock.hpp"

#include <dlfcn.h>

#include <QApplication>
#include <QMenuBar>
#include <QResizeEvent>
#include <QScreen>
#include <QScrollArea>
#include <QSplitter>
#include <QStyle>

#include <KsPlugins.hpp>

namespace {

constexpr char LOAD_WINDOW[] = "KsWidgetsLib::KsProgressBar";

/* A range from minus this to this is wide enough for wherever rows lie. */
constexpr int64_t FAR = INT64_MAX / 2 - (1 << 20);

/* KsDataStore, and KsSession, which is the member of KsMainWindow before it. */
struct DataStore {
	alignas(QObject) char object[sizeof(QObject)];
	kshark_entry **rows;
	ssize_t nRows;
};

struct SavedSession {
	void *const *methods;
	kshark_config_doc *document;
};

/* The start of KsGraphMark. */
struct GraphMark {
	alignas(QObject) char object[sizeof(QObject)];
	bool isSet;
	int bin, stream;
	ssize_t row;
};

/* KsPlotEntry, and the start of KsGLWidget. */
struct PlotEntry {
	Plot plot;
	const KsPlot::Graph *graph;
};

struct GlWidget {
	alignas(QWidget) char widget[sizeof(QWidget)];
	QMap<int, void *> streamPlots;
	QVector<QVector<PlotEntry>> comboPlots;
};

const QVector<QVector<PlotEntry>> &comboPlots(const QWidget *canvas)
{
	return reinterpret_cast<const GlWidget *>(canvas)->comboPlots;
}

/* Looked up at each call: linked directly, one missing symbol would reject the whole plugin. */
template <typename Result = void, typename... Args> Result call(const char *symbol, Args... args)
{
	const auto function = reinterpret_cast<Result (*)(Args...)>(dlsym(RTLD_DEFAULT, symbol));

	if (function)
		return function(args...);
	qWarning("vmshark: this KernelShark lacks %s", symbol);
	return Result();
}

template <typename Type> Type *child(const QObject *parent, const char *className)
{
	for (Type *object : parent->findChildren<Type *>())
		if (object->inherits(className))
			return object;
	return nullptr;
}

QWidget *topLevel(const char *className)
{
	if (qobject_cast<QApplication *>(QCoreApplication::instance()))
		for (QWidget *widget : QApplication::topLevelWidgets())
			if (widget->inherits(className))
				return widget;
	return nullptr;
}

/*
 * KernelShark indexes a task's rows in a pass over all, unless it finds an index, even an empty
 * one. A vCPU thread has rows nearly everywhere, so it is drawn faster without.
 */
void forgoTaskCollection(int stream, int tid)
{
	kshark_context *context = kshark_current();
	kshark_entry nobody = {}, *rows = &nobody;

	nobody.stream_id = -1;
	if (!kshark_find_data_collection(context->collections, kshark_match_pid, stream, &tid, 1))
		kshark_register_data_collection(context, &rows, 1, kshark_match_pid, stream, &tid,
						1, 0);
}

} // namespace

Stock::Stock(QMainWindow *window)
	: _window(window), _store(child<QObject>(window, "KsDataStore")),
	  _markers(child<QObject>(window, "KsDualMarkerSM")),
	  _graph(child<QWidget>(window, "KsTraceGraph")),
	  _canvas(child<QWidget>(window, "KsGLWidget"))
{
}

QMainWindow *Stock::findWindow()
{
	return qobject_cast<QMainWindow *>(topLevel("KsMainWindow"));
}

QWidget *Stock::loadInProgress()
{
	return topLevel(LOAD_WINDOW);
}

bool Stock::isLoadWindow(const QObject *object)
{
	return object->inherits(LOAD_WINDOW);
}

bool Stock::isStock(const QObject *object)
{
	return g_str_has_prefix(object->metaObject()->className(), "Ks");
}

kshark_config_doc *Stock::savedSession() const
{
	/* An object points two words into its class's table. */
	const auto *table = static_cast<void *const *>(dlsym(RTLD_DEFAULT, "_ZTV9KsSession"));
	const SavedSession *session = reinterpret_cast<const SavedSession *>(_store) - 1;

	return table && session->methods == table + 2 ? session->document : nullptr;
}

std::pair<kshark_entry **, size_t> Stock::storedRows() const
{
	const auto *store = reinterpret_cast<const DataStore *>(_store);

	return {store->rows, std::max<ssize_t>(store->nRows, 0)};
}

void Stock::makePlots()
{
	call("_ZN10KsGLWidget11_makeGraphsEv", _canvas);
}

void Stock::fitPlots()
{
	QResizeEvent same(_canvas->size(), _canvas->size());

	makePlots();
	QCoreApplication::sendEvent(_canvas, &same);
}

void Stock::dropMarkers()
{
	call("_ZN14KsDualMarkerSM5resetEv", _markers);
}

void Stock::forgetRows()
{
	dropMarkers();
	emptyTaskCollections();
	call("_ZN13KsTraceViewer12_searchResetEv", child<QWidget>(_window, "KsTraceViewer"));
	if (hasRows()) {
		_histo->min = -FAR;
		_histo->max = FAR;
	}
}

void Stock::mendRange()
{
	if (hasRows() && _histo->min < -FAR / 2)
		setRange(allRows());
}

QMenu *Stock::menu(const QString &title) const
{
	for (QMenu *candidate : _window->menuBar()->findChildren<QMenu *>())
		if (candidate->title() == title)
			return candidate;
	return _window->menuBar()->addMenu(title);
}

QList<QLabel *> Stock::markerLabels() const
{
	QList<QLabel *> labels;

	if (const QObject *button = child<QWidget>(_graph, "KsMarkerButton"))
		for (QLabel *label : button->parent()->findChildren<QLabel *>())
			if (label->frameShape() == QFrame::Panel)
				labels << label;
	return labels;
}

bool Stock::notePlot(kshark_cpp_argv *argv)
{
	const KsCppArgV *drawing = KS_ARGV_TO_CPP(argv);

	_histo = drawing->_histo;
	for (const QVector<PlotEntry> &combo : comboPlots(_canvas))
		for (int i = 1; i < combo.size(); i++)
			if (combo[i].graph == drawing->_graph)
				return false;
	return true;
}

QVector<Combo> Stock::combos() const
{
	QVector<Combo> found;

	for (const QVector<PlotEntry> &entries : comboPlots(_canvas)) {
		found.append(Combo());
		for (const PlotEntry &entry : entries)
			found.last() << entry.plot;
	}
	return found;
}

void Stock::setPlots(const QMap<int, QVector<int>> &cpusByStream, const QVector<Combo> &combos)
{
	const bool wasPainting = _canvas->updatesEnabled();
	QVector<int> words;

	for (const Combo &combo : combos) {
		words << int(combo.size());
		for (const Plot &plot : combo) {
			words << plot.stream << plot.type << plot.id;
			if (plot.type & KSHARK_HOST_DRAW)
				forgoTaskCollection(plot.stream, plot.id);
		}
	}

	/* Each of these calls would paint all plots, twice. */
	setPainting(false);
	call("_ZN12KsTraceGraph11comboReDrawEi" MANGLED_INT_VECTOR, _graph, int(combos.size()),
	     words);
	for (auto cpus = cpusByStream.begin(); cpus != cpusByStream.end(); ++cpus)
		call("_ZN12KsTraceGraph9cpuReDrawEi" MANGLED_INT_VECTOR, _graph, cpus.key(),
		     cpus.value());
	/* The room for labels is measured only as graphs are made, after the bins were counted. */
	makePlots();
	call("_ZN12KsTraceGraph10updateGeomEv", _graph);
	setPainting(wasPainting);
}

void Stock::scrollTo(const Combo &combo)
{
	const QVector<PlotEntry> entries = comboPlots(_canvas).value(int(combos().indexOf(combo)));

	if (entries.isEmpty() || !entries.first().graph || !entries.first().graph->size())
		return;

	const KsPlot::Graph *top = entries.first().graph;
	const int half = int(entries.size() + 1) * top->height() / 2;

	_graph->findChild<QScrollArea *>()->ensureVisible(
		0, top->base() - top->height() * 3 / 2 + half, 0, half);
}

/* KernelShark aborts if all rows lie outside the visible range. */
void Stock::setRange(TimeRange range)
{
	const TimeRange all = allRows();
	const int64_t from = std::clamp(range.from, all.from, all.to);

	if (!_histo->n_bins)
		return;
	ksmodel_set_bining(_histo, _histo->n_bins, from, std::clamp(range.to, from, all.to));
	ksmodel_fill(_histo, _histo->data, _histo->data_size);
	_canvas->update();
}

const kshark_entry *Stock::markedEntry(Marker marker) const
{
	const auto *mark = call<const GraphMark *>(
		"_ZN14KsDualMarkerSM9getMarkerE15DualMarkerState", _markers, marker);

	return mark && mark->isSet && size_t(mark->row) < _histo->data_size
		       ? _histo->data[mark->row]
		       : nullptr;
}

void Stock::clearMarkers()
{
	for (const Marker marker : {MARKER_A, MARKER_B})
		if (markedEntry(marker))
			QMetaObject::invokeMethod(_markers,
						  marker == MARKER_A ? "deselectA" : "deselectB");
}

size_t Stock::rowAt(int64_t time) const
{
	return std::partition_point(
		       _histo->data, _histo->data + _histo->data_size,
		       [time](const kshark_entry *entry) { return entry->ts < time; }) -
	       _histo->data;
}

void Stock::markRow(Marker marker, size_t row)
{
	call("_ZN12KsMainWindow9markEntryEl15DualMarkerState", _window, ssize_t(row), marker);
}

void Stock::mark(Marker marker, int64_t time,
		 const std::function<bool(const kshark_entry *)> &wanted)
{
	const size_t first = std::min(rowAt(time), _histo->data_size - 1), end = rowAt(time + 1);
	size_t row = first;

	while (row < end && !wanted(_histo->data[row]))
		row++;
	markRow(marker, row < end ? row : first);
}

void Stock::markSameRecord(Marker marker, const kshark_entry &like)
{
	kshark_entry **end = _histo->data + _histo->data_size;
	kshark_entry **found = std::find_if(_histo->data, end, [&like](const kshark_entry *entry) {
		return entry->offset == like.offset && entry->cpu == like.cpu &&
		       entry->stream_id == like.stream_id && entry->event_id == like.event_id;
	});

	if (found != end)
		markRow(marker, found - _histo->data);
}

int64_t Stock::timeOffset(int stream)
{
	const kshark_data_stream *ks = kshark_get_data_stream(kshark_current(), stream);

	return ks && ks->calib_array ? *ks->calib_array : 0;
}

void Stock::reload()
{
	if (!_histo)
		call("_ZN10KsGLWidget6renderEv", _canvas);
	if (!hasRows()) {
		dropMarkers();
		call("_ZN12KsTraceGraph5resetEv", _graph);
		call("_ZN11KsDataStore6reloadEv", _store);
		call("_ZN12KsTraceGraph8loadDataEP11KsDataStoreb", _graph, _store, true);
		return;
	}

	const TimeRange visible = visibleRange();
	const bool showedAll = visible.from <= allRows().from && visible.to >= allRows().to;
	QMap<Marker, kshark_entry> marked;

	for (const Marker marker : {MARKER_A, MARKER_B})
		if (const kshark_entry *entry = markedEntry(marker))
			marked[marker] = *entry;
	clearMarkers();
	forgetRows();
	call("_ZN11KsDataStore6reloadEv", _store);
	emptyTaskCollections();
	for (const Marker marker : {MARKER_B, MARKER_A})
		if (marked.contains(marker))
			markSameRecord(marker, marked[marker]);
	setRange(showedAll || rowAt(visible.from) == rowAt(visible.to + 1) ? allRows() : visible);
}

void Stock::append(const QString &path)
{
	call<void, QMainWindow *, const QString &>("_ZN12KsMainWindow14appendDataFileERK7QString",
						   _window, path);
}

void Stock::emptyTaskCollections()
{
	for (kshark_entry_collection *each = kshark_current()->collections; each; each = each->next)
		if (each->cond == kshark_match_pid)
			kshark_reset_data_collection(each);
}

void Stock::restoreCpuCollections()
{
	call("_ZN11KsDataStore24unregisterCPUCollectionsEv", _store);
	call("_ZN11KsDataStore22registerCPUCollectionsEv", _store);
}

/* KernelShark opens just large enough for a few plots. */
void Stock::enlarge()
{
	constexpr double SCREEN_SHARE = 0.9, GRAPH_SHARE = 0.7;
	const QRect screen = _window->screen()->availableGeometry();
	const QSize size = _window->size().expandedTo(screen.size() * SCREEN_SHARE);
	const int graphHeight = int(size.height() * GRAPH_SHARE);

	_window->setGeometry(QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, size, screen));
	if (auto *splitter = qobject_cast<QSplitter *>(_window->centralWidget()))
		splitter->setSizes({graphHeight, size.height() - graphHeight});
}
