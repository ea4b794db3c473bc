// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vcpu_model.hpp"

#include <QIcon>

namespace {

QVariant text(const VcpuRow &row, int column)
{
	switch (column) {
	case VcpuModel::GUEST:
		return row.guest;
	case VcpuModel::VCPU:
		return row.vcpu;
	case VcpuModel::HOST_THREAD:
		return row.hostTid ? row.hostTask + '-' + QString::number(row.hostTid) : "unknown";
	default:
		return row.hostCpuList.isEmpty() ? "unknown" : row.hostCpuList;
	}
}

QVariant sortKey(const VcpuRow &row, int column)
{
	if (column == VcpuModel::HOST_THREAD)
		return row.hostTid;
	return column == VcpuModel::HOST_CPUS ? row.hostCpus.value(0, -1) : text(row, column);
}

/* Qt guesses whether a tooltip is markup, so always make it that, and escape. */
QString toolTip(const VcpuRow &row)
{
	const QString hint =
		row.combo ? "Double-click or press Enter to plot this thread beside its guest CPU."
			  : "No loaded file says which host thread ran this vCPU.";

	return "<p>" + (row.problem.isEmpty() ? hint : row.problem).toHtmlEscaped() + "</p>";
}

} // namespace

void VcpuModel::setRows(const QVector<VcpuRow> &rows)
{
	beginResetModel();
	_rows = rows;
	endResetModel();
}

int VcpuModel::rowCount(const QModelIndex &parent) const
{
	return parent.isValid() ? 0 : int(_rows.size());
}

int VcpuModel::columnCount(const QModelIndex &parent) const
{
	return parent.isValid() ? 0 : N_COLUMNS;
}

QVariant VcpuModel::data(const QModelIndex &index, int role) const
{
	if (!index.isValid())
		return {};

	const VcpuRow &row = _rows[index.row()];

	switch (role) {
	case Qt::DisplayRole:
		return text(row, index.column());
	case SortRole:
		return sortKey(row, index.column());
	case Qt::ToolTipRole:
		return toolTip(row);
	case Qt::DecorationRole:
		if (index.column() == GUEST && !row.problem.isEmpty())
			return QIcon(":/vmshark/warning.svg");
		return {};
	default:
		return {};
	}
}

QVariant VcpuModel::headerData(int section, Qt::Orientation orientation, int role) const
{
	static const QStringList titles = {"Guest", "vCPU", "Host thread", "Host CPUs"};

	return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles.value(section)
									: QVariant();
}
