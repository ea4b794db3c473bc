# SPDX-License-Identifier: LGPL-2.1-or-later
scenario(export_for_others ${launcher} ${sample})
