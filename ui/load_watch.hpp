// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Follows the loads that KernelShark makes on another thread. It tells nobody of them, but opens a
 * little window whose bar passes fixed values. That bar only counts time, so ours takes its place.
 */
#pragma once

#include <QLabel>
#include <QMainWindow>
#include <QMutex>
#include <QPointer>
#include <QProgressBar>
#include <QTextEdit>

class LoadWatch : public QObject {
	Q_OBJECT

public:
	explicit LoadWatch(QMainWindow *window) : _window(window) {}

	/* Once the signals are connected. Takes up a load that is under way. */
	void begin();

	/* From the loading thread, which in a reload is the window's. An empty name ends a stream.
	 */
	void noteProgress(const QString &machine, double fraction);

	/* A reload leaves its progress in the title. */
	void setTitle(const QString &subject);

Q_SIGNALS:
	void started();
	/* A saved session has been read, and the old streams are closed. */
	void sessionRead();
	/* Its rows are loaded; its range and markers come next. */
	void sessionRowsLoaded();
	void sessionMarkersNext();
	/* A file's rows are in the graph, and not yet painted. */
	void fileReady();
	void complaining(QTextEdit *text);
	void ended();

private:
	bool eventFilter(QObject *receiver, QEvent *event) override;
	void watch(QWidget *load);
	void follow(int value);
	bool showProgress();

	QMainWindow *_window;
	QPointer<QWidget> _load;
	QLabel *_label = nullptr;
	QProgressBar *_bar = nullptr;
	int _lastValue = 0;
	bool _isSession = false;

	QMutex _progressLock;
	QString _machine;
	double _fraction = 0;
};
