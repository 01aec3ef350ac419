AC_INIT([small], [1])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_CXX
LT_INIT

AC_C_INLINE
AC_C_BIGENDIAN
AC_OPENMP
AC_FUNC_FORK
AC_CHECK_SIZEOF([long])
AC_CHECK_HEADERS([pthread.h no_such_header.h])
AC_CHECK_FUNCS([dlclose execvpe pthread_mutex_clocklock no_such_function MPI_Init])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([cos], [m])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
