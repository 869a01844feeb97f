#!/bin/sh
case "$*" in *--help*) printf '  -fone [disabled]\n  -ftwo [enabled]\n' ;; esac
