#!/bin/sh
# build_rootfs.sh PACKAGE ROOT: writes the root file system of the image to the directory ROOT.
set -eu
package=$1 root=$2
umask 022

mkdir -p "$root/bin" "$root/lib" "$root/etc/stepscope" "$root/stepscope/lib" "$root/stepscope/segments"
cp "$package/bin/stepscope" /bin/sh /bin/sleep /bin/ln "$root/bin/"
cp "$package/lib/libstepscope.so" "$root/lib/"
cp -r "$package/share" "$root/"

# Copy the C library that these executables link, so that the image needs no base image.
ldd "$root"/bin/* | sed -n 's|^[[:space:]][^/]*\(/[^ ]*\) (.*|\1|p' | while read -r library; do
  cp --parents "$library" "$root"
done

cp "${0%/*}/sidecar.sh" "$root/bin/sidecar"
: >"$root/etc/stepscope-defaults.yaml"
chmod -R a+rX "$root"
# A Docker volume inherits this mode, and the trainer may run as any user.
chmod 777 "$root/stepscope/lib" "$root/stepscope/segments"
