# Runs as a package is made. Ships the shared libraries that `program` needs, glibc's aside, and the
# licence of the Debian package that each of them and of `linked_in` comes from.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR shared
  DIRECTORIES ${cross_folders}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")
file(INSTALL ${shared} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/whittle" FOLLOW_SYMLINK_CHAIN)

set(licences "${CMAKE_INSTALL_PREFIX}/share/doc/whittle/licenses")
set(listing "The programs hold code from these Debian or Ubuntu packages. `apt-get source NAME=VERSION`\n"
  "gets the source of each, and building whittle's own source links it to any other version.\n\n")
foreach(file IN LISTS shared linked_in)
  file(REAL_PATH ${file} file)
  set(root "")
  cmake_path(IS_PREFIX sysroot ${file} crossed)
  if(sysroot AND crossed)
    set(root ${sysroot})
    string(REPLACE ${root} "" file ${file})
  endif()
  set(query dpkg-query --admindir=${root}/var/lib/dpkg)
  # A package may know its file by a path that has no /usr in front.
  string(REGEX REPLACE "^/usr" "*" pattern ${file})
  execute_process(COMMAND ${query} -S ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  file(REAL_PATH ${root}/usr/share/doc/${owner}/copyright licence)
  if(NOT owner OR NOT EXISTS ${licence})
    message(FATAL_ERROR "No Debian package gives the licence of ${file}. Make the packages on Debian 12.")
  endif()
  execute_process(COMMAND ${query} -W -f "\${source:Package} \${source:Version}\n" ${owner}
    OUTPUT_VARIABLE versions)
  string(REGEX MATCH "^([^ ]+) [^\n]+\n" version "${versions}")
  list(APPEND listing ${version})
  file(INSTALL DESTINATION "${licences}" TYPE FILE RENAME ${CMAKE_MATCH_1}.txt FILES ${licence})
  # Debian's files only point at the well-known texts.
  file(READ ${licence} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" texts "${text}")
  foreach(text IN LISTS texts)
    cmake_path(GET text FILENAME name)
    file(REAL_PATH ${text} text)
    file(INSTALL DESTINATION "${licences}/common-licenses" TYPE FILE OPTIONAL RENAME ${name} FILES ${text})
  endforeach()
endforeach()
list(REMOVE_DUPLICATES listing)
file(WRITE "$ENV{DESTDIR}${licences}/BUNDLED.txt" ${listing})
