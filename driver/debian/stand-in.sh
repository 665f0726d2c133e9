# shellcheck shell=bash
# What runs in place of a compiler under fpchain-buildpackage. $0 is the name by
# which the package called it.
name=${0##*/}
unset COMPILER_PATH

fail() {
  echo "fpchain-buildpackage: error: $*" >&2
  exit 1
}

case $name in
cc1* | f951)
  # A real GCC has been reached. It may preprocess, as for cpp, but not compile.
  gcc=$(readlink "/proc/$PPID/exe")
  [[ " $* " != *" -E "* ]] || exec "$("$gcc" "-print-prog-name=$name")" "$@"
  fail "the package runs $gcc by its path, and fpchain cannot take its place"
  ;;
*++*) command=(fpchain-c++) ;;
*fortran* | *f77* | *f95* | *flang*) command=(fpchain-flang) ;;
*) command=(fpchain-cc) ;;
esac
# clang hands the languages that it lacks to gcc, which is now this.
[ -z "${FPCHAIN_INVOCATION:-}" ] || fail "clang cannot compile this: $name $*"

name=${name%-[0-9]*} name=${name%-new}
triple=
[[ $name != *-*-* ]] || triple=${name%-*}
command+=(${triple:+"--target=$triple"})
if [ "${command[0]}" != fpchain-flang ]; then
  # dwz cannot read clang's DWARF 5. GCC 12 only warns of the others, and a
  # configure script would take each such error for a missing feature.
  command+=(--start-no-unused-arguments -fdebug-default-version=4
    -Wno-unknown-warning-option -Wno-ignored-optimization-argument
    -Wno-error={implicit-{function-declaration,int},int-conversion}
    -Wno-error=incompatible-{,function-}pointer-types --end-no-unused-arguments)
fi

for argument; do
  case $argument in
  # Packages make paths of these, so they need Debian's spelling.
  -dumpmachine | --dumpmachine)
    echo "${triple:-${DEB_BUILD_GNU_TYPE:-$(CC=true dpkg-architecture -qDEB_BUILD_GNU_TYPE)}}"
    exit
    ;;
  -print-multiarch | --print-multiarch)
    CC=true exec dpkg-architecture -f ${triple:+"-t$triple"} -qDEB_HOST_MULTIARCH 2>/dev/null
    ;;
  # clang would ignore a specs file. dpkg's own only turn PIE on or off.
  -specs=*/no-pie-compile.specs) command=("${command[0]}" -fno-PIE "${command[@]:1}") ;;
  -specs=*/no-pie-link.specs) command+=(--start-no-unused-arguments -no-pie --end-no-unused-arguments) ;;
  -specs=*/pie-compile.specs | -specs=*/pie-link.specs) ;;
  -specs* | --specs*) fail "clang cannot read a specs file: $name $*" ;;
  *) command+=("$argument") ;;
  esac
done
exec "${prefix:?}/bin/${command[0]}" "${command[@]:1}"
