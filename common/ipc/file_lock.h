// Open file description locks, which show that the process that uses a file is alive.
//
// Unlike a PID, such a lock is valid across containers. Unlike flock, it can be tested without
// being taken. Unlike a POSIX record lock, it survives when the process closes another descriptor
// of the file. A forked child inherits it with the descriptor.
#pragma once

#include <fcntl.h>

namespace stepscope::ipc {

// `type` is F_WRLCK or F_RDLCK. Never blocks. Sets errno on failure.
inline bool LockFile(int fd, short type) {
  struct flock lock{.l_type = type, .l_whence = SEEK_SET};
  return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

// Returns whether another open file description holds a lock on the file.
inline bool IsFileLocked(int fd) {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace stepscope::ipc
