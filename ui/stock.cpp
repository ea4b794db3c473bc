// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stock.hpp"

#include <dlfcn.h>

#include <QApplication>
#include <QMenuBar>
#include <QScreen>
#include <QScrollArea>
#include <QSplitter>
#include <QStyle>

#include <KsPlugins.hpp>

namespace {

enum Marker {
	MARKER_A,
	MARKER_B
};

/* The start of KsGraphMark. */
struct GraphMark {
	alignas(QObject) char object[sizeof(QObject)];
	bool isSet;
	int bin, stream;
	ssize_t row;
};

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
	return topLevel("KsWidgetsLib::KsProgressBar");
}

QMenu *Stock::menu(const QString &title) const
{
	for (QMenu *candidate : _window->menuBar()->findChildren<QMenu *>())
		if (candidate->title() == title)
			return candidate;
	return _window->menuBar()->addMenu(title);
}

void Stock::notePlot(kshark_cpp_argv *argv, int stream, int id, int action)
{
	const KsCppArgV *drawing = KS_ARGV_TO_CPP(argv);

	_histo = drawing->_histo;
	if (_recording && drawing->_graph->size())
		_recording->append({stream, id, action, drawing->_graph->base()});
}

/* KernelShark tells what it plots only by drawing it. */
QVector<Stock::Plot> Stock::plots()
{
	QVector<Plot> drawn;

	_recording = &drawn;
	call("_ZN10KsGLWidget6renderEv", _canvas);
	_recording = nullptr;
	return drawn;
}

QVector<Combo> Stock::combos()
{
	const QVector<Plot> drawn = plots();
	QVector<Combo> found;

	for (int i = 1; i < drawn.size(); i++)
		if ((drawn[i - 1].action & KSHARK_GUEST_DRAW) &&
		    (drawn[i].action & KSHARK_HOST_DRAW))
			found.append({drawn[i - 1].stream, drawn[i - 1].id, drawn[i].stream,
				      drawn[i].id});
	return found;
}

void Stock::setPlots(const QMap<int, QVector<int>> &cpusByStream, const QVector<Combo> &combos)
{
	QVector<int> words;

	for (const Combo &combo : combos)
		words << 2 << combo.guestStream << (KSHARK_CPU_DRAW | KSHARK_GUEST_DRAW)
		      << combo.vcpu << combo.hostStream << (KSHARK_TASK_DRAW | KSHARK_HOST_DRAW)
		      << combo.hostTid;

	for (const Combo &combo : combos)
		forgoTaskCollection(combo.hostStream, combo.hostTid);

	/* Each of these calls would paint all plots, twice. */
	const bool wasPainting = _canvas->updatesEnabled();

	setPainting(false);
	call("_ZN12KsTraceGraph11comboReDrawEi7QVectorIiE", _graph, int(combos.size()), words);
	for (auto cpus = cpusByStream.begin(); cpus != cpusByStream.end(); ++cpus)
		call("_ZN12KsTraceGraph9cpuReDrawEi7QVectorIiE", _graph, cpus.key(), cpus.value());
	/* The room for labels is measured only as graphs are made, after the bins were counted. */
	call("_ZN10KsGLWidget11_makeGraphsEv", _canvas);
	call("_ZN12KsTraceGraph10updateGeomEv", _graph);
	setPainting(wasPainting);
}

void Stock::scrollTo(const Combo &combo)
{
	constexpr int COMBO_HEIGHT = 110;

	for (const Plot &plot : plots())
		if ((plot.action & KSHARK_GUEST_DRAW) && plot.stream == combo.guestStream &&
		    plot.id == combo.vcpu)
			_graph->findChild<QScrollArea *>()->ensureVisible(0, plot.baseY, 0,
									  COMBO_HEIGHT / 2);
}

const kshark_entry *Stock::markedEntry(int marker) const
{
	const auto *mark = call<const GraphMark *>(
		"_ZN14KsDualMarkerSM9getMarkerE15DualMarkerState", _markers, marker);

	return mark && mark->isSet && size_t(mark->row) < _histo->data_size
		       ? _histo->data[mark->row]
		       : nullptr;
}

/* Marks the new entry for the same record. */
void Stock::mark(int marker, const kshark_entry &like)
{
	for (size_t row = 0; row < _histo->data_size; row++) {
		const kshark_entry *entry = _histo->data[row];

		if (entry->offset == like.offset && entry->cpu == like.cpu &&
		    entry->stream_id == like.stream_id && entry->event_id == like.event_id) {
			call("_ZN12KsMainWindow9markEntryEl15DualMarkerState", _window,
			     ssize_t(row), marker);
			return;
		}
	}
}

void Stock::setRange(int64_t from, int64_t to)
{
	ksmodel_set_bining(_histo, _histo->n_bins, from, to);
	ksmodel_fill(_histo, _histo->data, _histo->data_size);
	_canvas->update();
}

void Stock::reload()
{
	constexpr int64_t FAR = INT64_MAX / 2 - (1 << 20);

	if (!_histo)
		plots();
	if (!_histo || !_histo->data_size) {
		call("_ZN12KsTraceGraph5resetEv", _graph);
		call("_ZN11KsDataStore6reloadEv", _store);
		call("_ZN12KsTraceGraph8loadDataEP11KsDataStoreb", _graph, _store, true);
		return;
	}

	const auto first = [this] { return _histo->data[0]->ts; };
	const auto last = [this] { return _histo->data[_histo->data_size - 1]->ts; };
	const int64_t from = _histo->min, to = _histo->max;
	const bool showedAll = from <= first() && to >= last();
	QMap<int, kshark_entry> marked;

	for (const int marker : {MARKER_A, MARKER_B})
		if (const kshark_entry *entry = markedEntry(marker)) {
			marked[marker] = *entry;
			QMetaObject::invokeMethod(_markers,
						  marker == MARKER_A ? "deselectA" : "deselectB");
		}

	/* KernelShark aborts if the new rows all lie outside the visible range. */
	_histo->min = -FAR;
	_histo->max = FAR;
	call("_ZN11KsDataStore6reloadEv", _store);
	emptyTaskCollections();
	for (const int marker : {MARKER_B, MARKER_A})
		if (marked.contains(marker))
			mark(marker, marked[marker]);

	kshark_entry **end = _histo->data + _histo->data_size;
	const auto *next = std::partition_point(
		_histo->data, end, [from](const kshark_entry *entry) { return entry->ts < from; });

	if (showedAll || next == end || (*next)->ts > to)
		setRange(first(), last());
	else
		setRange(from, to);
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
