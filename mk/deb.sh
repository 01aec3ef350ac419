#!/bin/sh
# deb.sh BUILD VERSION: packs a build for Debian. DEBFULLNAME and DEBEMAIL name the maintainer.
set -eu
umask 022
build=$(realpath "$1") version=$2
architecture=$(dpkg --print-architecture)
stage=$build/stage/deb
package=$build/tracewrap_${version}_$architecture.deb

rm -rf "$stage"
mk/install.sh install "$stage/root" /usr "$build"
mkdir -p "$stage/debian" "$stage/root/DEBIAN"
touch "$stage/debian/control" # dpkg-shlibdeps wants one
cd "$stage/root"

rm usr/share/tracewrap/installed-files # dpkg keeps the list
mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
strip usr/bin/*
find usr/lib -name '*.[ao]' -exec strip -D --strip-debug {} + -o -name '*.so' -exec strip --strip-debug {} +
gzip -9nr usr/share/man
find usr -type f | sort | xargs md5sum >DEBIAN/md5sums

# The libraries for an MPI are loaded only by programs that have that MPI.
depends=$(cd .. && dpkg-shlibdeps -O root/usr/bin/* root/usr/lib/*.so)
cat >DEBIAN/control <<END
Package: tracewrap
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-tracewrap}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk usr | cut -f 1)
Depends: ${depends#*=}
Recommends: gcc | c-compiler, libc6-dev
Suggests: libopenmpi-dev | libmpich-dev, libpapi-dev, gdb
Section: devel
Priority: optional
Description: profiler and tracer for threaded, OpenMP and MPI programs
 One build and one run give a report that says where the time went and who
 waited for whom, even for a job that was killed.
END
dpkg-deb --root-owner-group -Zgzip --build . "$package" >/dev/null
echo "Made $1/${package##*/}"
