# cpack reads this for each kind of package.
if(CPACK_WHITTLE_UNFIT AND NOT CPACK_GENERATOR STREQUAL DEB)
  message(FATAL_ERROR "A tarball must stand alone, but ${CPACK_WHITTLE_UNFIT}. Build it on Debian 12.")
endif()

find_program(shlibdeps dpkg-shlibdeps)
find_program(file_type file)
if(shlibdeps AND file_type)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
elseif(NOT CPACK_WHITTLE_UNFIT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
elseif(CPACK_GENERATOR STREQUAL DEB)
  message(FATAL_ERROR "Install dpkg-dev and file, which find the packages that this build needs.")
endif()
