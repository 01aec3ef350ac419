# find_package(tracewrap)
# tracewrap_instrument(TARGET... [OPTIONS --trace-hooks=fentry ...])
#
# Compiles and links the targets through tcc-wrap, with those of its options. Name each library
# whose functions should be timed, and the programs that use it. -DTRACEWRAP=OFF gives a plain build.

option(TRACEWRAP "Build the targets of tracewrap_instrument() with tracewrap" ON)

function(tracewrap_instrument)
    cmake_parse_arguments(PARSE_ARGV 0 given "" "" OPTIONS)
    if(NOT given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "tracewrap_instrument() needs a target")
    endif()
    get_property(prefix GLOBAL PROPERTY TRACEWRAP_PREFIX)

    # CMake rebuilds when a definition changes, but not when a launcher or its filter does.
    set(launcher "${prefix}/bin/tcc-wrap")
    set(digest "")
    foreach(option IN LISTS given_OPTIONS)
        if(option MATCHES "^--trace-filter=(.+)")
            get_filename_component(filter "${CMAKE_MATCH_1}" ABSOLUTE)
            set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${filter}")
            file(SHA1 "${filter}" contents)
            string(APPEND digest "${contents}")
            set(option "--trace-filter=${filter}")
        endif()
        list(APPEND launcher "${option}")
    endforeach()
    string(SHA1 digest "${digest}${launcher}")
    string(REPLACE ";" "\" \"" link_launcher "\"${launcher}\"")

    foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
        target_include_directories(${target} SYSTEM PRIVATE "${prefix}/include/tracewrap")
        if(NOT TRACEWRAP)
            target_compile_definitions(${target} PRIVATE TRACE_DISABLE)
            continue()
        endif()
        target_compile_definitions(${target} PRIVATE TRACEWRAP_OPTIONS_${digest})
        foreach(language C CXX Fortran)
            get_property(own TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
            set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER ${launcher} ${own})
        endforeach()
        # LINKER_LAUNCHER is not for Fortran, nor in the CMake of older clusters.
        get_property(type TARGET ${target} PROPERTY TYPE)
        if(type MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
            set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "${link_launcher}")
        endif()
    endforeach()
endfunction()

get_filename_component(tracewrap_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(tracewrap_PREFIX "${tracewrap_PREFIX}/../../.." ABSOLUTE)
set_property(GLOBAL PROPERTY TRACEWRAP_PREFIX "${tracewrap_PREFIX}")
