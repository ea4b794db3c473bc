// SPDX-License-Identifier: LGPL-2.1-or-later
/* Measures what each kind of instrumentation costs on this machine. */
#pragma once

#include "overhead/calibration.h"

/*
 * Pins the process to the CPU that it is on. A signal that ends the process takes effect once
 * tracefs is as it was. `progress` is told how far it is, from 0 to 1; always 1 at the end.
 */
int calibration_measure(int n_rounds, void (*progress)(double fraction),
			struct calibration *calibration, struct error *err);
