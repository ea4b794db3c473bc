// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Stock KernelShark's window. Its classes have no installed headers, so they are reached by name.
 * All that depends on KernelShark's inside is in this one place.
 */
#pragma once

#include <QLabel>
#include <QMainWindow>
#include <QMenu>
#include <QVector>

#include <functional>

#include "input.hpp"

struct Plot {
	int stream, type, id; /* the type is of enum kshark_plotting_actions */

	bool operator==(const Plot &other) const
	{
		return stream == other.stream && type == other.type && id == other.id;
	}
};

/* Plots that are drawn with no space between them. */
using Combo = QVector<Plot>;

enum Marker {
	MARKER_A,
	MARKER_B
};

class Stock {
public:
	explicit Stock(QMainWindow *window);

	/* NULL where there is none, as in a program that only uses libkshark. */
	static QMainWindow *findWindow();

	/* The little window that is open for as long as a file or a session loads, or NULL. */
	static QWidget *loadInProgress();
	static bool isLoadWindow(const QObject *object);

	/* Whether its class is one of KernelShark's own. */
	static bool isStock(const QObject *object);

	QMainWindow *window() const { return _window; }
	QMenu *menu(const QString &title) const;
	void enlarge();

	/* It has the signal frameSwapped(). */
	QWidget *canvas() const { return _canvas; }

	/* Those that show the markers' times, and the time between them. */
	QList<QLabel *> markerLabels() const;

	/* To be called for every plot that KernelShark draws. Tells whether it has room above it.
	 */
	bool notePlot(kshark_cpp_argv *argv);

	QVector<Combo> combos() const;
	void setPlots(const QMap<int, QVector<int>> &cpusByStream, const QVector<Combo> &combos);
	void setPainting(bool on) { _canvas->setUpdatesEnabled(on); }
	void scrollTo(const Combo &combo);

	/* What the window has read from a saved session, and will save; NULL if it is not found. */
	kshark_config_doc *savedSession() const;

	/* As loaded, before the graph has them. */
	std::pair<kshark_entry **, size_t> storedRows() const;

	/* Markers are placed on the plots as those were last painted. */
	void makePlots();

	/* KernelShark counts the bins before it measures the labels, and again only on a resize. */
	void fitPlots();

	/* Unlike clearMarkers(), looks at no row. */
	void dropMarkers();

	/*
	 * In a reload that brings other rows, KernelShark would keep its row numbers and its range.
	 * Once that is over, mendRange() shows all rows.
	 */
	void forgetRows();
	void mendRange();

	/* False until the rows have been drawn; the functions below need it. */
	bool hasRows() const { return _histo && _histo->data_size; }
	TimeRange allRows() const
	{
		return {_histo->data[0]->ts, _histo->data[_histo->data_size - 1]->ts};
	}
	TimeRange visibleRange() const { return {_histo->min, _histo->max}; }
	int nBins() const { return std::max(_histo->n_bins, 1); }
	void setRange(TimeRange range);
	const kshark_entry *markedEntry(Marker marker) const;
	void clearMarkers();

	/* Marks the first row at or after `time`; of several at that time, one that is `wanted`. */
	void mark(Marker marker, int64_t time,
		  const std::function<bool(const kshark_entry *)> &wanted);

	/* What Tools > Add Time Offset has added to a stream. */
	static int64_t timeOffset(int stream);

	/* Makes the rows anew, and keeps the view and the markers as far as they still apply. */
	void reload();
	void append(const QString &path);

	/* When rows move, KernelShark keeps its index of them for the threads in combos. */
	static void emptyTaskCollections();

	/* KernelShark forgets to, after an append that failed. */
	void restoreCpuCollections();

private:
	size_t rowAt(int64_t time) const;
	void markRow(Marker marker, size_t row);
	void markSameRecord(Marker marker, const kshark_entry &like);

	QMainWindow *_window;
	QObject *_store, *_markers;
	QWidget *_graph, *_canvas;
	kshark_trace_histo *_histo = nullptr;
};
