# SPDX-License-Identifier: LGPL-2.1-or-later
scenario(dock_fits_after_growing ${launcher} ${sample})
