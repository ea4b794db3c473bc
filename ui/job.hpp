// SPDX-License-Identifier: LGPL-2.1-or-later
/* Work on a session in the background. A new start cancels the last, and drops its result. */
#pragma once

#include <QThread>

#include <atomic>

#include "core.hpp"

class Job : public QObject {
public:
	~Job() override { cancel(); }

	bool isRunning() const { return _thread != nullptr; }

	/* `work(progress)` runs on another thread; `done(result)` on this one. */
	template <typename Work, typename Done> void start(Work work, Done done)
	{
		cancel();
		_cancelled = false;
		_thread.reset(QThread::create([this, work, done, serial = _serial] {
			const progress proceed = {
				[](void *job, const machine *, double) {
					return !static_cast<Job *>(job)->_cancelled;
				},
				this};
			const auto finish = [this, done, serial, result = work(&proceed)] {
				if (serial != _serial)
					return;
				cancel();
				done(result);
			};

			QMetaObject::invokeMethod(this, finish, Qt::QueuedConnection);
		}));
		_thread->start();
	}

	void cancel()
	{
		_cancelled = true;
		_serial++;
		if (_thread)
			_thread->wait();
		_thread.reset();
	}

private:
	std::unique_ptr<QThread> _thread;
	std::atomic_bool _cancelled{false};
	int _serial = 0;
};
