// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tells one recording from another, wherever its file lies and whenever it was copied. */
#pragma once

#include "dat/file.h"

char *fingerprint_of(const struct dat_file *file);
