//go:build !linux && !darwin

package local

import "errors"

// No agent runs here, but the client does.
func peerOf(int) (Peer, error) { return Peer{}, errors.ErrUnsupported }
