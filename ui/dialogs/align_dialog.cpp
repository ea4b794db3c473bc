// SPDX-License-Identifier: LGPL-2.1-or-later
#include "align_dialog.hpp"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QRegularExpressionValidator>

AlignDialog::AlignDialog(const Snapshot &snapshot, QWidget *parent) : QDialog(parent)
{
	auto *form = new QFormLayout(this);
	auto *buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

	setWindowTitle("Align by Hand");
	_offset->setObjectName("offset");
	_threads->setObjectName("threads");
	_offset->setValidator(
		new QRegularExpressionValidator(QRegularExpression("-?[0-9]{0,19}"), this));
	_threads->setValidator(
		new QRegularExpressionValidator(QRegularExpression("[0-9, ]*"), this));
	_offset->setMinimumWidth(
		fontMetrics().horizontalAdvance(QString::number(INT64_MIN) + "00"));
	_offset->setPlaceholderText("automatic");
	_threads->setPlaceholderText("automatic");
	form->addRow("&Guest:", _guest);
	form->addRow("&Offset, host minus guest (ns):", _offset);
	form->addRow("Host &threads of vCPU 0, 1, …:", _threads);
	form->addRow(new QLabel("The events are still checked against what you give."));
	form->addRow(buttons);

	connect(_guest, qOverload<int>(&QComboBox::currentIndexChanged), this,
		[this, machines = snapshot.machines] {
			_offset->setText(machines[machine()].manualOffset);
			_threads->setText(machines[machine()].manualMap);
		});
	for (int i = 0; i < snapshot.machines.size(); i++)
		if (i != snapshot.reference)
			_guest->addItem(snapshot.machines[i].name, i);
	connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
	connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}
