# SPDX-License-Identifier: LGPL-2.1-or-later
window_data(odd-names ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tests
	${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/overhead/dock_data.py ${generated}/odd-names)

scenario(overhead_in_the_dock ${launcher} ${generated}/odd-names/trace.dat)
scenario(overhead_from_the_launcher
	${launcher} --overhead ${generated}/odd-names/costs.json ${generated}/odd-names/trace.dat)
scenario(dock_names_stay_text ${launcher} ${generated}/odd-names/trace.dat)
