// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once
#include <QAbstractTableModel>

#include "snapshot.hpp"

class VcpuModel : public QAbstractTableModel {
	Q_OBJECT

public:
	enum Column {
		GUEST,
		VCPU,
		HOST_THREAD,
		HOST_CPUS,
		N_COLUMNS
	};
	static constexpr int SortRole = Qt::UserRole;

	using QAbstractTableModel::QAbstractTableModel;

	void setRows(const QVector<VcpuRow> &rows);
	const VcpuRow &row(int index) const { return _rows[index]; }

	int rowCount(const QModelIndex &parent = {}) const override;
	int columnCount(const QModelIndex &parent = {}) const override;
	QVariant data(const QModelIndex &index, int role) const override;
	QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
	QVector<VcpuRow> _rows;
};
