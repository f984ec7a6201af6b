package nodepool

// WaitingSince returns when a job that has a deferral began to wait.
func (j *Job) WaitingSince() Time {
	if j.Serials > j.promised {
		return j.JoinedAt // it has run, so its wait did not begin with its place in line
	}
	return j.QueuedAt
}

// ActionBy returns who must act on a job's deferral. Like Code, it is cheap enough for filters.
func (c *Cluster) ActionBy(job *Job) Actor {
	if v := c.verdictOf(job); v != nil {
		return v.ActionBy
	}
	return Nobody
}
