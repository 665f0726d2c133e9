# fpchain.m4: configure options for guaranteed frame pointers.
# serial 3
#
# FPCHAIN_ENABLE
#
# Adds --enable-frame-pointers[=MODE] and --enable-profiling, and
# --with-unwinder=NAME. Call it anywhere after AC_INIT. It changes CC, CXX, FC
# and F77 alone, so the default -O2 stays and `make CFLAGS=...` keeps the
# guarantee. It substitutes FPCHAIN_FRAMES (the mode, or "no") and
# FPCHAIN_PROFILE ("yes" or "no").

AC_DEFUN_ONCE([FPCHAIN_ENABLE], [
AC_ARG_ENABLE([frame-pointers],
  [AS_HELP_STRING([--enable-frame-pointers@<:@=MODE@:>@],
    [guarantee frame pointers with fpchain; MODE is all (the default), calls
     or reserve])])
AC_ARG_ENABLE([profiling],
  [AS_HELP_STRING([--enable-profiling],
    [link fpchain's sampler; implies --enable-frame-pointers])])
AC_ARG_WITH([unwinder],
  [AS_HELP_STRING([--with-unwinder=NAME],
    [what carries C++ exceptions: system (the default), or fpchain, which
     implies --enable-frame-pointers])])
AC_ARG_VAR([FPCHAIN], [the fpchain command])
AC_SUBST([FPCHAIN_FRAMES])
AC_SUBST([FPCHAIN_PROFILE])

dnl Before AC_PROG_CC, wherever that is, which would choose GCC.
m4_divert_text([INIT_PREPARE], [_FPCHAIN_CHOOSE])
_FPCHAIN_FOR_COMPILERS([_FPCHAIN_ADOPT])
dnl Again at the end, for compilers that are looked for after this macro. -p
dnl comes only then, so that configure's own programs leave no profiles.
AC_CONFIG_COMMANDS_PRE([_FPCHAIN_FOR_COMPILERS([_FPCHAIN_FINISH])])
])

m4_define([_FPCHAIN_FOR_COMPILERS], [
AC_PROVIDE_IFELSE([AC_PROG_CC], [$1([CC], [fpchain-cc])])
AC_PROVIDE_IFELSE([AC_PROG_CXX], [$1([CXX], [fpchain-c++])])
AC_PROVIDE_IFELSE([AC_PROG_FC], [$1([FC], [fpchain-flang])])
AC_PROVIDE_IFELSE([AC_PROG_F77], [$1([F77], [fpchain-flang])])
])

m4_define([_FPCHAIN_CHOOSE], [
FPCHAIN_PROFILE=${enable_profiling-no}
case $FPCHAIN_PROFILE in
  yes | no) ;;
  *) AC_MSG_ERROR([--enable-profiling takes no value]) ;;
esac
case ${with_unwinder-system} in
  system | no) fpchain_unwinder= fpchain_implied=$FPCHAIN_PROFILE ;;
  fpchain) fpchain_unwinder=" --unwinder=fpchain" fpchain_implied=yes ;;
  *) AC_MSG_ERROR([unknown name '$with_unwinder' for --with-unwinder; expected one of: system, fpchain]) ;;
esac
FPCHAIN_FRAMES=${enable_frame_pointers-$fpchain_implied}
case $FPCHAIN_FRAMES in
  yes) FPCHAIN_FRAMES=all ;;
  no | off) FPCHAIN_FRAMES=no ;;
  all | calls | reserve) ;;
  *) AC_MSG_ERROR([unknown mode '$FPCHAIN_FRAMES' for --enable-frame-pointers; expected one of: all, calls, reserve]) ;;
esac
if test $FPCHAIN_FRAMES$FPCHAIN_PROFILE = noyes; then
  AC_MSG_ERROR([--enable-profiling needs frame pointers])
fi
if test $FPCHAIN_FRAMES$fpchain_implied = noyes; then
  AC_MSG_ERROR([--with-unwinder=fpchain needs frame pointers])
fi
if test $FPCHAIN_FRAMES != no; then
  : "${FPCHAIN:=fpchain}"
  fpchain_bin=`"$FPCHAIN" config --prefix`/bin/ ||
    AC_MSG_ERROR([cannot run '$FPCHAIN'; put it on PATH or set FPCHAIN], [1])
  # A blank in CC cannot be quoted.
  case $fpchain_bin in
    *" "*)
      command -v fpchain-cc >/dev/null ||
        AC_MSG_ERROR([$fpchain_bin has a space in it, so it must be on PATH])
      fpchain_bin= ;;
  esac
  fpchain_flags=" --frames=$FPCHAIN_FRAMES$fpchain_unwinder"
  : "${CC:=${fpchain_bin}fpchain-cc${host_alias:+ --target=$host_alias}}"
  : "${CXX:=${fpchain_bin}fpchain-c++${host_alias:+ --target=$host_alias}}"
  if ${fpchain_bin}fpchain-flang --version >/dev/null 2>&1; then
    : "${FC:=${fpchain_bin}fpchain-flang${host_alias:+ --target=$host_alias}}"
    : "${F77:=${fpchain_bin}fpchain-flang${host_alias:+ --target=$host_alias}}"
  fi
fi
])

# _FPCHAIN_ADOPT(VARIABLE, DRIVER)
# Fortran may stay with another compiler, since few systems have flang.
m4_define([_FPCHAIN_ADOPT], [
if test $FPCHAIN_FRAMES != no && test "$fpchain_adopted_$1" != "$[]$1"; then
  AC_MSG_CHECKING([whether $[]$1 loads the fpchain plugin])
  fpchain_covers_$1=no
  fpchain_problem=`"$FPCHAIN" config --try $[]$1 2>&1` && fpchain_covers_$1=yes
  AC_MSG_RESULT([$fpchain_covers_$1])
  case $fpchain_covers_$1,$[]$1 in
    no,*) m4_if([$2], [fpchain-flang],
      [AC_MSG_WARN([fpchain does not cover Fortran, or the programs that it links: ${fpchain_problem@%:@fpchain: error: }])],
      [AC_MSG_ERROR([${fpchain_problem@%:@fpchain: error: }])]) ;;
    *fpchain-c* | *fpchain-flang*) $1="$[]$1$fpchain_flags" ;;
    *) $1="${fpchain_bin}$2$fpchain_flags --launch $[]$1" ;;
  esac
  fpchain_adopted_$1=$[]$1
fi
])

m4_define([_FPCHAIN_FINISH], [
_FPCHAIN_ADOPT($@)
if test $FPCHAIN_PROFILE,$fpchain_covers_$1 = yes,yes; then
  $1="$[]$1 -p"
fi
])
