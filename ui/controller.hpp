// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps the views in step with what KernelShark has loaded, and carries out what they ask. */
#pragma once

#include <QMutex>
#include <QPointer>

#include "drift_window.hpp"
#include "vcpu_dock.hpp"

struct opened;

class Controller : public QObject {
	Q_OBJECT

public:
	explicit Controller(QMainWindow *window);

	Stock &stock() { return _stock; }

	/* These three may be called from the loading thread. */
	void noteChange();
	void noteRefusal(const QString &cause);
	int chooseSession(const opened *sessions);

private:
	void awaitLoad();
	void fileReady();
	void loadEnded();
	void refresh();
	void plotFirstVcpus();
	void plot(const Combo &combo);
	void setRawClock(bool raw);
	void loadPeers();

	Stock _stock;
	DriftWindow *_drift;
	VcpuDock *_dock;
	Snapshot _snapshot;
	QVector<Combo> _offeredCombos; /* the last that were plotted unasked */
	QPointer<QWidget> _watchedLoad;
	QRect _geometryBeforeLoad;
	bool _sized = false;

	QAtomicInt _changed;
	QMutex _refusalLock;
	QString _refusal;
};
