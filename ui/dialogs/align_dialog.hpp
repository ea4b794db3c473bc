// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks for a guest's offset and threads, where the user knows better. */
#pragma once

#include <QComboBox>
#include <QDialog>
#include <QLineEdit>

#include "../snapshot.hpp"

class AlignDialog : public QDialog {
	Q_OBJECT

public:
	AlignDialog(const Snapshot &snapshot, QWidget *parent);

	int machine() const { return _guest->currentData().toInt(); }

	/* Empty leaves it to vmshark. */
	QByteArray offset() const { return _offset->text().trimmed().toLatin1(); }
	QByteArray threads() const { return _threads->text().trimmed().toLatin1(); }

private:
	QComboBox *_guest = new QComboBox;
	QLineEdit *_offset = new QLineEdit, *_threads = new QLineEdit;
};
