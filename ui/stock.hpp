// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Stock KernelShark's window. Its classes have no installed headers, so they are reached by name.
 * All that depends on KernelShark's inside is in this one place.
 */
#pragma once

#include <QMainWindow>
#include <QMenu>
#include <QVector>

#include "plugin/kshark.h"

/* A guest CPU's plot with its host thread's right below. */
struct Combo {
	int guestStream, vcpu, hostStream, hostTid;

	bool operator==(const Combo &other) const
	{
		return guestStream == other.guestStream && vcpu == other.vcpu &&
		       hostStream == other.hostStream && hostTid == other.hostTid;
	}
};

class Stock {
public:
	explicit Stock(QMainWindow *window);

	/* NULL where there is none, as in a program that only uses libkshark. */
	static QMainWindow *findWindow();

	/* The little window that is open for as long as a file or a session loads, or NULL. */
	static QWidget *loadInProgress();

	/* Its bar reaches this once a file's rows are in the graph, and before they are painted. */
	static constexpr int FILE_READY_PROGRESS = 195;

	QMainWindow *window() const { return _window; }
	QMenu *menu(const QString &title) const;

	/* To be called for every plot that KernelShark draws. */
	void notePlot(kshark_cpp_argv *argv, int stream, int id, int action);

	bool hasBeenDrawn() const { return _histo; }
	QVector<Combo> combos();
	void setPlots(const QMap<int, QVector<int>> &cpusByStream, const QVector<Combo> &combos);
	void setPainting(bool on) { _canvas->setUpdatesEnabled(on); }
	void scrollTo(const Combo &combo);

	/* Makes the rows anew, and keeps the view and the markers as far as they still apply. */
	void reload();
	void append(const QString &path);

	/* When rows move, KernelShark keeps its index of them for the threads in combos. */
	static void emptyTaskCollections();

	/* KernelShark forgets to, after an append that failed. */
	void restoreCpuCollections();

	/* KernelShark opens just large enough for a few plots. */
	void enlarge();

private:
	struct Plot {
		int stream, id, action, baseY;
	};

	QVector<Plot> plots();
	const kshark_entry *markedEntry(int marker) const;
	void setRange(int64_t from, int64_t to);
	void mark(int marker, const kshark_entry &like);

	QMainWindow *_window;
	QObject *_store, *_markers;
	QWidget *_graph, *_canvas;
	kshark_trace_histo *_histo = nullptr;
	QVector<Plot> *_recording = nullptr;
};
