// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * KernelShark changes its structures between releases and keeps libkshark's soname, so a build of
 * ours fits one release and one major version of Qt.
 */
#pragma once

#include <stdbool.h>

#define REBUILD_ADVICE "rebuild vmshark, or install its package for this KernelShark"

/* Whether the libraries in this process are the ones that we were built for. If not, says so. */
bool abi_check(void);
