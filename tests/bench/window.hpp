// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the measurements in KernelShark's window share. */
#pragma once

#include <QtWidgets>

#include <ctime>

double clockMs(clockid_t id);

/* KernelShark's classes have no installed headers. */
QObject *childOfClass(const QObject *parent, const char *className);

/* The list of events, and the entries behind it, filtered out or not. */
QTableView *eventList(const QWidget *window);
QAbstractItemModel *entries(const QWidget *window);
QString entryText(const QWidget *window, int row, const QString &header);

/* Handles events until the process is quiet. Returns the last busy moment, by CLOCK_BOOTTIME. */
double settle();

/* A line "RESULT name ms count". The count says how much work was done. */
void report(const char *name, double ms, qint64 count);

void measureInteractions(QWidget *window);
void measureViews(QWidget *window);
