package supervisor

// ParentOf returns 0 for a process that has gone.
func ParentOf(pid int) int {
	parent, _, _ := readStat(pid)
	return parent
}
