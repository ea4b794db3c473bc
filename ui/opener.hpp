// SPDX-License-Identifier: LGPL-2.1-or-later
/* Looks at a file or a saved session before KernelShark acts on it, and says what is wrong. */
#pragma once

#include "stock.hpp"

class Opener : public QObject {
	Q_OBJECT

public:
	explicit Opener(Stock &stock);
	~Opener() override;

	/* In this order, as a saved session loads. The first returns what cannot be restored. */
	QStringList beginSession();
	void endSession();

	/* After any load, for the next session that is saved. */
	void noteFiles();

Q_SIGNALS:
	void refused(const QString &cause);

private:
	static void guard(window_load load, window_load_method stock, void *window,
			  const void *path);
	bool admit(const QString &path, admission_way way);
	QString askForFolder(const char *lostFile);

	Stock &_stock;
	QString _sessionPath;
};
