//go:build race

package reference

// The race detector slows histories about tenfold, and each runs on one goroutine.
func init() {
	for i := range profiles {
		profiles[i].histories = profiles[i].histories/10 + 1
	}
}
