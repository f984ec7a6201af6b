package client

import (
	"time"

	"github.com/berth/berth/nodepool/model"
)

// Notice is what a server's notify command reads.
type Notice struct {
	ID    string         `json:"id"` // the same if it is sent again
	Event model.Occasion `json:"event"`
	At    time.Time      `json:"at"`
	User  string         `json:"user"`
	// Jobs is all those that it is about. Only action_needed has more than one.
	Jobs []int64 `json:"jobs"`
	// Job is the first of them as it is now, without its command, script or environment.
	Job Job `json:"job"`
	// Deferral is, for action_needed, why that job waited at the time.
	Deferral *Deferral `json:"deferral,omitzero"`
}
