# Most of a file's compile time goes to the headers that it shares with its neighbours, so each
# folder is compiled as one unit. Private names must therefore differ within a folder.
option(WHITTLE_UNITY "Compile each folder as one unit; off, small edits rebuild sooner" ON)

function(whittle_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WHITTLE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    get_filename_component(folder ${file} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
