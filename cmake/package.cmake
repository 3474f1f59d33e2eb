# What `cmake --install` and `cpack` ship. They differ in the program: an installation has the one
# that uses the system's libraries, and a package has one that brings its own.
install(TARGETS whittle RUNTIME DESTINATION bin COMPONENT system)
install(TARGETS whittle-record RUNTIME DESTINATION bin COMPONENT common)
install(TARGETS whittle_record_library LIBRARY DESTINATION lib/whittle COMPONENT common)
install(FILES LICENSE README.md CONTRIBUTING.md DESTINATION share/doc/whittle COMPONENT common)
install(FILES LICENSE DESTINATION share/doc/whittle RENAME copyright COMPONENT common)
install(DIRECTORY docs DESTINATION share/doc/whittle COMPONENT common)
install(PROGRAMS tools/hipify_manifest.py DESTINATION share/whittle COMPONENT common)

add_executable(whittle_packaged cmake/fmt.cpp cmake/no_network.cpp)
target_link_libraries(whittle_packaged PRIVATE whittle_program whittle_core whittle_portable)
whittle_old_glibc(whittle_packaged)
add_dependencies(whittle_packaged whittle-record)
set_target_properties(whittle_packaged PROPERTIES
  OUTPUT_NAME whittle
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/packaged
  INSTALL_RPATH "$ORIGIN/../lib/whittle"
  EXCLUDE_FROM_ALL ON)
install(TARGETS whittle_packaged RUNTIME DESTINATION bin COMPONENT packaged EXCLUDE_FROM_ALL)

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
if(CMAKE_SYSROOT)
  set(cross_folders ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${CMAKE_SYSROOT}/lib/${CMAKE_LIBRARY_ARCHITECTURE})
endif()
install(CODE "
  set(sysroot [[${CMAKE_SYSROOT}]])
  set(cross_folders [[${cross_folders}]])
  set(program [[$<TARGET_FILE:whittle_packaged>]])
  set(linked_in [[${whittle_archives};${expat_library};${runtime};${fmt_CONFIG};${nlohmann_json_CONFIG};${CLI11_CONFIG};${toml_folder}/toml++/toml.h]])
  include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])"
  COMPONENT packaged EXCLUDE_FROM_ALL)

set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};whittle;common;/;${PROJECT_BINARY_DIR};whittle;packaged;/")
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME whittle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR whittle)
set(CPACK_PACKAGE_CONTACT "The whittle project")
set(CPACK_PACKAGE_DESCRIPTION "It reads a git diff, a kernel map and recordings of what each step ran,\nand prunes a Buildkite pipeline or a GitHub Actions matrix.")
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, libcurl4 | libcurl3-gnutls")
include(CPack)
