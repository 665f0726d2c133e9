# shellcheck shell=bash
# usage: . setup.sh BUILD INPUTS
# Installs fpchain outside the checkout, moves it to a $prefix with a space in
# it, and enters a copy of the small project. All of it goes at exit.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/moved prefix"
cmake --install "$1" --prefix "$work/first" >/dev/null || exit
mv "$work/first" "$prefix"
PATH="$prefix/bin:$2:${PATH//"$1/bin:"/}"
cp -r "$2/project" "$work/project"
cd "$work/project" || exit
