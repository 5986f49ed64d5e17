#!/bin/sh
# Trunk runs this after each build, from the top of the checkout.
set -eu
# Site generators drop or convert the Markdown files of a folder that they are given.
for file in www/lessons/*.md www/exercises/*.md; do
  copy="$TRUNK_STAGING_DIR/${file#www/}"
  mkdir -p "${copy%/*}"
  cp "$file" "${copy%.md}.txt"
done
if ! command -v npm >/dev/null; then
  echo "warning: without Node, this build has no embeds, no Chinese, no grading, no docs and no Copy buttons" >&2
  exit
fi
npm --prefix www ls >/dev/null 2>&1 || npm --prefix www ci
exec node www/build.js "$TRUNK_STAGING_DIR"
