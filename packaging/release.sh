#!/usr/bin/env bash
# Builds the release archives for x86-64, with DuckDB inside, on Linux on x86-64.
#
#   packaging/release.sh [linux] [windows]     both, if neither is named
#
# They go to $DIST, or dist/. For Windows it needs micromamba, and Debian's zip and
# g++-mingw-w64-x86-64-posix.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
dist=$(realpath -m "${DIST:-$checkout/dist}")
tools=${SEQDAV_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/seqdav-tools}
cd "$checkout"
version=${VERSION:-$(git describe --tags --always --dirty)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export CGO_ENABLED=1 GOARCH=amd64

# assemble FOLDER [LDFLAGS]: the program for $GOOS, the manual, and the licences of all that is linked in.
assemble() {
  mkdir "$1"
  go build -trimpath -ldflags "-s -w -X main.release=$version ${2-}" -o "$1/" ./cmd/seqdav
  git ls-files -z README.md CHANGELOG.md LICENSE docs windows-notes packaging/seqdav.service server/api/openapi.yaml |
    xargs -0 cp --parents -t "$1"
  {
    echo "go $(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/seqdav
  } | sort -u | while read -r module dir; do
    find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
      -exec install -D -m 644 -t "$1/licenses/$module" {} +
  done
}

linux() {
  local name=seqdav-$version-linux-amd64
  GOOS=linux assemble "$stage/$name"
  tar -C "$stage" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"
}

windows() {
  local name=seqdav-$version-windows-amd64 mingw=$tools/mingw/bin/x86_64-w64-mingw32 posix
  # DuckDB's libraries need the Universal C Runtime, which conda-forge's compiler has, and POSIX threads,
  # which Debian's has. With the former's own std::thread and std::condition_variable, they link and then crash.
  [[ -x $mingw-g++ ]] || micromamba create -y -q -p "$tools/mingw" -c conda-forge gxx_impl_win-64=14.3.0
  posix=$(x86_64-w64-mingw32-g++-posix -print-file-name=libstdc++.a)
  "$mingw-ar" x --output "$stage" "$posix" thread.o condition_variable.o
  cp "$("$mingw-g++" -print-file-name=libstdc++.a)" "$stage"
  "$mingw-ar" rs "$stage/libstdc++.a" "$stage"/*.o
  GOOS=windows CC=$mingw-gcc CXX=$mingw-g++ assemble "$stage/$name" "-extldflags '-L$stage -lpthread'"
  rm -f "$dist/$name.zip"
  (cd "$stage" && zip -qr "$dist/$name.zip" "$name")
}

(($#)) || set -- linux windows
mkdir -p "$dist"
for system; do
  case $system in
  linux | windows) "$system" ;;
  *) echo "release.sh: $system is not linux or windows" >&2 && exit 1 ;;
  esac
done
cd "$dist"
sha256sum seqdav-"$version"-*-amd64.* | tee "seqdav-$version.sha256"
