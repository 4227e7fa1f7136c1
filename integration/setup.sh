#!/usr/bin/env bash
# Installs the real programs that the tests and benchmarks run beside seqdav.
# It needs Debian or Ubuntu, root (for apt-get) and micromamba, and is quick the second time.
set -euo pipefail
tools=${SEQDAV_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/seqdav-tools}

missing=()
for package in openjdk-17-jdk-headless lzop litmus davfs2 cadaver wrk libreoffice-calc krb5-kdc krb5-admin-server krb5-user slapd ldap-utils curl chromium nginx-light apache2-bin logrotate; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
if ((${#missing[@]})); then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi

# conda NAME ARG...: one conda-forge environment, made again only when its arguments change.
conda() {
  local prefix=$tools/$1
  shift
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$*" ]] && return
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "$@"
  echo "$*" >"$prefix/.installed"
}

conda programs rclone=1.73.3 golangci-lint=2.12.2
conda seaweedfs seaweedfs=4.18
conda jdk8 openjdk=8
conda dotnet dotnet-sdk=10.0

# jars NAME VERSION: Hadoop's own jars, as they come with a release of PySpark.
jars() {
  conda "pyspark-$2" --no-deps "pyspark=$2"
  ln -sfn "$(find "$tools/pyspark-$2" -type d -path '*/pyspark/jars' -print -quit)" "$tools/$1"
}
jars hadoop-jars 4.1.2 # the client of Hadoop 3.4.2
jars hdfs-jars 2.4.6   # the servers of Hadoop 2.7.3
