# SPDX-License-Identifier: LGPL-2.1-or-later
set(data ${CMAKE_INSTALL_DATADIR})

configure_file(vmshark.1.in vmshark.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vmshark.1
	DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
install(FILES vmshark.bash RENAME vmshark
	DESTINATION ${data}/bash-completion/completions COMPONENT command)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT command)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT command)
install(DIRECTORY ../tests/data/two-guests DESTINATION ${data}/vmshark COMPONENT command)

if(VMSHARK_PLUGIN)
	install(FILES vmshark.desktop DESTINATION ${data}/applications COMPONENT window)
	install(FILES vmshark.xml DESTINATION ${data}/mime/packages COMPONENT window)
	install(FILES ../icons/vmshark.svg
		DESTINATION ${data}/icons/hicolor/scalable/apps COMPONENT window)
endif()
