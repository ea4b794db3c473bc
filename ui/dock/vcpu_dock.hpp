// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once
#include <QDockWidget>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>

#include <optional>

#include "../clock_box.hpp"
#include "../view_state.hpp"
#include "figures.hpp"
#include "indexes.hpp"
#include "lanes.hpp"

class VcpuDock : public QDockWidget {
	Q_OBJECT

public:
	/* The actions get a button each. */
	VcpuDock(const QList<QAction *> &actions, QWidget *parent);

	/* `analysis` is null until it is ready. */
	void setContent(const Snapshot &snapshot, const std::shared_ptr<Analysis> &analysis);
	void setView(const ViewState &view);

	/* A calibration, for the columns of tracing; empty for none. The dock shows any error. */
	void setOverheadFile(const QByteArray &path);

	/* Keeps the list of stalls as it is for as long as this is the selection. */
	void pinStalls(TimeRange selection) { _pinnedFor = selection; }

	int wantedWidth() const;

Q_SIGNALS:
	void plotWanted(const VcpuRow &row);
	void stallWanted(const stall &which);
	void clockWanted(clock_mode mode);
	void peersWanted();

protected:
	bool eventFilter(QObject *watched, QEvent *event) override;

private:
	QLayout *makeBar(const QList<QAction *> &actions);
	QWidget *makeLanes();
	QWidget *makeTabs();
	void toggleOverhead();
	Tracing tracing();
	QStringList notes();
	void showNotes();
	void shareHeight();
	void refresh();
	void refreshTab();
	void refreshExits(TimeRange range);
	void refreshMoment();

	Snapshot _snapshot;
	std::shared_ptr<Analysis> _analysis;
	Indexes _indexes;
	QByteArray _overheadPath;
	std::optional<calibration> _costs;
	QString _overheadError;
	ViewState _view;
	QVector<VcpuRow> _rows;
	QVector<stall> _stallList;
	std::optional<TimeRange> _pinnedFor;
	int _nRowsFitted = 0; /* with as many again, the heights stay as the user has made them */
	bool _heightsChosen = false;

	ClockBox *_clock = new ClockBox;
	QLabel *_range, *_warnings, *_moment, *_waiting;
	QToolButton *_overhead = new QToolButton;
	QPushButton *_loadPeers = new QPushButton;
	QSplitter *_splitter = new QSplitter(Qt::Vertical);
	Lanes *_lanes = new Lanes;
	Legend *_legend = new Legend;
	QTabWidget *_tabs = new QTabWidget;
	QComboBox *_grouping = new QComboBox;
	TableView *_vcpus = new TableView("vcpus"), *_stalls = new TableView("stalls");
	TableView *_exits = new TableView("exits"), *_culprits = new TableView("culprits");
	TableView *_victims = new TableView("victims");
};
