package local

import "syscall"

func peerOf(fd int) (Peer, error) {
	ids, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	return Peer{PID: int(ids.Pid), UID: int(ids.Uid)}, nil
}
