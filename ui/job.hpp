// SPDX-License-Identifier: LGPL-2.1-or-later
/* Work on a session in the background. A new start cancels the last, and drops its result. */
#pragma once

#include <QThread>

#include <atomic>
#include <mutex>
#include <thread>

#include "core.hpp"

/* Any thread may start or cancel it. */
class Job : public QObject {
public:
	~Job() override { cancel(); }

	bool isRunning() const
	{
		const std::lock_guard locked(_lock);

		return _worker.joinable();
	}

	/* `work(progress)` runs on another thread; `done(result)` on the one that made the job. */
	template <typename Work, typename Done> void start(Work work, Done done)
	{
		const std::lock_guard locked(_lock);

		stop();
		_cancelled = false;
		_worker = std::thread([this, work, done, serial = _serial] {
			const progress proceed = {
				[](void *job, const machine *, double) {
					return !static_cast<Job *>(job)->_cancelled;
				},
				this};
			const auto finish = [this, done, serial, result = work(&proceed)] {
				if (stopIfStill(serial))
					done(result);
			};

			QMetaObject::invokeMethod(this, finish, Qt::QueuedConnection);
		});
	}

	void cancel()
	{
		const std::lock_guard locked(_lock);

		stop();
	}

private:
	void stop()
	{
		_cancelled = true;
		_serial++;
		if (_worker.joinable())
			_worker.join();
	}

	bool stopIfStill(int serial)
	{
		const std::lock_guard locked(_lock);

		if (serial != _serial)
			return false;
		stop();
		return true;
	}

	mutable std::mutex _lock;
	std::thread _worker;
	std::atomic_bool _cancelled{false};
	int _serial = 0;
};
