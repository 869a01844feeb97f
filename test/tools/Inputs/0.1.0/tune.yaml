# The "binary" is a list of flags, so a search is the same on every machine.
version: 1
compiler: sh compiler.sh
build: sh -c 'echo "$@" > app' build {flags}
binary: app
run: echo done
