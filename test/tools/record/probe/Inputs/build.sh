#!/bin/bash
# Builds the programs of probes.py in the current folder.
set -eu
inputs=$(dirname "$0")
flags=(-O2 -pthread -D_GNU_SOURCE)
gcc "$inputs/../../../../runtime/profile/Inputs/forbid.c" -o forbid
fpchain-cc "${flags[@]}" "$inputs/calls.c" -o calls
gcc "${flags[@]}" "$inputs/calls.c" -static -o calls-static
musl-gcc "${flags[@]}" "$inputs/calls.c" -o calls-musl
musl-gcc "${flags[@]}" "$inputs/calls.c" -static -o calls-musl-static
gcc "${flags[@]}" "$inputs/starts.c" -o starts
gcc "${flags[@]}" "$inputs/unusual.c" -o unusual
clang "${flags[@]}" "$inputs/family.c" -o family
gcc "${flags[@]}" "$inputs/plugin.c" -shared -fPIC -o libplugin.so
