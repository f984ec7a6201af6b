package record

import "github.com/berth/berth/nodepool"

// Deferral is the reason that a notice tells of.
var Deferral Format[nodepool.Deferral] = deferral
