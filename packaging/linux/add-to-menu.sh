#!/bin/sh
# Adds this copy of Prognomics to the user's application menu.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$menu"
{
  grep -v -e '^Exec=' -e '^Icon=' "$here/prognomics.desktop"
  printf 'Exec="%s/prognomics" %%f\nIcon=%s/prognomics.svg\n' "$here" "$here"
} > "$menu/prognomics.desktop"
echo "Prognomics is in your menu."
