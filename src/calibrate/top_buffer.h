// SPDX-License-Identifier: LGPL-2.1-or-later
/* The top buffer is shared, but on older kernels no instance has the function graph tracer. */
#pragma once

#include "base/error.h"

/* -EBUSY, with the sign of use, unless it is idle and holds nothing. Changes nothing. */
int top_buffer_check_idle(struct error *err);
