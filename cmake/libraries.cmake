# Defines whittle_libraries, and whittle_archives: the static libraries among them, if they all are.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(linked REQUIRED libgit2>=1.1 yaml-cpp libelf liblz4 libzstd zlib)

# Dropping unused sections also drops libstdc++'s call of arc4random, which needs glibc 2.36.
set(whittle_static_runtime -static-libstdc++ -static-libgcc -Wl,--gc-sections)

# whittle opens no git remote, so libgit2 gets an empty function in place of SSH, of Kerberos, and of
# loading the root certificates, which would take a tenth of a run.
function(whittle_cut_network archive flags)
  execute_process(COMMAND ${CMAKE_NM} -u ${archive} OUTPUT_VARIABLE needed ERROR_QUIET)
  string(REGEX MATCHALL " (gss_|GSS_|libssh2_|mbedtls_x509_crt_parse_)[A-Za-z0-9_]+" names "${needed}")
  list(TRANSFORM names STRIP)
  list(REMOVE_DUPLICATES names)
  list(TRANSFORM names REPLACE ".+" "-Wl,--wrap=\\0,--defsym=__wrap_\\0=whittle_no_network")
  set(${flags} -Wl,--undefined=whittle_no_network ${names} PARENT_SCOPE)
endfunction()

set(static_sources ${CMAKE_CURRENT_LIST_DIR}/static/fmt.cpp ${CMAKE_CURRENT_LIST_DIR}/static/no_network.c)
set(whittle_archives "")
if(WHITTLE_STATIC)
  set(names ${linked_STATIC_LIBRARIES})
  list(FILTER names EXCLUDE REGEX "^(c|m|dl|rt|pthread|ssh2|gssapi.*|krb5.*|k5crypto|com_err)$")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    find_library(archive_${name} lib${name}.a HINTS ${linked_STATIC_LIBRARY_DIRS})
    list(APPEND whittle_archives ${archive_${name}})
  endforeach()
  unset(static_link_works CACHE)
  if(NOT whittle_archives MATCHES NOTFOUND)
    whittle_cut_network(${archive_git2} cut_network)
    set(static_link -Wl,--start-group ${whittle_archives} -Wl,--end-group ${cut_network})
    get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
    try_compile(static_link_works ${PROJECT_BINARY_DIR}/static_probe
      SOURCES ${CMAKE_CURRENT_LIST_DIR}/static/probe.cpp ${static_sources}
      CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${fmt_headers};${linked_INCLUDE_DIRS}"
      LINK_LIBRARIES ${static_link} Threads::Threads ${whittle_static_runtime})
  endif()
  if(NOT static_link_works)
    message(WARNING "This system's libraries cannot be linked statically, so whittle will need them at run time")
    set(whittle_archives "")
  endif()
endif()

add_library(whittle_libraries INTERFACE)
target_include_directories(whittle_libraries SYSTEM INTERFACE ${CURL_INCLUDE_DIRS} ${linked_INCLUDE_DIRS})
if(whittle_archives)
  add_library(whittle_static STATIC ${static_sources})
  target_include_directories(whittle_static SYSTEM PUBLIC ${fmt_headers})
  target_link_libraries(whittle_libraries INTERFACE whittle_static ${static_link})
else()
  target_link_libraries(whittle_libraries INTERFACE fmt::fmt ${linked_LINK_LIBRARIES})
endif()
target_link_libraries(whittle_libraries INTERFACE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
