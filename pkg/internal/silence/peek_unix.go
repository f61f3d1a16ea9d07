//go:build unix

package silence

import (
	"runtime"

	"golang.org/x/sys/unix"
)

func peek(fd uintptr) State {
	var hungUp int16 = unix.POLLHUP | unix.POLLERR
	if runtime.GOOS == "linux" {
		hungUp |= 0x2000 // POLLRDHUP shows a close even behind unread bytes
	}
	socket := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN | hungUp}}
	switch ready, _ := unix.Poll(socket, 0); {
	case ready <= 0:
		return Quiet
	case socket[0].Revents&hungUp != 0:
		return Closed
	default:
		return Readable
	}
}
