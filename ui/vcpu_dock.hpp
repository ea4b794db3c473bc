// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once
#include <QComboBox>
#include <QDockWidget>
#include <QLabel>
#include <QPushButton>
#include <QTreeView>

#include "vcpu_model.hpp"

class VcpuDock : public QDockWidget {
	Q_OBJECT

public:
	VcpuDock(QAction *showDrift, QWidget *parent);

	void setSnapshot(const Snapshot &snapshot);

Q_SIGNALS:
	void plotWanted(const Combo &combo);
	void rawClockWanted(bool raw);
	void peersWanted();

private:
	VcpuModel _model;
	QTreeView *_table;
	QComboBox *_clock;
	QLabel *_warnings, *_hint;
	QPushButton *_loadPeers;
};
