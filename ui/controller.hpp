// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps the views in step with what KernelShark has loaded, and carries out what they ask. */
#pragma once

#include <QMutex>
#include <QPointer>

#include "dock/vcpu_dock.hpp"
#include "drift_window.hpp"
#include "job.hpp"
#include "load_watch.hpp"
#include "navigator.hpp"
#include "opener.hpp"
#include "overlay.hpp"

class Controller : public QObject {
	Q_OBJECT

public:
	explicit Controller(QMainWindow *window);
	~Controller() override;

private Q_SLOTS:
	void followGraph();

private:
	QAction *makeAction(const QString &text, const char *icon, void (Controller::*act)());

	/* These four may be called from the loading thread. */
	void noteChange();
	void noteRefusal(const QString &cause);
	int chooseSession(const opened *sessions);
	void analyse();

	void draw(kshark_cpp_argv *argv, const Plot &plot);
	void setHooks();
	void connectLoads();
	void loadStarted();
	void tellRefusal(QTextEdit *text);
	void fileReady();
	void awaitLoad();
	void loadEnded();
	void lookForDamage();
	void refresh();
	SessionPtr ownSession();
	void takeAnalysis();
	void measure();
	Overlay overlay() const { return {_snapshot, _analysis.get(), _navigator.timeShift()}; }

	void showDrift();
	void showAll() { _navigator.showAll(); }
	void showStall(const stall &which);
	void setClock(clock_mode mode);
	void alignByHand();
	void exportFile();
	void saveCopies();
	void loadPeers();

	Stock _stock;
	Snapshot _snapshot;
	Navigator _navigator{_stock, _snapshot};
	LoadWatch _loads;
	Opener _opener{_stock};
	DriftWindow *_drift;
	VcpuDock *_dock;
	QAction *_alignByHand, *_saveCopies, *_export;
	std::shared_ptr<Analysis> _analysis;
	ViewState _view;
	Job _analysing, _measuring;

	/* Of the latest analysis that was started: what it is of, and why it could not be. */
	QString _analysedIdentity, _analysisFailure;
	/* It may end before the load that started it. */
	std::shared_ptr<Analysis> _endedAnalysis;
	QString _endedIdentity;

	QSize _paintedSize; /* of the window, outside loads */
	bool _sized = false, _navigating = false;
	QAtomicInt _changed;
	unsigned _nDamaged = 0;
	QByteArray _givenOverhead; /* during a load */
	QStringList _leftOut;	   /* of a saved session */
	QMutex _refusalLock;
	QString _refusal;
};
