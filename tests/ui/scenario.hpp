// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a scenario needs. Each one runs in a KernelShark of its own: see CMakeLists.txt. */
#pragma once

#include <QTest>

#include "toolbox/dialogs.hpp"
#include "toolbox/graph.hpp"
#include "toolbox/input.hpp"
#include "toolbox/list.hpp"
#include "toolbox/truth.hpp"
#include "toolbox/views.hpp"

enum class Phase {
	BEFORE_LOAD,
	LOADED
};

bool registerStep(const char *scenario, Phase phase, void (*step)());

#define SCENARIO_STEP(name, phase)                                                                 \
	static void name##_##phase();                                                              \
	static const bool name##_##phase##_registered =                                            \
		registerStep(#name, Phase::phase, name##_##phase);                                 \
	static void name##_##phase()

/* Runs once the files on the command line are shown. */
#define SCENARIO(name) SCENARIO_STEP(name, LOADED)

/* Runs before there is a window, to expect a dialog that the first load will raise. */
#define BEFORE_SCENARIO(name) SCENARIO_STEP(name, BEFORE_LOAD)

/* For checks that return what is wrong, or nothing. */
#define VERIFY_NONE(faults) QCOMPARE(faults, QString())
