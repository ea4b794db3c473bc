# SPDX-License-Identifier: LGPL-2.1-or-later
# Copies the recordings in the folders FIRST and SECOND to the one folder OUT.
file(MAKE_DIRECTORY ${OUT})
foreach(side FIRST SECOND)
	file(GLOB names RELATIVE ${${side}} ${${side}}/*.dat)
	string(TOLOWER ${side} prefix)
	foreach(name IN LISTS names)
		configure_file(${${side}}/${name} ${OUT}/${prefix}-${name} COPYONLY NO_SOURCE_PERMISSIONS)
	endforeach()
endforeach()
