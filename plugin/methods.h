// SPDX-License-Identifier: LGPL-2.1-or-later
/* The methods by which KernelShark reads an entry's record. */
#pragma once

#include "kshark.h"

/* Replaces those that would go to libtracecmd for data. The others only use event formats. */
void methods_install(struct kshark_generic_stream_interface *interface);
