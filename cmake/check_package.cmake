# cpack reads this for each kind of package.
if(CPACK_WHITTLE_UNFIT AND NOT CPACK_GENERATOR STREQUAL DEB)
  message(FATAL_ERROR "A tarball must stand alone, but ${CPACK_WHITTLE_UNFIT}. Build it on Debian 12.")
endif()
