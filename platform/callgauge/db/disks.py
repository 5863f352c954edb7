"""Whether a file lies on a network disk."""

from pathlib import Path

import psutil

_NETWORK_SYSTEMS = (
    *("nfs", "cifs", "smb", "afp", "afs", "webdav", "davfs", "ncp"),
    *("lustre", "gpfs", "beegfs", "ceph", "glusterfs", "panfs", "wekafs", "gfs2", "ocfs2"),
    # A virtual machine's view of its host's disk, and mounts such as sshfs.
    *("9p", "virtiofs", "vboxsf", "drvfs", "fuse.", "macfuse", "osxfuse"),
)


def is_on_network_disk(path: Path) -> bool:
    path = path.resolve()
    if path.drive.startswith("\\\\"):  # A Windows share.
        return True
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    # Of two mounts at one place, the later covers the earlier.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return mount is not None and (
        mount.fstype.lower().startswith(_NETWORK_SYSTEMS) or "remote" in mount.opts.split(",")
    )
