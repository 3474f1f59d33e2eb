# Defines two sets of the same libraries. whittle_shared is the system's shared ones. whittle_portable,
# for the packages, takes each from its archive where the system has one; those are whittle_archives.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(toml_folder toml++/toml.h REQUIRED)
pkg_check_modules(linked REQUIRED libgit2>=1.1 yaml-0.1 libelf liblz4 libzstd zlib)

# Dropping unused sections also drops libstdc++'s call of arc4random, which needs glibc 2.36.
set(whittle_static_runtime -static-libstdc++ -static-libgcc -Wl,--gc-sections)

# For whittle-record, so from its archive where the system has one. See recorder/runners/junit.cpp.
find_path(expat_folder expat.h REQUIRED)
find_library(expat_library NAMES libexpat.a expat REQUIRED)
add_library(whittle_expat INTERFACE)
target_include_directories(whittle_expat SYSTEM INTERFACE ${expat_folder})
target_link_libraries(whittle_expat INTERFACE ${expat_library})
target_link_options(whittle_expat INTERFACE -Wl,--wrap=arc4random_buf)

add_library(whittle_headers INTERFACE)
target_include_directories(whittle_headers SYSTEM INTERFACE ${CURL_INCLUDE_DIRS} ${toml_folder} ${linked_INCLUDE_DIRS})
target_include_directories(whittle_headers SYSTEM INTERFACE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(whittle_headers INTERFACE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

add_library(whittle_shared INTERFACE)
target_link_libraries(whittle_shared INTERFACE fmt::fmt ${linked_LINK_LIBRARIES})

# libgit2 does not list all that its SSH needs.
pkg_check_modules(transport QUIET libssh2)
set(names ${linked_STATIC_LIBRARIES} ${transport_STATIC_LIBRARIES})
list(FILTER names EXCLUDE REGEX "^(c|m|dl|rt|pthread)$")
list(REMOVE_DUPLICATES names)
set(whittle_archives "")
set(others "")
foreach(name IN LISTS names)
  find_library(portable_${name} NAMES lib${name}.a ${name} HINTS ${linked_STATIC_LIBRARY_DIRS})
  if(portable_${name} MATCHES "\\.a$")
    list(APPEND whittle_archives ${portable_${name}})
  elseif(portable_${name})
    list(APPEND others ${portable_${name}})
  endif()
endforeach()
add_library(whittle_portable INTERFACE)
target_link_libraries(whittle_portable INTERFACE -Wl,--start-group ${whittle_archives} -Wl,--end-group ${others})
# See no_network.cpp.
target_link_options(whittle_portable INTERFACE -Wl,--wrap=git_mbedtls_stream_global_init,--wrap=git_openssl_stream_global_init)
# Unlike a RUNPATH, an RPATH also serves the libraries that the bundled ones need.
target_link_options(whittle_portable INTERFACE ${whittle_static_runtime} -Wl,--as-needed -Wl,--disable-new-dtags)
