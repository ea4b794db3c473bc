// SPDX-License-Identifier: LGPL-2.1-or-later
/* The window "Clock drift". */
#pragma once

#include <QCheckBox>
#include <QPushButton>
#include <QScrollArea>

#include "clock_box.hpp"
#include "plot/drift_page.hpp"
#include "view_state.hpp"

class DriftWindow : public QWidget {
	Q_OBJECT

public:
	explicit DriftWindow(QWidget *parent);

	ClockBox *clockBox() const { return _clock; }

	bool hasDrifts() const { return _page; }
	void setDrifts(const Drifts &drifts);
	void clearDrifts();
	void setView(const ViewState &view);

Q_SIGNALS:
	void rangeWanted(TimeRange range);
	void eventWanted(int machine, int vcpu, qint64 time);

private:
	void save();

	ClockBox *_clock = new ClockBox;
	QCheckBox *_removeDrift = new QCheckBox("Remove &drift");
	QPushButton *_save = new QPushButton("&Save…");
	QScrollArea *_scroll = new QScrollArea;
	DriftPage *_page = nullptr;
	TimeRange _extent = {0, 0};
	ViewState _view;
};
